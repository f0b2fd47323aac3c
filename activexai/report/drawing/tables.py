"""Each condition on its column's distribution, or a change as before and after."""

import textwrap

import numpy as np
from matplotlib.axes import Axes

from activexai.report.drawing import BLUE, RED
from activexai.results import Result, WhyNot
from activexai.vocab.scenes import Profile, TableScene

_ACROSS, _ROW_INCHES = 3, 2.1


def height(result: Result) -> float:
    return 0.3 + _ROW_INCHES * -(-len(_columns(result)) // _ACROSS)


def draw(ax: Axes, result: Result) -> None:
    columns = _columns(result)
    rows = -(-len(columns) // _ACROSS)
    for place, column in enumerate(columns):
        row, across = divmod(place, _ACROSS)
        left = 0.02 if column.ordered else 0.42
        panel = ax.inset_axes(
            ((across + left) / _ACROSS, 1 - (row + 0.85) / rows, (0.92 - left) / _ACROSS, 0.58 / rows)
        )
        _draw_bars(panel, column)
        values = " → ".join(f"{pin} {value}" for pin, value in zip("●◆", column.values, strict=False))
        title = textwrap.shorten(column.condition or column.name, 44, placeholder=" …")
        ax.text(
            (across + 0.02) / _ACROSS,
            1 - (row + 0.06) / rows,
            f"{title}\n{values[:48]}",
            va="top",
            fontsize=9,
            parse_math=False,
        )
    ax.set_axis_off()


def _draw_bars(panel: Axes, column: Profile) -> None:
    places, bar = np.arange(len(column.labels)), panel.bar if column.ordered else panel.barh
    bar(places, column.counts, color="#CCCCCC")
    bar(places, column.meeting, color=BLUE)
    for place, marker, colour in zip(column.marked, "oD", ("black", RED), strict=False):
        point = (place, column.counts[place] + max(column.counts) * (0.08 if marker == "o" else 0.2))
        panel.plot(*(point if column.ordered else point[::-1]), marker, color=colour, ms=5, clip_on=False)
    named = [place for place in places if column.labels[place]]
    along, counting = (panel.xaxis, panel.yaxis) if column.ordered else (panel.yaxis, panel.xaxis)
    labels = [label if len(label := column.labels[place]) <= 22 else f"{label[:21]}…" for place in named]
    along.set_ticks(named, labels, fontsize=8 if len(named) < 9 else 6, parse_math=False)
    if column.ordered and "missing" in labels:
        along.get_ticklabels()[-1].set_horizontalalignment("left")
        along.get_ticklabels()[max(0, len(labels) - 2)].set_horizontalalignment("right")
    along.set_inverted(not column.ordered)
    counting.set_visible(False)
    panel.spines[["top", "right", "left" if column.ordered else "bottom"]].set_visible(False)


def _columns(result: Result) -> tuple[Profile, ...]:
    assert isinstance(result.scene, TableScene)
    return result.scene.changes if isinstance(result, WhyNot) else result.scene.columns
