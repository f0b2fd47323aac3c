"""Drawing results with matplotlib."""

import textwrap
from types import ModuleType

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from activexai.report.drawing import WIDTH, clips, formulas, graphs, maps, surveys, texts
from activexai.report.scenes import ClipScene, GraphScene, MapScene, TextScene
from activexai.results import Result, Survey

_DRAWINGS = {ClipScene: clips, GraphScene: graphs, MapScene: maps, TextScene: texts}


def figure(results: list[Result], *, titles: bool = True) -> Figure:
    """The results one above another, on a figure that needs no display."""
    heights = [_drawing(result).height(result) + 1.1 * titles for result in results]
    sheet = Figure(figsize=(WIDTH, sum(heights)), layout="constrained")
    for result, ax in zip(
        results, sheet.subplots(len(results), squeeze=False, height_ratios=heights)[:, 0], strict=True
    ):
        plot(result, ax, title=titles)
    return sheet


def plot(result: Result, ax: Axes | None, *, title: bool = True) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(WIDTH, _drawing(result).height(result) + 1.1), layout="constrained")
    _drawing(result).draw(ax, result)
    if title:
        columns = max(
            40, int(14 * ax.get_position(original=True).width * ax.figure.bbox.width / ax.figure.dpi)
        )
        lines = textwrap.wrap(result.sentence, columns, max_lines=4) + textwrap.wrap(
            str(result.evidence), columns
        )
        ax.set_title("\n".join(lines), loc="left", fontsize=10, parse_math=False)
    return ax


def _drawing(result: Result) -> ModuleType:
    return surveys if isinstance(result, Survey) else _DRAWINGS.get(type(result.scene), formulas)
