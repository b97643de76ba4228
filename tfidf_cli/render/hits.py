"""A hit as a person reads it: where it is, its snippet, and what its score is made of."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from tfidf_cli.render.numbers import score_text, share_text
from tfidf_cli.render.styled import (
    FAINT,
    MATCH,
    PATH,
    STRONG,
    Line,
    Span,
    flowed,
    indented,
    shortened,
    span,
    width_of,
    wrapped,
)
from tfidf_cli.render.text import openable, visible

if TYPE_CHECKING:
    from tfidf_cli.scoring.factor import TermScore
    from tfidf_cli.search.hits import Hit, Results

_SNIPPET_LINES = 2
_LISTED_TERMS = 6
_LISTED_WORDS = 10
_BAR_CELLS = 8  # for the whole score
_TERM_WIDTH = 32
_SHORTEST_HEADING = 16


def result_lines(hits: Sequence["Hit"], width: int) -> Iterator[Line]:
    """A ranking, with a blank line between hits."""
    rank_width = len(str(hits[-1].rank)) if hits else 0
    for position, hit in enumerate(hits):
        if position:
            yield []
        yield from hit_lines(hit, width, rank_width)


def hit_lines(hit: "Hit", width: int, rank_width: int = 2) -> list[Line]:
    rank, score = Span(f"{hit.rank:>{rank_width}}. ", FAINT), Span(score_text(hit.score), STRONG)
    margin = len(rank.text)
    first, *below = title_lines(hit, width - margin - len(score.text) - 2)
    padding = Span(" " * max(width - margin - width_of(first) - len(score.text), 2))
    below += snippet_lines(hit, width - margin) + breakdown_lines(hit, width - margin)
    return [[rank, *first, padding, score], *indented(below, margin)]


def name_of(hit: "Hit") -> str:
    """What to call its document: a file's path from the current folder, or a record's id."""
    return openable(hit.path) if hit.path and hit.document.is_file else hit.id


def page_label(path: str | None, page: int) -> str:
    from tfidf_cli.sources.read import page_noun

    return f"{page_noun(path or '')} {page}"


def location(hit: "Hit") -> Line:
    """A clickable `path:line`, after a record's id and before the page. It is never shortened, so that it opens."""
    line = [] if hit.document.is_file else [span(hit.id, PATH)]
    if path := hit.path:
        place = span(f"{openable(path)}:{hit.line}", FAINT if line else PATH, hit.document.path)
        line += [Span("  "), place] if line else [place]
    if hit.page:
        line += [Span("  "), Span(page_label(path, hit.page), "cyan")]
    return line


def title_lines(hit: "Hit", width: int) -> list[Line]:
    """The location and the heading, which loses its outer levels first, or goes below a long path."""
    line, heading = location(hit), visible(hit.heading)
    room = width - width_of(line) - 2
    if not heading:
        return [line]
    if room < min(len(heading), _SHORTEST_HEADING):
        return [line, [Span(_fitted_heading(heading, width))]]
    return [[*line, Span("  "), Span(_fitted_heading(heading, room), "italic")]]


def _fitted_heading(heading: str, width: int) -> str:
    levels = heading.split(" > ")
    trails = [heading, *(" > ".join(["…", *levels[start:]]) for start in range(1, len(levels)))]
    return next((trail for trail in trails if shortened(trail, width) == trail), shortened(levels[-1], width))


def marked(text: str, marks: Iterable[tuple[int, int]]) -> Line:
    """`text` with these ranges, which are in order and apart, shown as matches."""
    line, done = [], 0
    for start, stop in marks:
        line += [span(text[done:start]), span(text[start:stop], MATCH)]
        done = stop
    return [*line, span(text[done:])]


def snippet_lines(hit: "Hit", width: int, most: int = _SNIPPET_LINES) -> list[Line]:
    """At most `most` lines, from the start of the snippet unless that would show no match."""
    lines = wrapped(marked(hit.excerpt.text, hit.excerpt.marks), width - 2)
    first_match = next((at for at, line in enumerate(lines) if any(each.style == MATCH for each in line)), 0)
    start = max(first_match - most + 1, 0)
    shown = lines[start : start + most]
    if start:
        shown[0].insert(0, Span("…", FAINT))
    if start + most < len(lines):
        shown[-1].append(Span("…", FAINT))
    return shown


def breakdown_lines(hit: "Hit", width: int) -> list[Line]:
    """Each term with its tf, a bar for its share of the score, and its contribution. Then any named parts."""
    terms = sorted((term for term in hit.terms if term.stem), key=lambda term: -term.contribution)
    listed = terms if len(terms) <= _LISTED_TERMS else terms[: _LISTED_TERMS - 1]
    items = [_term_share(term, hit.score) for term in listed]
    if others := terms[len(listed) :]:
        total = sum(term.contribution for term in others)
        items.append([Span(f"{len(others):,} more {share_text(total, hit.score)}", FAINT)])
    items += [_term_share(term, hit.score) for term in hit.terms if not term.stem]
    lines = flowed(items, width, "  ")
    parts = part_totals(hit.terms)
    if part_totals(terms).keys() - {"text"}:
        shares = [f"{name} {share_text(value, hit.score)}" for name, value in parts.items()]
        lines += flowed(([span(f"{'+' if at else '='} {share}", FAINT)] for at, share in enumerate(shares)), width)
    return lines


def _term_share(term: "TermScore", score: float) -> Line:
    bar = "━" * max(round(_BAR_CELLS * term.contribution / score), 1) if term.contribution > 0 < score else "·"
    name = shortened(visible(term.term), _TERM_WIDTH)
    tf = f"×{term.tf}" if term.stem else ""
    return [Span(f"{bar} {name}", "cyan"), Span(f"{tf} {share_text(term.contribution, score)}", FAINT)]


def part_totals(terms: Iterable["TermScore"]) -> dict[str, float]:
    """What each named part adds over all these terms, for the parts that add anything, largest first."""
    totals: dict[str, float] = {}
    for term in terms:
        for part in term.parts:
            totals[part.name] = totals.get(part.name, 0.0) + part.value
    return {name: total for name, total in sorted(totals.items(), key=lambda item: -item[1]) if total}


def word_list(words: Sequence[str]) -> str:
    more = f" and {len(words) - _LISTED_WORDS:,} more" if len(words) > _LISTED_WORDS else ""
    return ", ".join(shortened(word, 2 * _TERM_WIDTH) for word in words[:_LISTED_WORDS]) + more


def query_notes(results: "Results") -> list[str]:
    """What the search made of the query, a sentence each: corrections, unknown words and other notes."""
    notes = [f'Searched for "{right}" instead of "{typed}".' for typed, right in results.corrections.items()]
    if results.unknown_terms:
        notes.append(f"Not in the index: {word_list(results.unknown_terms)}.")
    return notes + results.notes
