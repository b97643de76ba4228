"""A hit as a person reads it: where it is, its snippet, and what its score is made of."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tfidf_cli.render.numbers import score_text, share_text
from tfidf_cli.render.styled import (
    FAINT,
    MATCH,
    PATH,
    STRONG,
    Line,
    Span,
    cells,
    clipped,
    indented,
    marked,
    shortened,
    span,
    width_of,
    wrapped,
)
from tfidf_cli.render.text import openable, visible

if TYPE_CHECKING:
    from tfidf_cli.scoring.explanation import TermScore
    from tfidf_cli.search.documents import Line as SourceLine
    from tfidf_cli.search.hits import Hit, Results

_SNIPPET_LINES = 2
_LISTED_WORDS = 10
_TERM_WIDTH = 32
_SHORTEST_HEADING = 16
_TAB = 4
_HEADERS = ("From: ", "To: ", "Cc: ", "Date: ")
_BODY_WORDS = 200


def result_lines(
    hits: Sequence["Hit"], width: int, context: int = 0, dated: bool = False, code_width: int = 0
) -> Iterator[Line]:
    """A ranking, with a blank line between hits. If it is `dated`, each has its date in place of its score."""
    margin = len(str(hits[-1].rank)) + 2 if hits else 0
    for position, hit in enumerate(hits):
        corner = _field(hit, "date")[:10] if dated else score_text(hit.score) if hit.breakdown else ""
        first, *below = title_lines(hit, width - margin - len(corner) - 2)
        if corner:
            first += [Span(" " * max(width - margin - width_of(first) - len(corner), 2)), span(corner, STRONG)]
        below += sender_lines(hit, width - margin, not dated)
        if shows_code(hit):
            below += numbered_lines(hit, (code_width or width) - margin, context, True)
        else:
            below += (
                numbered_lines(hit, width - margin, context, False) if context else snippet_lines(hit, width - margin)
            )
        below += breakdown_lines(hit, width - margin)
        yield from [*[[]] * bool(position), [Span(f"{hit.rank}. ".rjust(margin), FAINT), *first]]
        yield from indented(below, margin)


def name_of(hit: "Hit") -> str:
    """What to call its document: a file's path from the current folder, with `#` and a member, or a record's id."""
    if not (hit.document.is_file and (path := hit.path)):
        return hit.id
    return f"{openable(path)}#{hit.document.member}" if hit.document.member else openable(path)


def page_label(format_or_name: str | None, page: int) -> str:
    if format_or_name == "pdf":  # asking the readers would import them all
        return f"page {page}"
    from tfidf_cli.sources.read import page_noun

    return f"{page_noun(format_or_name or '')} {page}"


def link_of(hit: "Hit") -> str | None:
    """The absolute path that a click opens and, after a NUL, the URL's fragment."""
    has_page = hit.page and hit.format == "pdf" and not hit.document.member
    return f"{hit.document.path}\0page={hit.page}" if has_page else hit.document.path


def location(hit: "Hit") -> Line:
    """A clickable `path:line`, after a record's id and before the page. It is never shortened, so that it opens."""
    if hit.document.is_file:
        line = [span(f"{name_of(hit)}:{hit.line}", PATH, link_of(hit))]
    else:
        line = [span(hit.id, PATH)]
        line += [Span("  "), span(f"{openable(hit.path)}:{hit.line}", FAINT, link_of(hit))] if hit.path else []
    return [*line, Span("  "), Span(page_label(hit.format, hit.page), "cyan")] if hit.page else line


def title_lines(hit: "Hit", width: int) -> list[Line]:
    """The location, and the heading or a mail's subject. It loses its outer levels first, or goes below a long path."""
    line, heading = location(hit), visible(_field(hit, "title") if hit.format == "mail" else hit.heading)
    room = width - width_of(line) - 2
    if not heading:
        return [line]
    if room < min(len(heading), _SHORTEST_HEADING * (3 if hit.format == "mail" else 1)):
        return [line, [Span(_fitted_heading(heading, width), "italic")]]
    return [[*line, Span("  "), Span(_fitted_heading(heading, room), "italic")]]


def _fitted_heading(heading: str, width: int) -> str:
    levels = heading.split(" > ")
    trails = [heading, *(" > ".join(["…", *levels[start:]]) for start in range(1, len(levels)))]
    return next((trail for trail in trails if cells(trail) <= width), shortened(levels[-1], width))


def _field(hit: "Hit", name: str) -> str:
    return ", ".join(hit.fields.get(name, ()))


