"""The screen and JSON of `compare`."""

from itertools import zip_longest
from typing import TYPE_CHECKING

from tfidf_cli.render.hits import name_of
from tfidf_cli.render.json_forms import Json, results_json
from tfidf_cli.render.numbers import score_text
from tfidf_cli.render.styled import (
    BAD,
    FAINT,
    GOOD,
    PATH,
    STRONG,
    Line,
    Span,
    paragraph,
    shortened,
    span,
    width_of,
)
from tfidf_cli.render.text import visible

if TYPE_CHECKING:
    from tfidf_cli.study.compare import Placed, Ranking

_NARROWEST_COLUMN = 22
_ROOM_FOR_SCORES = 32
_GAP = 3


def comparison_json(rankings: "list[Ranking]") -> Json:
    forms = []
    for ranking in rankings:
        form = results_json(ranking.results)
        for hit, placed in zip(form["hits"], ranking.placed, strict=True):
            hit |= {"first_rank": placed.first_rank, "move": placed.move}
        forms.append(form | {"in_common": ranking.in_common})
    return {"query": rankings[0].results.query, "rankings": forms}


def comparison_lines(rankings: "list[Ranking]", width: int) -> list[Line]:
    """As many columns abreast as fit, and the others below."""
    margin = len(str(max(len(ranking.placed) for ranking in rankings)))
    abreast = min(max((width - margin) // (_NARROWEST_COLUMN + _GAP), 1), len(rankings))
    columns = [_column(each, (width - margin) // abreast - _GAP, each is not rankings[0]) for each in rankings]
    lines: list[Line] = []
    for start in range(0, len(columns), abreast):
        band = columns[start : start + abreast]
        widths = [max(map(width_of, column)) for column in band]
        for rank, row in enumerate(zip_longest(*band, fillvalue=[Span("")])):
            line, padding = [Span(str(rank or "").rjust(margin), FAINT)], 0
            for cell, size in zip(row, widths, strict=True):
                line += [Span(" " * (padding + _GAP)), *cell]
                padding = size - width_of(cell)
            lines.append(line)
        lines.append([])
    shared = "; ".join(
        f"{each.scheme} keeps {each.in_common:,} of its {len(rankings[0].placed):,}" for each in rankings[1:]
    )
    return lines + paragraph(f"Moves are in places from {rankings[0].scheme}; {shared}.", width, FAINT)


def _column(ranking: "Ranking", width: int, with_moves: bool) -> list[Line]:
    scores = [f"{score_text(each.hit.score)} " * (width >= _ROOM_FOR_SCORES) for each in ranking.placed]
    moves = [_move(each) if with_moves else Span("") for each in ranking.placed]
    score_width, move_width = max(map(len, scores), default=0), max((len(move.text) for move in moves), default=0)
    lines = [[span(shortened(ranking.scheme, width), STRONG)]]
    for (hit, _), score, move in zip(ranking.placed, scores, moves, strict=True):
        lead = [
            move._replace(text=move.text.rjust(move_width) + " " * with_moves),
            Span(score.rjust(score_width)),
        ]
        name = shortened(visible(name_of(hit)), width - width_of(lead), keep_end=True)
        lines.append([*lead, Span(name, PATH, hit.document.path)])
    return lines


def _move(placed: "Placed") -> Span:
    if placed.move is None:
        return Span("new", GOOD)
    return Span(f"{placed.move:+}", GOOD if placed.move > 0 else BAD) if placed.move else Span("=", FAINT)
