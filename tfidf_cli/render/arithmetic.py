"""Weights as textbook tables, with the formulas and values that let a reader check each number."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tfidf_cli.render.hits import term_name
from tfidf_cli.render.numbers import exact_text, exact_texts
from tfidf_cli.render.styled import FAINT, STRONG, Line, Span, flowed, indented, span, wrapped
from tfidf_cli.render.tables import Column, table_lines

if TYPE_CHECKING:
    from tfidf_cli.scoring.explanation import Factor, Part, TermScore

_TERM_WIDTH = 24
_TITLES = {"tf": "tf-wt", "normalizer": "norm", "weight": "w"}  # a column called tf holds the raw count

Row = tuple["TermScore", "Part"]


class Side(NamedTuple):
    """The columns for the query's weights or the document's, and the equations that define them."""

    columns: list[Column]
    equations: list[str]


def term_column(terms: Iterable["TermScore"], *after: str) -> Column:
    return Column("term", [*(term_name(term, _TERM_WIDTH) for term in terms), *after], True, "cyan")


def number_column(title: str, values: Sequence[float], style: str = "", group: str = "") -> Column:
    return Column(title, exact_texts(values), style=style, group=group)


def document_side(rows: Sequence[Row], group: str = "", is_counted: bool = True) -> Side:
    """`is_counted` says that the part weighs the term's own tf and df, rather than counts among its inputs."""
    inputs = [dict(part.inputs) for _, part in rows]
    counts: dict[str, list[float]] = {"tf": [term.tf for term, _ in rows]} if is_counted else {}
    values = {name: [each.get(name, 0) for each in inputs] for each in inputs for name in each}
    fixed = {name: own[0] for name, own in values.items() if len(set(own)) == 1 and name not in ("tf", "df")}
    counts |= {name: own for name, own in values.items() if name not in fixed}
    columns, equations = _side([part.factors for _, part in rows], [part.weight for _, part in rows], counts, group)
    return Side(columns, equations + [f"{name} = {exact_text(value)}" for name, value in fixed.items()])


def _query_side(rows: Sequence[Row]) -> Side:
    weights = [part.query_weight for _, part in rows]
    typed: list[float] = [term.query_tf for term, _ in rows]
    factors = [part.query_factors for _, part in rows]
    if weights == typed and all(len(each) == 1 for each in factors) and rows[0][0].stem:
        return Side([number_column("weight", weights, group="query")], ["weight = the times that it was typed"])
    return _side(factors, weights, {"tf": typed} if rows[0][0].stem and any(factors) else {}, "query")


def _side(
    factors: Sequence[Sequence["Factor"]], weights: list[float], counts: dict[str, list[float]], group: str
) -> Side:
    """A factor gets a column, unless it is the count itself or is the same for all. A term without it has a blank."""
    columns = [number_column(name, values, group=group) for name, values in counts.items()]
    multiplied, divisor, equations = [], "", []
    by_name = [{factor.name: factor for factor in row} for row in factors]
    for name in {name: None for row in sorted(by_name, key=len, reverse=True) for name in row}:
        same = [row[name] for row in by_name if name in row]
        (_, formula, value), title, values = same[0], _TITLES.get(name, name), [factor.value for factor in same]
        if formula == "1" and set(values) == {1}:
            continue
        if formula in counts and len(same) == len(factors):
            title = formula
        elif values == [value] * len(factors) and name not in ("tf", "idf"):
            equations.append(f"{title} = {exact_text(value)}" + f", {formula}" * (name != "weight" or group == "query"))
        else:
            texts = iter(exact_texts(values))
            columns.append(Column(title, [next(texts) if name in row else "" for row in by_name], group=group))
            equations.append(f"{title} = {' or '.join(dict.fromkeys(factor.formula for factor in same))}")
        if name == "normalizer":
            divisor = f" / {title}"
        else:
            multiplied.append(title)
    if multiplied == ["w"] and not divisor and len(set(weights)) == 1:
        return Side([*columns, number_column("weight", weights, group=group)], [f"weight = {exact_text(weights[0])}"])
    blanks = ", where a blank is 1" * any("" in column.cells for column in columns)
    product = [f"weight = {' * '.join(multiplied) or 1}{divisor}{blanks}"] if any(factors) else []
    return Side([*columns, number_column("weight", weights, group=group)], product + equations)


