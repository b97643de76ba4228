"""The screens and JSON of `similar` and `terms`."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfidf_cli.render.json_forms import Json
from tfidf_cli.render.styled import FAINT, PATH, STRONG, Line, Span, flowed, indented, paragraph, span
from tfidf_cli.render.tables import Column, table_lines
from tfidf_cli.render.text import counted, openable

if TYPE_CHECKING:
    from tfidf_cli.study.duplicates import Duplicates
    from tfidf_cli.study.similar import Neighbour, Place
    from tfidf_cli.study.terms import Term, Terms

_SHOWN_TERMS = 6


def neighbours_json(neighbours: "list[Neighbour]") -> list[Json]:
    return [each._asdict() | {"terms": [term._asdict() for term in each.terms]} for each in neighbours]


def neighbour_lines(neighbours: "list[Neighbour]", width: int) -> Iterator[Line]:
    margin = len(f"{len(neighbours)}. ")
    for each in neighbours:
        yield [Span(f"{each.rank}. ".rjust(margin), FAINT), _name(each), Span(f"  {each.score:.3f}", STRONG)]
        terms = [[span(term), Span(f" {value:.3f}", FAINT)] for term, value in each.terms[:_SHOWN_TERMS]]
        if each.shared > len(terms):
            terms.append([Span(f"and {each.shared - len(terms):,} more", FAINT)])
        yield from indented(flowed(terms, width - margin, "  "), margin)


def duplicates_json(duplicates: "Duplicates") -> Json:
    pairs = [
        {"score": score, "first": first._asdict(), "second": second._asdict()} for score, first, second in duplicates
    ]
    return {"total": duplicates.total, "documents": duplicates.documents, "pairs": pairs}


def duplicate_lines(duplicates: "Duplicates") -> Iterator[Line]:
    """One line for each pair, however wide, so that the list can be filtered and the paths copied."""
    for score, first, second in duplicates:
        yield [Span(f"{score:.3f}  ", STRONG), _name(first), Span("  "), _name(second)]


def _name(place: "Place | Neighbour") -> Span:
    if not (place.is_file and place.path):
        return span(place.id, PATH)
    return span(openable(place.path) + f":{place.line}" * (place.line > 1), PATH, os.path.abspath(place.path))


def terms_json(terms: "Terms") -> Json:
    lists = {name: [term._asdict() for term in getattr(terms, name)] for name in ("terms", "distinctive")}
    return terms._asdict() | lists


def term_lines(terms: "Terms", width: int) -> list[Line]:
    lines = _term_table(terms.terms, width)
    if terms.distinctive:
        lines = [[Span("Commonest", STRONG)], *lines, []]
        lines += [[Span("Most distinctive", STRONG)], *_term_table(terms.distinctive, width)]
    return [*lines, [], *paragraph(f"N = {counted(terms.chunks, 'chunk')}; idf = {terms.idf_formula}", width, FAINT)]


def _term_table(terms: "list[Term]", width: int) -> list[Line]:
    columns = [
        Column("word", [each.word for each in terms], left=True),
        Column("term", [each.term or "(stop word)" for each in terms], left=True),
        Column("tf", [f"{each.tf:,}" for each in terms]),
        Column("df", [f"{each.df:,}" for each in terms]),
        Column("idf", ["-" if each.idf is None else f"{each.idf:.3f}" for each in terms]),
    ]
    return table_lines(columns, width)
