"""Drawing results with matplotlib."""

import textwrap
from types import ModuleType

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from activexai.report.drawing import WIDTH, audits, clips, formulas, graphs, maps, surveys, tables, texts
from activexai.results import Audit, Result, Survey
from activexai.vocab.scenes import ClipScene, GraphScene, MapScene, TableScene, TextScene

_DRAWINGS = {ClipScene: clips, GraphScene: graphs, MapScene: maps, TableScene: tables, TextScene: texts}


def figure(results: list[Result]) -> Figure:
    """The results one above another, on a figure that needs no display."""
    heights = [_drawing(result).height(result) + 1.1 for result in results]
    sheet = Figure(figsize=(WIDTH, sum(heights)), layout="constrained")
    for result, ax in zip(
        results, sheet.subplots(len(results), squeeze=False, height_ratios=heights)[:, 0], strict=True
    ):
        plot(result, ax)
    return sheet


def plot(result: Result, ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(WIDTH, _drawing(result).height(result) + 1.1), layout="constrained")
    _drawing(result).draw(ax, result)
    columns = max(40, int(14 * ax.get_position(original=True).width * ax.figure.bbox.width / ax.figure.dpi))
    lines = textwrap.wrap(result.sentence, columns, max_lines=4) + textwrap.wrap(
        str(result.evidence), columns
    )
    ax.set_title("\n".join(lines), loc="left", fontsize=10, parse_math=False)
    return ax


def _drawing(result: Result) -> ModuleType:
    if isinstance(result, Audit | Survey):
        return audits if isinstance(result, Audit) else surveys
    return _DRAWINGS.get(type(result.scene), formulas)
