"""Rewrite the markup in plain text as its reader sees it, with every word on the line that it has in the source.

Source code, and any other file whose suffix or start is not named here, is left as it is.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from tfidf_cli.document import Piece
from tfidf_cli.sources.fields import to_fields
from tfidf_cli.sources.markup import markdown, typesetting
from tfidf_cli.sources.markup.front_matter import front_matter
from tfidf_cli.sources.markup.rewriting import (
    ENTITIES,
    INLINE_HTML,
    LETTER,
    PERCENT_ESCAPES,
    UNICODE_ESCAPES,
    Match,
    Rule,
    aside,
    rewrite,
)


def _role(match: Match) -> bytes:
    """Show a reST role's label as a literal, and set its name and target aside."""
    return b"`%b`%b" % (match[2].rstrip(b" "), aside(b"%b %b" % (match[1], match[3] or b"")))


_LABELLED = aside(rb"\1") + rb"\2"  # a link whose target comes before its label
_ORG: list[Rule] = [
    (b"[[", rb"\[\[([^\[\]\n]++)\]\[([^\[\]]++)\]\]", _LABELLED),
    (b"[fn:", rb"(?<=.)\[(fn:[^\[\]]++)\]", aside(rb"\1")),
    PERCENT_ESCAPES,
]
_ORG_CODE = rb"#\+(?i:begin_(?P<kind>src|example)(?s:.*?)(?:#\+end_(?P=kind)|\Z))"
_WIKI: list[Rule] = [
    (b"[[", rb"\[\[(?:([^\[\]|\n]++)\|)?([^\[\]]++)\]\]", _LABELLED),
    (b"[http", rb"\[(https?://[^\s\[\]]++) ([^\[\]]++)\]", _LABELLED),
    (b"<ref", rb"<(ref\b[^<>]*+)(?:(?<=/)>|>([^<]*+)</ref>)", aside(rb"\1 \2")),
    (b"{{", rb"\{\{(?i:(lang\|[\w-]++|nowrap))\|([^{}]++)\}\}", _LABELLED),
    (b"{{", rb"\{\{(?<=.\{\{)([^{}\n]++)\}\}", aside(rb"\1")),  # a template in running text, such as a citation
    (b"''", rb"''++", b""),
    *INLINE_HTML,
    ENTITIES,
    PERCENT_ESCAPES,
]
_WIKI_CODE = rb"<(?P<kind>pre|nowiki|source|syntaxhighlight)\b(?s:.*?)(?:</(?P=kind)|\Z)"
_REST: list[Rule] = [
    (b":`", rb":(?<![\w`]:)([\w:-]{1,30}?):`([^`<>]++)(?:<([^`<>\n]++)>)?`", _role),
    (b">`_", rb"`(?<![\w`]`)([^`<>]++)<([^`<>\n]++)>`__?", lambda link: link[1].rstrip(b" ") + aside(link[2])),
    PERCENT_ESCAPES,
]
_ASCIIDOC: list[Rule] = [
    (b"[", rb"\b((?:https?|link|xref|mailto):[^\s\[\]]{1,500}+)\[([^\[\]]++)\]", _LABELLED),
    (b"<<", rb"<<([\w#.-]++), ?([^<>]++)>>", _LABELLED),
    ENTITIES,
    PERCENT_ESCAPES,
]
# In XML, names are worth finding. A tag is moved only if it stands in running text or styles a part of it.
_ELEMENT = rb"(([\w:.-]++)[^<>]*+)(?<!/)>([^<>]*+)</\2>"
_STYLE = rb"(?:tspan|[biu]|em|emphasis|strong|(?:text:)?span|hi)"
_XML: list[Rule] = [
    (b"<tspan", rb"</tspan>(?=<tspan[^<>]*\sd?y=)", b" "),
    (
        b"<",
        rb"<(?:(%b(?:\s[^<>]*+)?)|/%b)>" % (_STYLE, _STYLE),
        aside(rb"\1"),
    ),
    (b"</", rb"<(?<=[^>\s] <)" + _ELEMENT, aside(rb"\1") + rb"\3"),
    (b"</", rb"<(?<=[^>]<)%b(?= %b)" % (_ELEMENT, LETTER), aside(rb"\1") + rb"\3"),
    PERCENT_ESCAPES,
    ENTITIES,
]
_SUBTITLES: list[Rule] = [
    (b"-->", rb"\n\n(?!\d++ *+\n)(.++)(?=\n[\d:.]++ --> )", rb"\n\n" + aside(rb"\1")),  # the name of a cue
    (b"-->", rb"(?m)^(?:\d++ *+(\n))?[\d:.,]++ *+--> *+[\d:.,]++[^\n]*+", rb"\1"),
    (b",", rb"(?m)^(?:[\d:.]++,[\d:.]++$|Dialogue:(?:[^,\n]*+,){9})", b""),
    (b"\\", rb"\{\\[^{}\n]*+\}|\\[Nnh]", lambda match: b"" if match[0].startswith(b"{") else b" "),
    (b"<", rb"<(?:v(?:\.[\w.-]++)? ([^<>\n]*+)|/?(?:[cv](?:\.[\w.-]++)?|[\d:.]++))>", aside(rb"\1")),
    *INLINE_HTML,
    ENTITIES,
]

