"""The languages of typesetters: LaTeX and BibTeX, man pages, and PostScript."""

import re
import unicodedata

from tfidf_cli.sources.markup.rewriting import LETTER, Match, Rule, aside, rewrite

# Each accent's command, and its combining character.
_ACCENTS = dict(
    zip(
        "`'^~=u.\"rHvdckb:,",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328\u0331\u0308\u0327",
        strict=True,
    )
)
_LETTERS = dict(zip("ss ae AE oe OE aa AA o O l L i j".split(), "ßæÆœŒåÅøØłŁıȷ", strict=True))  # noqa: SIM905
_GLYPHS = dict(zip("em en hy mi aq Aq dq lq rq oq cq bu co rs ti ha ga".split(), "—–--''\"“”‘’•©\\~^`", strict=True))  # noqa: SIM905
_GLYPHS |= _LETTERS | {"/o": "ø", "/O": "Ø", "oa": "å", "oA": "Å"}


def _accented(accent: str, letter: str) -> bytes:
    return unicodedata.normalize("NFC", letter + _ACCENTS[accent]).encode()


_VERBATIM = (
    rb"\\(?:begin\{(?P<kind>[Vv]erbatim|lstlisting|minted)(?s:.*?)(?:\\end\{(?P=kind)|\Z)"
    rb"|verb\*?(?P<mark>[^\w\s]).{0,200}?(?P=mark))"
)
_LATEX: list[Rule] = [
    (
        b"\\",
        rb"\\(?<!\\\\)([`'^~=.\"]|[urHvdckb](?=[ {])) ?"
        rb"(\{)?(?:\\(?=[ij]\b))?([A-Za-z])(?:(?<=\\[ij])(?: |\{\})?)?(?(2)\})",
        lambda match: _accented(match[1].decode(), match[3].decode()),
    ),
    (
        b"\\",
        rb"\\(?<!\\\\)(%b)(?![A-Za-z])(?:\{\}| )?" % "|".join(_LETTERS).encode(),
        lambda match: _LETTERS[match[1].decode()].encode(),
    ),
    (
        b"\\",
        rb"\\((?:[a-z]{0,5}cite[a-z]{0,6}|label|index|footnote|href|(?:text)?color)\*?(?:\[[^\[\]\n]*+\]){0,2}\{[^{}]*+\})",
        aside(rb"\\\1"),
    ),
    (
        b"\\",
        rb"\\(?:(\\)|(?:emph|text(?:bf|it|sc|tt|sl|sf|rm|up)|underline|uline|[mf]box|enquote|text|textnormal)(?=\{)"
        rb"|(?:em|bf|it|sc|tt|bfseries|itshape|scshape|small|[Ll]arge)\b ?|[-/])",
        rb"\1\1",
    ),
    # Braces inside a word only keep its case or its accent together. Those after a command hold its argument.
    (b"{", rb"(\\[A-Za-z]++\*?\{)|\{(?:(?<=%b\{)(%b*+)\}|(%b++)\}(?=%b|\{))" % ((LETTER,) * 4), rb"\1\2\3"),
    (b"\\", rb"\\([_&])", rb"\1"),
]


def latex(text: bytes) -> bytes:
    return rewrite(text, _LATEX, _VERBATIM)


def _request(match: Match) -> bytes:
    """Return what a line that starts with a dot prints."""
    name, rest = match[1], match[2]
    words = [quoted or bare for quoted, bare in re.findall(rb'"([^"]*+)"?|((?:\\.|\S)++)', rest)]
    if re.fullmatch(rb"[BIR]{2}", name):  # fonts alternate, with no space between them
        return b"".join(words)
    if re.fullmatch(rb"[A-Z][a-z]{1,2}", name):  # mdoc's macros call each other
        line = re.sub(rb"\bFl ", b"-", b" ".join([name, *words]))
        return re.sub(rb"(?:^\w+|\b(?:Ar|Cm|Dv|Em|Ev|Ic|Li|Nm|Ns|Oc|Oo|Op|Pa|Ql|Sy|Va|Xr))\b ?", b"", line)
    if name in (b"UR", b"MT", b"IX"):
        return aside(rest)
    if re.fullmatch(rb"TP|RS|RE|HP|PD|sp|in|ti|ne|ft|ps|ad|ta|nr|ll|it", name):  # their arguments are measures
        return b""
    return b" ".join(words[:1] if name == b"IP" else words)


def _glyph(match: Match) -> bytes:
    name = (match[1] or match[2]).decode(errors="replace")
    if re.fullmatch(r"u(?!00[01]|D[89A-F])[\dA-F]{4}", name):
        return chr(int(name[1:], 16)).encode()
    if len(name) == 2 and name[0] in "`'^~:,v" and name[1].isalpha():
        return _accented(name[0], name[1])
    return _GLYPHS.get(name, " ").encode()


_ROFF_SIGNS = {b"e": b"\\", b"\\": b"\\", b"-": b"-", b".": b".", b" ": b" ", b"~": b" ", b"0": b" "}
_ROFF: list[Rule] = [
    (b'\\"', rb"""(?m)(?:^[.'] ?)?\\(?<!\\\\)"(.*+)""", aside(rb"\1")),  # a comment
    (b"", rb"(?m)^[.'][ \t]*+([A-Za-z]\w{0,7}+)(?!\S)([^\n]*+)", _request),
    (b"\\", rb"\\(?<!\\\\)\*?(?:\(([!-~]{2})|\[([!-\\^-~]{1,20}+)\])", _glyph),
    (
        b"\\",
        rb"\\(?:[fFm*](?:\([!-~]{2}|\[\w*+\]|\w)|s[-+]?\d|[hv]'[ -&(-~]{0,30}+'|[&%|^:/,)cud]|([-e\\. ~0]))",
        lambda match: _ROFF_SIGNS.get(match[1], b""),
    ),
]


def man_page(text: bytes) -> bytes:
    """Rewrite only what has the macros of a manual, since rotated logs have the same suffixes."""
    return rewrite(text, _ROFF) if re.search(rb"(?m)^\.(?:TH|SH|Dd|Sh) ", text[:20_000]) else text


_POSTSCRIPT: list[Rule] = [
    (b"", rb"(?m)^(?:<~)?[!-z]{64,}+(?:~>)?$", b""),  # pictures and fonts in ASCII85 or hex
    (
        b"",
        rb"%%Title:([^\n]*+)|%[^\n]*+|\(((?:[^()\\\n]|\\(?s:.)|\([^()\\\n]*+\)){0,2000}+)\)|\(|[^(%\n]++",
        lambda match: match[1] or match[2] or b" ",
    ),
    (b"\\", rb"\\([23][0-7]{2})", lambda match: bytes([int(match[1], 8)]).decode("cp1252", "replace").encode()),
    (b"\\", rb"\\(?:[0-7]{3}|([()\\\n]))", rb"\1"),
]


def postscript(text: bytes) -> bytes:
    """Keep the title and the strings that are drawn."""
    return rewrite(text, _POSTSCRIPT)
