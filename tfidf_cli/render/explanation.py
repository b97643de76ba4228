"""The three reports of `explain`: a document's weights, its score for a query, and two documents compared."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tfidf_cli.render.arithmetic import (
    constant_lines,
    document_side,
    equation_lines,
    number_column,
    part_totals,
    rows_by_part,
    score_lines,
    term_column,
)
from tfidf_cli.render.hits import name_of, query_notes, title_lines, word_list
from tfidf_cli.render.numbers import exact_text, exact_texts
from tfidf_cli.render.styled import BAD, FAINT, PATH, STRONG, Line, Span, labelled, paragraph, shortened, span, wrapped
from tfidf_cli.render.tables import Column, table_lines
from tfidf_cli.render.text import counted, visible

if TYPE_CHECKING:
    from tfidf_cli.scoring.explanation import TermScore
    from tfidf_cli.search.explain import Explanation
    from tfidf_cli.search.versus import Versus
    from tfidf_cli.study.profile import Profile

_QUERY_WIDTH = 120
_LISTED_NOTES = 12
_MARGIN = 10


def profile_lines(profile: "Profile", name: str, width: int) -> list[Line]:
    count = f"{counted(profile.distinct_terms, 'distinct term')} in {counted(profile.chunks, 'chunk')}"
    lines = [
        [span(name, PATH)],
        *paragraph(f"The heaviest of {count}, under {profile.scheme}.", width),
    ]
    if not profile.terms:
        return lines
    scores = [term.score for term in profile.terms]
    (rows,) = rows_by_part(scores).values()
    (*factors, weights), equations = document_side(rows)
    columns = [term_column(scores), number_column("df", [score.df for score in scores]), *factors]
    columns.append(weights._replace(style=STRONG))
    if profile.chunks > 1:
        columns.append(Column("chunk at", [f":{term.line}" for term in profile.terms], style=FAINT))
        lines += paragraph("Chunks are what is weighted, so each term is shown where it weighs most.", width, FAINT)
    legend = equation_lines("where", equations, width) + constant_lines(profile.constants, width)
    return [*lines, [], *table_lines(columns, width), [], *legend]


def explanation_lines(explanation: "Explanation", width: int) -> list[Line]:
    hit = explanation.hit
    lines = [*title_lines(hit, width), *wrapped(_standing(explanation), width)]
    if any(term.tf or term.contribution for term in explanation.terms):
        chunk = f"lines {hit.start_line} to {hit.end_line}" if hit.document.is_file else "one chunk of the record"
        lines += paragraph(f"The document side is {chunk}.", width, FAINT)
        lines += [[], *score_lines(explanation.terms, width), *constant_lines(explanation.constants, width)]
    return lines + _feedback_lines(explanation.terms, width) + _remarks(explanation, width)


def _feedback_lines(terms: Sequence["TermScore"], width: int) -> list[Line]:
    """Each term that feedback added or strengthened, with the weight added and the results that it came from."""
    added = sorted((term for term in terms if term.feedback), key=lambda term: -term.feedback)
    if not added:
        return []
    names = list(dict.fromkeys(source for term in added for source in term.sources))
    numbers = {name: str(number) for number, name in enumerate(names, 1)}
    sources = [
        shortened(" ".join(sorted(map(numbers.__getitem__, term.sources), key=int)), width // 2) for term in added
    ]
    columns = [term_column(added), number_column("weight added", [term.feedback for term in added])]
    return [
        [],
        *paragraph("Feedback took these from the first results. A term with + was not in the query.", width, FAINT),
        *table_lines([*columns, Column("from", sources, True)], width),
        [],
        *([Span(f"{number:>3}  ", FAINT), span(name, PATH)] for name, number in numbers.items()),
    ]


def _standing(explanation: "Explanation") -> Line:
    query = shortened(" ".join(explanation.query.split()), _QUERY_WIDTH)
    search = f" for {query}" if '"' in query else f' for "{query}"'
    search += f" under {explanation.scheme}"
    if explanation.rank is None:
        return [Span("Not listed", BAD), span(f"{search}: it {explanation.why_not}.")]
    score = Span(exact_text(explanation.score), STRONG)
    return [Span(f"Rank {explanation.rank:,}", STRONG), span(f"{search}, with score "), score, Span(".")]


def _remarks(explanation: "Explanation", width: int) -> list[Line]:
    """What it lacks and what is ahead of it, and notes on the query and its terms."""
    lines = labelled("lacks", word_list(explanation.lacks), _MARGIN, width) if explanation.lacks else []
    lacked = set(explanation.lacks)
    if elsewhere := [
        term.term
        for term in explanation.terms
        if term.stem and term.query_tf and not term.tf and term.term not in lacked
    ]:
        lines += labelled("apart", f"only other chunks of it have {word_list(elsewhere)}", _MARGIN, width)
    if explanation.results and explanation.rank != 1:
        best = explanation.results[0]
        lines += labelled("first", f"{name_of(best)}, with score {exact_text(best.score)}", _MARGIN, width)
    for message in explanation_notes(explanation):
        lines += labelled("note", message, _MARGIN, width)
    return [[], *lines] if lines else []


def explanation_notes(explanation: "Explanation") -> list[str]:
    notes = list(dict.fromkeys(query_notes(explanation.results) + explanation.notes))
    left_out = len(notes) - _LISTED_NOTES
    return [*notes[:_LISTED_NOTES], f"--json lists {counted(left_out, 'more note')}."] if left_out > 0 else notes


def versus_lines(versus: "Versus", width: int) -> list[Line]:
    """Both documents term by term, the factors of the term that decides, and the verdict."""
    from tfidf_cli.search.versus import paired_terms

    both = (versus.first, versus.second)
    lines: list[Line] = []
    for letter, explanation in zip("AB", both, strict=True):
        described = [*title_lines(explanation.hit, width - 3), *wrapped(_standing(explanation), width - 3)]
        lines += [[Span("   " if at else f"{letter}  ", STRONG), *line] for at, line in enumerate(described)]
    if pairs := paired_terms(*both):
        lines += [[], *_paired_table(pairs, width)]
        totals = [part_totals(explanation.terms) for explanation in both]
        if len(names := list(totals[0] | totals[1])) > 1:
            values = [[own.get(name, 0.0) for name in names] for own in totals]
            lines += [[], *table_lines([Column("part", names, True), *_compared(*values)], width)]
    for pair in pairs:
        if pair[0].term == versus.term and versus.factor:
            lines += [[], *_factor_table(pair, versus.part, width)]
    return [*lines, [], *paragraph(versus.sentence, width, STRONG)]


def _compared(first: list[float], second: list[float]) -> list[Column]:
    gaps = [ours - theirs for ours, theirs in zip(first, second, strict=True)]
    texts, count = exact_texts(first + second + gaps), len(gaps)
    signed = ["+" * (gap > 0) + text for gap, text in zip(gaps, texts[2 * count :], strict=True)]
    return [Column("A", texts[:count]), Column("B", texts[count : 2 * count]), Column("A - B", signed, style=STRONG)]


def _paired_table(pairs: Sequence[tuple["TermScore", "TermScore"]], width: int) -> list[Line]:
    sides = list(zip(*pairs, strict=True))
    shares = [[term.contribution for term in side] for side in sides]
    *contributions, gaps = _compared(*([*own, sum(own)] for own in shares))
    columns = [term_column(sides[0], "score"), Column("df", [f"{t.df:,}" * bool(t.stem) for t in sides[0]] + [""])]
    for side, column in zip(sides, contributions, strict=True):
        counts = [f"{term.tf:,}" * bool(term.stem) for term in side]
        columns += [Column("tf", [*counts, ""], group=column.title), column._replace(title="share", group=column.title)]
    return table_lines([*columns, gaps], width, totals=True)


def _factor_table(pair: tuple["TermScore", "TermScore"], part_name: str | None, width: int) -> list[Line]:
    rows = [(term, part) for term in pair for part in term.parts if part.name == part_name]
    term, part = rows[0]
    columns, equations = document_side(rows, is_counted=bool(term.stem) and part is term.parts[0])
    title = shortened(visible(term.term), 24) + (f", {part.name}" if len(term.parts) > 1 else "")
    return table_lines([Column(title, ["A", "B"], True), *columns], width) + equation_lines("where", equations, width)
