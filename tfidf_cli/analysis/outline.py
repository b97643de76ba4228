"""The title and headings of Markdown, reStructuredText, AsciiDoc and plain text."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tfidf_cli.document import ASIDE_END, ASIDE_START, Piece

MAX_TITLE = 120  # characters
_MAX_LINE = 400  # bytes; a longer line is prose, whatever marks it has
_MAX_BLOCK = 8192  # bytes in which front matter or a listing must close
_MAX_ITEM = 2048  # bytes above a fence in which its list item must start

# Compiled on first use. Those that scan open with a literal line end, which the search skips to quickly.
_compiled = cache(re.compile)
_FRONT_MATTER = rb"(---|\+\+\+)[ \t]*\n(?=[\w\"'#-])((?:[^\n]*+\n)*?)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
_FRONT_TITLE = rb"(?mi)^title[ \t]*[:=][ \t]*(?:[>|][+-]?\n[ \t]+)?([^\n]*)"
_MARKDOWN_MARK = (
    rb"\n(?:(?P<margin>[ \t]{0,24}+(?:(?:[-*+]|\d{1,9}[.)])[ \t]{1,4}+)*+)(?P<fence>`{3,}+(?![^\n`]*+`)|~{3,}+)"
    rb"| {0,3}+(?:<(?P<raw>!--|(?i:pre|script|style|textarea)(?![^\s>]))"
    rb"|(?P<hashes>#{1,6}+)[ \t](?P<title>[^\n]*+)|(?P<rule>={2,}+|-{2,}+)[ \t]*+(?![^\n])))"
)
_MARKDOWN_ITEM = rb"[ \t]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]{1,4}+)++"
_MARKDOWN_INLINE = rb"!?\[([^\[\]]*+)\]\([^()]*+\)|\{#[^{}]*+\}|</?(?:a|span|img|code|br)\b[^<>]*+>|\*\*|`"
_TEXT_MARK = (
    rb"\n(?:(?P<rule>(?P<char>[-=~^\"'`#*+_.])(?P=char){2,}+)[ \t]*+(?![^\n])|(?P<signs>={1,6}+) (?P<title>[^\n]++))"
)
_RST_INLINE = rb":[\w:]{1,20}:`[!~]?|`|\*\*"
_LABEL = rb"\.\. _[^\n]*:|\[\[[^\n]*\]\]|\[#[^\n]*\]"
_COMMENTS = rb"(?:\s++|\.\. (?:SPDX|_|highlight::|include::)[^\n]*+|<!--[^>]*+>)*"
_ASCIIDOC_LEVELS = {b"=": 1, b"-": 2, b"~": 3, b"^": 4, b"+": 5}


class Section(NamedTuple):
    start: int  # of the heading, with its overline and label
    body: int  # where the text under the heading starts
    level: int
    title: str


class Outline(NamedTuple):
    title: str
    preamble: int  # the length of the front matter and opening comments, which are no section of their own
    sections: list[Section]


def outline(piece: Piece, syntax: str) -> Outline:
    """The piece's headings in order, and its title: the given one, the front matter's or the first heading."""
    text, title, preamble = piece.text, piece.title, 0
    sections: list[Section] = []
    if syntax == "markdown":
        if piece.first_line == 1 and (front := _compiled(_FRONT_MATTER).match(text, 0, _MAX_BLOCK)):
            preamble = front.end()
            if not title and (named := _compiled(_FRONT_TITLE).search(front[2])):
                title = _tidy(named[1].strip().strip(b"\"'"))
        sections += _markdown_sections(text, preamble)
    elif syntax in ("rst", "asciidoc", "text"):
        sections += _underlined_sections(text, syntax)
    if sections and (comments := _compiled(_COMMENTS).match(text, preamble, sections[0].start)):
        preamble = comments.end()
    for offset, level, given in piece.headings:
        if 0 <= offset < len(text):
            line_end = text.find(b"\n", offset, offset + _MAX_LINE)
            shown = " ".join(given.split())[:MAX_TITLE]
            is_own_line = line_end >= 0 and _tidy(text[offset:line_end]) == shown
            sections.append(Section(offset, line_end if is_own_line else offset, level, shown))
    sections = sorted(section for section in sections if section.title)
    return Outline(title or (sections[0].title if sections else ""), preamble, sections)


def _markdown_sections(text: bytes, position: int) -> Iterator[Section]:
    # In `padded`, a match starts at the offset that its line has in `text`.
    padded, floor = b"\n" + text, position
    while mark := _compiled(_MARKDOWN_MARK).search(padded, position):
        position = mark.end()
        if mark["fence"]:
            floor = position = _fence_end(padded, mark)
            continue
        if mark["raw"]:
            closer = rb"-->" if mark["raw"] == b"!--" else rb"(?i)</(?:pre|script|style|textarea)>"
            end = _compiled(closer + rb"[^\n]*").search(padded, mark.start())
            floor = position = end.end() if end else len(padded)
            continue
        if mark["hashes"]:
            start, level, title = mark.start(), len(mark["hashes"]), _without_aside(mark["title"])[:_MAX_LINE].strip()
            if (unclosed := title.rstrip(b"#")).endswith(b" "):
                title = unclosed
        else:
            start, title = _line_before(text, mark.start())
            level = 1 if mark["rule"].startswith(b"=") else 2
            opens_paragraph = start == floor or (start > floor and not _line_before(text, start)[1])
            if not opens_paragraph or not _is_title(title) or title.startswith((b"- ", b"* ", b">", b"|", b"    ")):
                continue
        floor = position
        yield Section(start, position - 1, level, _tidy(_compiled(_MARKDOWN_INLINE).sub(rb"\1", title)))


def _fence_end(text: bytes, mark: re.Match[bytes]) -> int:
    """Return where a fenced block ends: at its closing fence, or with the list item that holds it."""
    margin = len(mark["margin"].expandtabs(4))
    content = margin if mark["margin"].strip() else _item_indent(text, mark.start(), margin)
    if margin > content + 3:  # indented code, not a fence
        return mark.end()
    for line in _compiled(rb"\n([ \t]*+)(\S[^\n]*+)" if content else rb"\n( *+)([`~][^\n]*+)").finditer(
        text, mark.end()
    ):
        indent, rest = len(line[1].expandtabs(4)), line[2].rstrip()
        if indent <= content + 3 and rest.startswith(mark["fence"]) and not rest.strip(rest[:1]):
            return line.end()
        if indent < content:
            return line.start()
    return len(text)


def _item_indent(text: bytes, end: int, indent: int) -> int:
    """Return the indent of the content of the list item that holds an indented line, or 0 if it is in none."""
    for line in reversed(text[max(end - _MAX_ITEM, 0) : end].split(b"\n") if indent else []):
        line = line.expandtabs(4)
        if (item := _compiled(_MARKDOWN_ITEM).match(line)) and item.end() <= indent:
            return item.end()
        if line[:1].strip():
            break
    return 0


def _underlined_sections(text: bytes, syntax: str) -> Iterator[Section]:
    """reST and AsciiDoc headings. A plain text file may be either, so it is read as both."""
    levels: dict[tuple[bytes, bool], int] = {}  # reST ranks each style of underline by where it first appears
    floor = 0  # where the last heading or listing ended
    for mark in _compiled(_TEXT_MARK).finditer(b"\n" + text):
        line, end = mark.start(), mark.end()
        if line < floor:
            continue
        if mark["signs"]:
            start, level, title = line, len(mark["signs"]), _without_aside(mark["title"]).rstrip(b"= ")
            if syntax == "rst" or len(title) > _MAX_LINE or not _opens_paragraph(text, start, floor):
                continue
            if not _is_title(title) or (level == 1 and line > 0 and syntax == "text"):
                continue
        elif underlined := _title_above(text, line, mark["rule"], floor, syntax):
            start, title, overlined = underlined
            level = levels.setdefault((mark["char"], overlined), len(levels) + 1)
            if syntax == "asciidoc":
                level = _ASCIIDOC_LEVELS.get(mark["char"], level)
        else:
            if syntax != "rst":
                floor = _listing_end(text, mark["rule"], end, syntax) or floor
            continue
        yield Section(
            _with_label(text, start, floor), end - 1, level, _tidy(_compiled(_RST_INLINE).sub(b"", title.strip()))
        )
        floor = end


def _title_above(text: bytes, line: int, rule: bytes, floor: int, syntax: str) -> tuple[int, bytes, bool] | None:
    """The start and title of the heading that `rule` underlines, and whether it has an overline too."""
    start, title = _line_before(text, line)
    if start < floor or not _is_title(title) or title.startswith(b".. "):
        return None
    if syntax != "rst" and title.startswith(b"[") and title.endswith(b"]"):  # [NOTE] and the block that it marks
        return None
    excess = len(rule) - len(title.decode(errors="ignore"))
    above, overline = _line_before(text, start)
    if overline == rule and above >= floor:
        return (above, title, True) if excess >= -2 else None
    if title[:1].isspace() or excess < -2 or not _opens_paragraph(text, start, floor):
        return None
    # In AsciiDoc, dashes that are longer than the line above them open a listing.
    after = line + len(rule) + 1
    if syntax != "rst" and rule[:1] in b"-." and excess > 2 and _listing_end(text, rule, after, syntax):
        return None
    return start, title, False


def _listing_end(text: bytes, rule: bytes, inside: int, syntax: str) -> int:
    """Where the AsciiDoc listing that `rule` opens ends, or 0 if it opens none."""
    if len(rule) < 4 or rule[:1] not in b"-." or text[inside : inside + 1] == b"\n":
        return 0
    close = text.find(b"\n" + rule + b"\n", inside - 1, inside + _MAX_BLOCK)
    if close < 0:
        return 0
    last = _line_before(text, close + 1)
    underlines_title = len(last[1]) == len(rule) and (last[0] == inside or _opens_paragraph(text, last[0], 0))
    if syntax == "text" and underlines_title and last[1][:1].isupper():
        return 0
    return close + len(rule) + 2


def _line_before(text: bytes, start: int) -> tuple[int, bytes]:
    """The offset and text of the line before the one at `start`."""
    if start == 0:
        return 0, b""
    before = text.rfind(b"\n", 0, start - 1) + 1
    return before, _without_aside(text[before : start - 1]).rstrip()


def _without_aside(line: bytes) -> bytes:
    return line.rpartition(ASIDE_START)[0] or line if line.endswith(ASIDE_END) else line


def _is_title(line: bytes) -> bool:
    return len(line) <= _MAX_LINE and bool(line.strip(b" \t-=~^\"'`#*+_.|"))


def _opens_paragraph(text: bytes, start: int, floor: int) -> bool:
    above = _line_before(text, start)[1]
    return start == floor or not above or bool(_compiled(_LABEL).fullmatch(above))


def _with_label(text: bytes, start: int, floor: int) -> int:
    """The start of the link target that stands just above the heading at `start`, else `start`."""
    above, line = _line_before(text, start)
    if not line:
        above, line = _line_before(text, above)
    return above if above >= floor and _compiled(_LABEL).fullmatch(line) else start


def _tidy(title: bytes) -> str:
    return " ".join(title[:_MAX_LINE].decode(errors="ignore").split())[:MAX_TITLE]