def _is_value(equation: str) -> bool:
    return not equation.partition(" = ")[2].strip("-0123456789.,e")


def equation_lines(label: str, equations: Sequence[str], width: int) -> list[Line]:
    """A line for each formula, and then the plain values side by side."""
    margin = 10
    values = [equation for equation in equations if _is_value(equation)]
    formulas = [line for each in equations if each not in values for line in wrapped([span(each)], width - margin)]
    lines = indented(formulas + flowed(([span(value)] for value in values), width - margin, "    "), margin)
    if lines:
        lines[0][0] = Span(f"{label} ".ljust(margin), FAINT)
    return lines


def constant_lines(constants: Mapping[str, float | str], width: int) -> list[Line]:
    return equation_lines("with", [f"{name} = {exact_text(value)}" for name, value in constants.items()], width)


def rows_by_part(terms: Iterable["TermScore"]) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {}
    for term in terms:
        for part in term.parts:
            rows.setdefault(part.name, []).append((term, part))
    return rows


def part_totals(terms: Iterable["TermScore"]) -> dict[str, float]:
    """What each named part adds over all these terms, for the parts that add anything, largest first."""
    totals = {name: sum(part.value for _, part in rows) for name, rows in rows_by_part(terms).items()}
    return {name: total for name, total in sorted(totals.items(), key=lambda item: -item[1]) if total}


def score_lines(terms: Sequence["TermScore"], width: int) -> list[Line]:
    """A table for each part, query weight times document weight. Several parts are first summed in one table."""
    parts = rows_by_part(terms)
    if len(parts) <= 1:
        return [line for rows in parts.values() for line in _part_lines(rows, width, "score", {})]
    lines = _sum_lines(terms, [name for name, rows in parts.items() if rows[0][0].stem], width)
    told: dict[str, str] = {}
    for name, rows in parts.items():
        if any(part.value for _, part in rows):
            lines += [[], *_part_lines(rows, width, name, told)]
    return lines


def _part_lines(rows: Sequence[Row], width: int, name: str, told: dict[str, str]) -> list[Line]:
    """`told` holds the latest formula for each symbol, which a later table doesn't repeat."""
    term, part = rows[0]
    is_counted = bool(term.stem) and part is term.parts[0]
    query, document = _query_side(rows), document_side(rows, "document" if name == "score" else name, is_counted)
    if not is_counted and not part.query_factors[1:] and all(part.query_weight == 1 for _, part in rows):
        query = Side([], [])
    formulas = " ".join(query.equations + document.equations)
    has_df = is_counted or ("df" in formulas.replace("idf", "") and "df" not in dict(part.inputs))
    doc_freqs = [number_column("df", [term.df for term, _ in rows])] if has_df else []
    products = [part.value for _, part in rows]
    total = [sum(products)] if name == "score" else []
    columns = [
        term_column((term for term, _ in rows), *[name] * len(total)),
        *(
            each._replace(cells=[*each.cells, *[""] * len(total)])
            for each in doc_freqs + query.columns + document.columns
        ),
        number_column("product", products + total, STRONG),
    ]
    lines = table_lines(columns, width, totals=bool(total)) + [[]] * len(total)
    for label, side in (("query", query), ("document" if total else name, document)):
        stated = {f"{side is query} {equation.partition(' = ')[0]}": equation for equation in side.equations}
        new = [each for symbol, each in stated.items() if _is_value(each) or told.get(symbol) != each]
        lines += equation_lines(label, new, width)
        told |= stated
    return lines


def _sum_lines(terms: Sequence["TermScore"], names: list[str], width: int) -> list[Line]:
    columns = [term_column(terms, "score")]
    for name in names:
        values = [sum(part.value for part in term.parts if part.name == name) for term in terms]
        if any(values):
            values.append(sum(values))
            columns.append(
                Column(name, [text * bool(value) for value, text in zip(values, exact_texts(values), strict=True)])
            )
    contributions = [term.contribution for term in terms]
    columns.append(number_column("sum", [*contributions, sum(contributions)], STRONG))
    return table_lines(columns, width, totals=True)
