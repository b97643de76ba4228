"""Line plots, drawn by plotext in the terminal and by matplotlib in a file."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import cycle
from typing import NamedTuple

from tfidf_cli.errors import InputError, missing_extra
from tfidf_cli.render.styled import STRONG, Line, Span, flowed, paragraph, span

_ROWS = 18
# Each series has a mark of its own, so that the plot can be read without colour.
_MARKS = {"•": "", "×": "cyan", "◆": "magenta", "▲": "yellow", "■": "green", "○": "blue"}


class Series(NamedTuple):
    label: str
    x: Sequence[float]
    y: Sequence[float]
    is_reference: bool = False
    highlight: tuple[float, float] | None = None  # a point to ring in a file


class Plot(NamedTuple):
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    ticks: dict[float, str] | None = None  # on the x axis, where they are not just the numbers


def plot_lines(plot: Plot, width: int) -> list[Line]:
    if not find_spec("plotext"):
        return paragraph(f"The chart is left out. {missing_extra('plot').cause}", width, "dim")
    import plotext

    figure = plotext.figure
    figure.clear()
    plotext.terminal.limit(False, False)
    figure.plot_size(width, _ROWS)
    marked = list(zip(plot.series, cycle(_MARKS)))
    for series in plot.series:
        figure.draw(figure.signal(list(series.x), list(series.y), marker="·").lines())
    for series, mark in reversed(marked):
        figure.draw(figure.signal(list(series.x), list(series.y), marker=mark))
    if plot.ticks:
        figure.ruler("x").ticks(list(plot.ticks), list(plot.ticks.values()))
    figure.label(plot.x_label, "x")
    rows = figure.build().string(colorless=True).rstrip().split("\n")
    legend = [[Span(mark, _MARKS[mark]), span(f" {series.label}")] for series, mark in marked]
    styles = _MARKS | {"·": "dim"}
    return [
        *paragraph(f"{plot.title}: {plot.y_label}", width, STRONG),
        *flowed(legend, width, "   "),
        *([Span(char, styles.get(char, "")) for char in row.rstrip()] for row in rows),
    ]


def check_plot_path(path: str) -> None:
    if not path.lower().endswith((".svg", ".png")):
        raise InputError(f"Can't tell which kind of image {path} should be.", "End its name with .svg or .png.")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"Can't write {path}: its folder doesn't exist.", "Create it, or name another.")
    if not find_spec("matplotlib"):
        raise missing_extra("plot")


def save_plot(plot: Plot, path: str) -> None:
    """The same plot always gives the same file."""
    check_plot_path(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.set(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label)
    for series in plot.series:
        style = "k--" if series.is_reference else "o-"
        (line,) = axes.plot(series.x, series.y, style, label=series.label, markersize=4)
        if series.highlight:
            axes.plot(*series.highlight, "o", markersize=12, fillstyle="none", color=line.get_color())
    if plot.ticks:
        axes.set_xticks(list(plot.ticks), list(plot.ticks.values()))
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(frameon=False, loc="outside lower center", ncols=3)
    try:
        with rc_context({"svg.hashsalt": "tfidf", "svg.fonttype": "none"}):
            figure.savefig(path, dpi=150, metadata={"Date": None})
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}.", "Name another file.") from error
