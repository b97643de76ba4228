"""The screen and JSON of `eval`, and the parts that `tune` and `bias` share with it."""

from typing import TYPE_CHECKING, Any

from tfidf_cli.evaluation.significance import Difference, gains
from tfidf_cli.render.styled import BAD, FAINT, GOOD, STRONG, Line, cells, paragraph, shortened
from tfidf_cli.render.tables import Column, table_lines
from tfidf_cli.render.text import counted, visible

if TYPE_CHECKING:
    from tfidf_cli.evaluation.effectiveness import Effectiveness
    from tfidf_cli.evaluation.trial import Trial

Json = dict[str, Any]

VERDICT_STYLES = {"same": FAINT, "within noise": FAINT, "better": GOOD, "worse": BAD}


def trial_json(trial: "Trial") -> Json:
    names = ("plain", "semantic", "unknown_documents", "unknown_queries", "unjudged_queries")
    sizes = {"queries": len(trial.queries), "documents": len(trial.documents) if trial.index else None}
    return sizes | {name: getattr(trial, name) for name in names}


def trial_lines(trial: "Trial", width: int) -> list[Line]:
    count, documents = len(trial.queries), len(trial.documents)
    queries = f"{count:,} judged {'query' if count == 1 else 'queries'}"
    how = ("as plain words" if trial.plain else "as search reads them") + " and by meaning" * trial.semantic
    text = f"{queries}, {how}, on {counted(documents, 'document')}." if trial.index else f"{queries}."
    return [*paragraph(text, width, FAINT), []]


def difference_json(difference: Difference) -> Json:
    return difference._asdict() | {"within_noise": difference.within_noise}


def interval_text(difference: Difference) -> str:
    return "{:+.4f} to {:+.4f}".format(*difference.interval) if difference.interval else "none"


def verdict(difference: Difference) -> str:
    if not difference.wins + difference.losses:
        return "same"
    return "within noise" if difference.within_noise else "better" if difference.mean > 0 else "worse"


def evaluation_json(trial: "Trial", results: "list[Effectiveness]", per_query: bool) -> Json:
    schemes = []
    for result in results:
        differences = {name: difference_json(each) for name, each in result.differences.items()}
        entry: Json = {"scheme": result.scheme, "measures": result.means, "differences": differences}
        if per_query:
            entry["per_query"] = [
                {"id": name, "query": text} | {measure: values[at] for measure, values in result.per_query.items()}
                for at, (name, text) in enumerate(trial.queries.items())
            ]
        schemes.append(entry)
    return trial_json(trial) | {"schemes": schemes}


def evaluation_lines(trial: "Trial", results: "list[Effectiveness]", width: int) -> list[Line]:
    columns = [Column("scheme", [result.scheme for result in results], left=True)]
    for measure in results[0].means:
        columns.append(Column(measure, [f"{result.means[measure]:.4f}" for result in results]))
    lines = trial_lines(trial, width) + table_lines(columns, width)
    for result in results[1:]:
        differences = result.differences.values()
        columns = [
            Column("measure", list(result.differences), left=True),
            Column("change", [f"{each.mean:+.4f}" for each in differences]),
            Column("95% interval", [interval_text(each) for each in differences]),
            *(
                Column(name, [f"{getattr(each, name):,}" for each in differences])
                for name in ("wins", "losses", "ties")
            ),
            Column("verdict", [verdict(each) for each in differences], left=True),
        ]
        lines += [[], *paragraph(f"{result.scheme} against {results[0].scheme}", width, STRONG)]
        for line in table_lines(columns, width):
            lines.append([each._replace(style=VERDICT_STYLES.get(each.text, each.style)) for each in line])
    return lines


def per_query_lines(trial: "Trial", results: "list[Effectiveness]", measure: str, width: int) -> list[Line]:
    """Of one scheme, every query, worst first. Of each further one, the queries that moved, greatest gain first."""
    first, queries, lines = results[0].per_query[measure], list(trial.queries.items()), []

    def table(title: str, order: list[int], values: list[Column]) -> list[Line]:
        ids = [queries[at][0] for at in order]
        room = max(width - 30 - max((cells(each) for each in ids), default=0), 10)
        texts = [shortened(visible(" ".join(queries[at][1].split())), room) for at in order]
        columns = [Column("id", ids), *values, Column("query", texts, left=True)]
        return [[], *paragraph(title, width, STRONG), *(table_lines(columns, width) if order else [])]

    if len(results) == 1:
        order = sorted(range(len(first)), key=first.__getitem__)
        return table(f"{measure} by query", order, [Column("value", [f"{first[at]:.4f}" for at in order])])
    for result in results[1:]:
        values = result.per_query[measure]
        changes = gains(values, first)
        order = sorted(filter(changes.__getitem__, range(len(first))), key=lambda at: -round(changes[at], 12))
        columns = [
            Column("from", [f"{first[at]:.4f}" for at in order]),
            Column("to", [f"{values[at]:.4f}" for at in order]),
            Column("change", [f"{changes[at]:+.4f}" for at in order]),
        ]
        lines += table(f"{measure} from {results[0].scheme} to {result.scheme}: {len(order):,} moved", order, columns)
    return lines
