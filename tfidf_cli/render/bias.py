"""The screen, plot and JSON of `bias`."""

from bisect import bisect_left
from typing import TYPE_CHECKING

from tfidf_cli.render.evaluation import Json, trial_json, trial_lines
from tfidf_cli.render.plots import Plot, Series, plot_lines
from tfidf_cli.render.styled import STRONG, Line, span, wrapped
from tfidf_cli.render.tables import Column, table_lines

if TYPE_CHECKING:
    from tfidf_cli.evaluation.bias import Bias, SchemeBias
    from tfidf_cli.evaluation.trial import Trial

_MOST_TICKS = 14


def bias_json(trial: "Trial", bias: "Bias") -> Json:
    schemes = [each._asdict() | {"suggestion": each.suggestion and each.suggestion._asdict()} for each in bias.schemes]
    return trial_json(trial) | bias._asdict() | {"bins": [each._asdict() for each in bias.bins], "schemes": schemes}


def bias_plot(bias: "Bias") -> Plot:
    """Bins are evenly spaced, since lengths are so skewed that the longest would squeeze the rest together."""
    places, medians = range(len(bias.bins)), [each.median for each in bias.bins]
    series = [Series("relevant", places, [100 * each.relevant for each in bias.bins], is_reference=True)]
    for scheme in bias.schemes:
        shares, crossing = [100 * share for share in scheme.retrieved], None
        if scheme.favours and scheme.crossing is not None:
            at = bisect_left(medians, scheme.crossing, 1, len(medians) - 1) - 1
            part = (scheme.crossing - medians[at]) / (medians[at + 1] - medians[at] or 1)
            crossing = (at + part, shares[at] + part * (shares[at + 1] - shares[at]))
        series.append(Series(f"{scheme.scheme}, top {bias.top}", places, shares, highlight=crossing))
    ticks = {float(at): f"{medians[at]:,.0f}" for at in places[:: (len(places) - 1) // _MOST_TICKS + 1]}
    return Plot(
        "Relevant and retrieved, by length", f"{bias.length} (median of the bin)", "% in the bin", series, ticks
    )


def bias_lines(trial: "Trial", bias: "Bias", width: int) -> list[Line]:
    columns = [
        Column(bias.length, [f"{each.shortest:,}-{each.longest:,}" for each in bias.bins]),
        Column("documents", [f"{each.documents:,}" for each in bias.bins]),
        Column("relevant", [f"{each.relevant:.1%}" for each in bias.bins]),
        *(Column(each.scheme, [f"{share:.1%}" for share in each.retrieved]) for each in bias.schemes),
    ]
    lines = [*trial_lines(trial, width), *plot_lines(bias_plot(bias), width), [], *table_lines(columns, width)]
    for scheme in bias.schemes:
        lines += [[], *wrapped([span(scheme.scheme, STRONG), span(_finding(scheme, bias.length))], width)]
    return lines


def _finding(scheme: "SchemeBias", unit: str) -> str:
    if not scheme.favours:
        return (
            f" has no bias beyond noise: its shares are at most {100 * scheme.gap:.1f} points from the relevant ones."
        )
    side = "more" if scheme.favours == "short" else "less"
    finding = (
        f" favours {scheme.favours} documents. The curves cross at about {scheme.crossing:,.0f} {unit}: documents"
        f" below that get {100 * scheme.gap:.1f} points {side} than their share."
    )
    if not (suggestion := scheme.suggestion):
        return finding
    if suggestion.gap >= scheme.gap:
        return f"{finding} No other {suggestion.parameter} narrows the gap."
    return (
        f"{finding} Suggested {suggestion.parameter}: {suggestion.value:g}, which leaves {100 * suggestion.gap:.1f}."
        f" Check -s {suggestion.scheme} with `tfidf eval`."
    )
