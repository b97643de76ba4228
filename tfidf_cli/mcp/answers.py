"""The tools' answers as plain lines, within the number of characters that an agent asked for."""

import re
from collections.abc import Callable, Iterable
from textwrap import dedent

from tfidf_cli.render.hits import name_of, page_label
from tfidf_cli.render.text import counted, visible
from tfidf_cli.search.documents import Line
from tfidf_cli.search.hits import Hit, Results

_LINE_WIDTH = 240
_SIZES = ((3, _LINE_WIDTH), (3, 160), (2, 160), (2, 120), (1, 160), (1, 120))  # of a hit: its lines, and their width
_HEADING_WIDTH = 80
_ENDING_ROOM = 100
_ARGUMENTS = {"--in": "within", "--glob": "globs", "--type": "types", "-T": "exclude_types", "--not": "exclude"}
_OPTION = r"(?<!\S)(?:--(?:in|glob|type|not|where|since|until|match|every)|-T)(?![\w-])"


def in_tool_terms(message: str) -> str:
    """The engine's messages name the command's options, which an agent knows as arguments."""
    message = message.replace("--all was", "`require_all` was").replace(", as in: tfidf search", ", such as:")
    return re.sub(_OPTION, lambda option: f"`{_ARGUMENTS.get(option[0], option[0][2:])}`", message)


def fitted(notes: list[str], entries: Iterable[str], max_chars: int, ending: Callable[[int], str] | None = None) -> str:
    """Return the notes and as many entries as fit, read only as far as needed. The first is cut if it must be.

    If any are left out, the last line says so, or is what `ending` makes of the number that were kept.
    """
    head = [_cut("\n".join(map(visible, notes)), max_chars // 3)] if notes else []
    room, kept = max_chars - _ENDING_ROOM - len("".join(head)), list[str]()
    for entry in entries:
        if len(entry) >= room and kept:
            return "\n".join([*head, *kept, ending(len(kept)) if ending else "[Truncated. Raise max_chars for more.]"])
        kept.append(_cut(entry, room))
        room -= len(entry) + 1
    return "\n".join([*head, *kept, *["[Truncated. Raise max_chars for more.]"] * (room < -1)])


def numbered(line: Line) -> str:
    return f"{line.number}: {_printable(line.text)}".rstrip()


def ranking(results: Results, notes: list[str], context: int | None, max_chars: int) -> str:
    """Hits are shown more briefly before any is left out, unless their context was asked for."""
    if not results:
        return fitted(notes, ["No document matches."], max_chars)
    listed = len({hit.id for hit in results})
    count, is_over = results.quick_total()
    total = counted(count, "document", is_over).capitalize()
    notes = [f"{total} found" + f"; the first {listed}" * (is_over or listed < count), *notes]
    notes[0] += "."
    sizes = _SIZES if context is None else _SIZES[:1]
    for most, width in sizes:
        entries = [
            _hit(hit, hit.lines[:most] if context is None else hit.around(context, context), width) for hit in results
        ]
        if len("\n".join(notes + entries)) + _ENDING_ROOM < max_chars:
            break
    return fitted(notes, entries, max_chars, lambda kept: _left_out(kept, "hit"))


def occurrences(results: Results, notes: list[str], context: int | None, is_whole: bool, max_chars: int) -> str:
    """One line for each, as grep would print it."""
    if not results:
        return fitted(notes, ["No line matches."], max_chars)
    count = f"{counted(len(results), 'line')} in {counted(results.total, 'document')}."
    entries = (
        _hit(hit, hit.around(context, context), _LINE_WIDTH) if context else f"{_place(hit)}: {visible(hit.snippet)}"
        for hit in results
    )
    notes = [count if is_whole else f"Only the first {count}", *notes]
    return fitted(notes, entries, max_chars, lambda kept: _left_out(kept, "line"))


def _left_out(kept: int, noun: str) -> str:
    return f"[Truncated after {counted(kept, noun)}. Narrow the search, or raise max_chars.]"


def _place(hit: Hit) -> str:
    page = f" ({page_label(hit.format, hit.page)})" if hit.page else ""
    return f"{visible(name_of(hit))}:{hit.lines[0].number if hit.lines else 1}{page}"


def _hit(hit: Hit, lines: list[Line], width: int) -> str:
    """Its place and heading, then its lines. Each of those starts with its number, so none can pass for a place."""
    about = [" > ".join(hit.heading.split(" > ")[-2:])]
    if hit.format == "mail":
        about = [", ".join(hit.fields.get(name, ())) for name in ("date", "from", "title")]
    about = [visible(_cut(each, _HEADING_WIDTH)) for each in about if each]
    texts = dedent("\n".join(_printable(line.text) for line in lines)).split("\n")
    shown = [
        f" {line.number}: {_around_match(hit, text.rstrip(), width)}"
        for line, text in zip(lines, texts, strict=False)
        if text.strip()
    ]
    return "\n".join(["  ".join([_place(hit), *about]), *(shown or [" (no text)"])])


def _around_match(hit: Hit, text: str, width: int) -> str:
    if len(text) > width and (marks := hit.marks(text)) and marks[0][1] >= width:
        text = "…" + text[max(marks[0][0] - width // 3, 0) :]
    return _cut(text, width)


def _printable(text: str) -> str:
    """Tabs stay, since an agent may copy a line in order to edit it."""
    return "\t".join(map(visible, text.split("\t")))


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