_SYNTAXES: dict[str, Callable[[bytes], bytes]] = {
    "md markdown mdown mkd mdx qmd rmd": markdown.seen,
    "org": partial(rewrite, rules=_ORG, code=_ORG_CODE),
    "wiki mediawiki wikitext": partial(rewrite, rules=_WIKI, code=_WIKI_CODE),
    "rst": partial(rewrite, rules=_REST),
    "adoc asciidoc": partial(rewrite, rules=_ASCIIDOC),
    "xml svg sgml dita dbk docbook tei fb2 xlf xliff ttml rss atom opml kml gpx enex plist resx": partial(
        rewrite, rules=_XML
    ),
    "fodt fods fodp": partial(rewrite, rules=_XML),
    "srt vtt sbv ass ssa": partial(rewrite, rules=_SUBTITLES),
    "json jsonl ndjson geojson har arb": partial(
        rewrite, rules=[(b"\\", rb"\\(?<!\\\\)[nrt]", b" "), UNICODE_ESCAPES, PERCENT_ESCAPES]
    ),
    "properties yaml yml log csv tsv": partial(rewrite, rules=[UNICODE_ESCAPES, PERCENT_ESCAPES]),
    "txt text url webloc desktop m3u m3u8": partial(rewrite, rules=[PERCENT_ESCAPES]),
    "tex ltx latex bib bbl": typesetting.latex,
    "1 2 3 4 5 6 7 8 9 man roff mdoc": typesetting.man_page,
    "ps eps": typesetting.postscript,
}
_BY_SUFFIX = {suffix: seen for suffixes, seen in _SYNTAXES.items() for suffix in suffixes.split()}
_BY_START = {b"%!PS": "ps", b"WEBVTT": "vtt"} | dict.fromkeys((b".TH ", b".Dd ", b'.\\"', b"'\\\""), "man")
_STARTS = tuple(_BY_START)
_WITH_FRONT_MATTER = ("txt", "org", "rst", "adoc", "asciidoc")


def readable(pieces: Iterable[Piece], name: str) -> Iterator[Piece]:
    """Return the pieces of the plain-text file `name` as its reader sees them, with its fields on the first."""
    _, dot, suffix = name.lower().removesuffix(".gz").rpartition(".")
    # A manual's section may have letters after its digit, as in `.3pm`.
    seen = _BY_SUFFIX.get(suffix[:1] if suffix[:1].isdigit() else suffix) if dot else None
    return _rewritten(pieces, seen, suffix) if seen else map(_by_start, pieces)


def _by_start(piece: Piece) -> Piece:
    """Go by the first bytes where the suffix says nothing. They speak only for the piece that has them."""
    if piece.first_line > 1 or not piece.text.startswith(_STARTS):
        return piece
    suffix = next(suffix for start, suffix in _BY_START.items() if piece.text.startswith(start))
    return piece._replace(text=_BY_SUFFIX[suffix](piece.text))


def _rewritten(pieces: Iterable[Piece], seen: Callable[[bytes], bytes], suffix: str) -> Iterator[Piece]:
    is_markdown = seen is markdown.seen
    for number, piece in enumerate(pieces):
        text, start = piece.text, 0
        if not number and not piece.resume_at and (is_markdown or suffix in _WITH_FRONT_MATTER):
            start, items, problem = front_matter(text)
            if is_markdown:
                items += [("tag", tag) for tag in dict.fromkeys(markdown.tags(text[start:]))]
            if items or problem:
                piece = piece._replace(fields=to_fields(items), problem=piece.problem or problem)
        yield piece._replace(text=text[:start] + seen(text[start:]))