def sender_lines(hit: "Hit", width: int, with_date: bool = True) -> list[Line]:
    """A mail's date, as its sender gave it, and who that was. Other documents have no such line."""
    if hit.format != "mail":
        return []
    sender = " ".join(f"<{each}>" if at and "@" in each else each for at, each in enumerate(hit.fields.get("from", ())))
    sent = f"{_field(hit, 'date')[:16].replace('T', ' ') * with_date}  {sender}".strip()
    return [[Span(shortened(visible(sent), width), "cyan")]] if sent else []


def _prose(hit: "Hit") -> str:
    """The snippet or, where that would repeat a mail's subject and sender, the start of the body."""
    if hit.format == "mail" and hit.start_line == 1:
        paragraphs = hit.text.split("\n\n")
        head = sum(each == _field(hit, "title") or each.startswith(_HEADERS) for each in paragraphs[:2])
        if hit.line <= sum(each.count("\n") + 2 for each in paragraphs[:head]) and not any(
            hit.marks(line) for line in paragraphs[head - 1].split("\n") if line.startswith(("To: ", "Cc: "))
        ):
            return " ".join(" ".join(paragraphs[head:]).split()[:_BODY_WORDS]) or hit.snippet
    return hit.snippet


def shows_code(hit: "Hit") -> bool:
    from tfidf_cli.analysis.roles import is_code

    return hit.format == "notebook" or (
        hit.document.is_file and not hit.format and is_code(hit.document.member or hit.id)
    )


def lines_with_context(hit: "Hit", context: int) -> "list[SourceLine]":
    return hit.around(context, len(hit.lines) - 1 + context) if context else hit.lines


def numbered_lines(hit: "Hit", width: int, context: int, is_code: bool) -> list[Line]:
    """Code has one row for each line, cut to fit. Prose is wrapped."""
    lines, rows = lines_with_context(hit, context), []
    margin = len(str(lines[-1].number)) + 2 if hit.snippet else 0
    for number, text, _ in lines if margin else ():
        text = text.expandtabs(_TAB).rstrip()
        line, indent = marked(text, hit.marks(text)), min(len(text) - len(text.lstrip(" ")), width // 2)
        if is_code:
            first, others = clipped(line, width - margin), []
        else:
            first, *others = indented(wrapped(line, width - margin - indent), indent) or [[]]
        label = Span(str(number).rjust(margin - 2), "green" if number == hit.lines[0].number else FAINT)
        rows += [[label, Span("  " * bool(text)), *first], *indented(others, margin)]
    return rows


def snippet_lines(hit: "Hit", width: int, most: int = _SNIPPET_LINES) -> list[Line]:
    """At most `most` lines, from the start of the snippet unless that would show no match."""
    lines = wrapped(marked(text := _prose(hit), hit.marks(text)), width - 2)
    first_match = next((at for at, line in enumerate(lines) if any(each.style == MATCH for each in line)), 0)
    start = max(first_match - most + 1, 0)
    shown = lines[start : start + most]
    if start:
        shown[0].insert(0, Span("…", FAINT))
    if start + most < len(lines):
        shown[-1].append(Span("…", FAINT))
    return shown


def breakdown_lines(hit: "Hit", width: int) -> list[Line]:
    """One line with each term's tf and contribution, the largest first. Those that don't fit are summed."""
    terms = sorted(hit.terms, key=lambda term: -term.contribution)
    shares = [
        f"{term_name(term)}{f'×{term.tf}' * bool(term.tf)} {share_text(term.contribution, hit.score)}"
        for term in terms[:width]
    ]
    for count in range(len(shares), 0, -1):
        rest = sum(term.contribution for term in terms[count:])
        text = " · ".join(
            shares[:count] + [f"{len(terms) - count:,} more {share_text(rest, hit.score)}"] * (count < len(terms))
        )
        if cells(text) <= width or count == 1:
            return [[Span(shortened(text, width), FAINT)]]
    return []


def term_name(term: "TermScore", width: int = _TERM_WIDTH) -> str:
    """One that only feedback brought in is marked with a plus."""
    return "+" * bool(term.feedback and not term.query_tf) + shortened(visible(term.term), width)


def word_list(words: Sequence[str]) -> str:
    more = f" and {len(words) - _LISTED_WORDS:,} more" if len(words) > _LISTED_WORDS else ""
    return ", ".join(shortened(word, 2 * _TERM_WIDTH) for word in words[:_LISTED_WORDS]) + more


def query_notes(results: "Results") -> list[str]:
    """What the search made of the query, a sentence each: corrections, unknown words, suggestions and other notes."""
    notes = [f'Searched for "{right}" instead of "{typed}".' for typed, right in results.corrections.items()]
    if results.unknown_terms:
        notes.append(f"Not in the index: {word_list(results.unknown_terms)}.")
    if results.unknown_terms and results.suggestions:
        notes.append("Did you mean " + word_list([f'"{word}"' for word in results.suggestions.values()]) + "?")
    return notes + results.notes
