"""Drawing results with matplotlib. The colours are Okabe and Ito's, which suit colour-blind readers."""

import itertools
import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from activexai.logic.formula import Formula, Gate, all_of
from activexai.logic.words import gate_name
from activexai.report.scenes import ClipScene, MapScene
from activexai.results import Result, WhyNot

BLUE, SKY, ORANGE, RED, GREEN, YELLOW = "#0072B2", "#56B4E9", "#E69F00", "#D55E00", "#009E73", "#F0E442"
PALE_BLUE = "#D5ECF9"
_MAX_LEAVES = 64
_WIDTH = 10.0
_FRAMES_PER_ROW = 4
_DIMMED = 0.4
_MIN_MAP_VIEW = 32


def figure(results: list[Result], *, titles: bool = True) -> Figure:
    """The results one above another, on a figure that needs no display."""
    heights = [_height(result) + 1.1 * titles for result in results]
    sheet = Figure(figsize=(_WIDTH, sum(heights)), layout="constrained")
    for result, ax in zip(
        results, sheet.subplots(len(results), squeeze=False, height_ratios=heights)[:, 0], strict=True
    ):
        plot(result, ax, title=titles)
    return sheet


def plot(result: Result, ax: Axes | None, *, title: bool = True) -> Axes:
    scene = result.scene
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(_WIDTH, _height(result) + 1.1), layout="constrained")
    if isinstance(scene, MapScene):
        _draw_map(ax, scene, result)
    elif isinstance(scene, ClipScene):
        _draw_clip(ax, scene, result)
    else:
        _draw_bits(ax, result)
    if title:
        columns = max(
            40, int(14 * ax.get_position(original=True).width * ax.figure.bbox.width / ax.figure.dpi)
        )
        lines = textwrap.wrap(result.sentence, columns, max_lines=4) + textwrap.wrap(
            str(result.evidence), columns
        )
        ax.set_title("\n".join(lines), loc="left", fontsize=10, parse_math=False)
    return ax


def _height(result: Result) -> float:
    scene = result.scene
    if isinstance(scene, ClipScene):
        count, height, width, _ = scene.frames.shape
        across = _frames_across(scene)
        return _WIDTH * math.ceil(count / across) * 1.12 * height / (across * width)
    if isinstance(scene, MapScene):
        return 7.0
    leaves = result.formula.size if hasattr(result, "formula") else len(result.features)
    return 0.3 * (1 + min(leaves, _MAX_LEAVES))


def _frames_across(scene: ClipScene) -> int:
    count, height, width, _ = scene.frames.shape
    return min(count, _FRAMES_PER_ROW if width > height and count <= 8 else 2 * _FRAMES_PER_ROW)


def _draw_bits(ax: Axes, result: Result) -> None:
    """The formula as a tree that reads left to right; without one, the variables."""
    leaves = itertools.count()

    def box(text: str, x: float, y: float, colour: str) -> None:
        style = {"boxstyle": "round,pad=0.3", "fc": colour, "ec": "none"}
        ax.text(x, y, text, va="center", fontsize=9, bbox=style, parse_math=False)

    def place(formula: Formula, depth: int) -> float:
        if not (isinstance(formula, Gate) and formula.parts):
            box(str(formula), depth, y := next(leaves), PALE_BLUE)
            return y
        ys = [place(part, depth + 1) for part in formula.parts]
        middle = (ys[0] + ys[-1]) / 2
        for y_part in ys:
            ax.plot(
                [depth, depth + 0.85, depth + 0.85, depth + 1],
                [middle, middle, y_part, y_part],
                c="grey",
                lw=1,
            )
        box(gate_name(formula), depth, middle, YELLOW)
        return middle

    if conditions := getattr(result, "conditions", ())[:_MAX_LEAVES]:
        place(
            all_of(Formula.variable(index, str(condition)) for index, condition in enumerate(conditions)), 0
        )
    elif (formula := getattr(result, "formula", None)) is not None and formula.size <= _MAX_LEAVES:
        place(formula, 0)
    else:
        extra = len(result.features) - _MAX_LEAVES
        for name in (*result.features[:_MAX_LEAVES], *([f"and {extra:,} more"] if extra > 0 else [])):
            box(name, 0, next(leaves), PALE_BLUE)
    ax.set(xlim=(-0.1, max(5, ax.dataLim.x1 + 1)), ylim=(max(1, next(leaves)) - 0.4, -0.6))
    ax.set_axis_off()


def _draw_map(ax: Axes, scene: MapScene, result: Result) -> None:
    height, width = scene.blocked.shape
    ax.imshow(
        scene.blocked, cmap=ListedColormap(["white", "#555555"]), vmin=0, vmax=1, interpolation="nearest"
    )
    ys, xs = np.divmod(np.array(result.variables, int), width)
    routes = [route for route in (scene.route, scene.other_route) if route is not None]
    points = np.vstack([np.c_[xs, ys], *routes, *scene.ends, *([scene.via] if scene.via else [])])
    span = _zoom(ax, points, width, height)
    walls = scene.blocked[ys, xs]
    names = (
        ("wall to open", "cell to block")
        if isinstance(result, WhyNot)
        else ("wall that matters", "free cell that matters")
    )
    for chosen, colour, name in ((walls, SKY, names[0]), (~walls, ORANGE, names[1])):
        side = max(1, span / 70)  # still visible on a large map
        for place, (x, y) in enumerate(zip(xs[chosen], ys[chosen], strict=True)):
            ax.add_patch(
                Rectangle(
                    (x - side / 2, y - side / 2),
                    side,
                    side,
                    fc=colour,
                    ec="black",
                    lw=0.6,
                    label=None if place else name,
                )
            )
    if scene.route is not None:
        ax.plot(*scene.route.T, color=BLUE, lw=2.5, label="route")
    if scene.other_route is not None:
        ax.plot(*scene.other_route.T, color=RED, lw=2, ls=(0, (2, 1.5)), label=scene.other_caption)
    for cell, marker, name in zip(scene.ends, "o*", ("start", "goal"), strict=False):
        ax.plot(
            *cell,
            marker,
            ms=15 if marker == "*" else 10,
            mfc=GREEN,
            mec="black",
            label=f"{name} {tuple(cell)}",
        )
    if scene.via:
        ax.plot(*scene.via, "D", ms=8, mfc=YELLOW, mec="black", label=f"asked about {tuple(scene.via)}")
    ax.set(xlabel="x", ylabel="y", anchor="W")
    ax.locator_params(integer=True)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)


def _zoom(ax: Axes, points: Any, width: int, height: int) -> float:
    """Show the points with some room round them; the longer side of the view, in cells."""
    if not len(points):
        return max(width, height)
    low, high = points.min(axis=0), points.max(axis=0)
    room = np.maximum((_MIN_MAP_VIEW // 2 - (high - low)) / 2, max(3, 0.12 * (high - low).max())).round()
    (left, top), (right, bottom) = np.maximum(low - room, 0), np.minimum(high + room, (width - 1, height - 1))
    ax.set(xlim=(left - 0.5, right + 0.5), ylim=(bottom + 0.5, top - 0.5))
    return float(max(right - left, bottom - top))


def _draw_clip(ax: Axes, scene: ClipScene, result: Result) -> None:
    count, height, width, _ = scene.frames.shape
    across = _frames_across(scene)
    step_x, step_y = 1.02 * width, 1.14 * height
    marked = np.isin(np.arange(math.prod(scene.tiles)), result.variables).reshape(scene.tiles)
    lighting = bool(result.variables) and not isinstance(result, WhyNot)  # a why-not's frames show the change
    row_edges = np.searchsorted(scene.rows, range(scene.tiles[1] + 1))
    column_edges = np.searchsorted(scene.columns, range(scene.tiles[2] + 1))
    for place, (frame, period) in enumerate(zip(scene.frames, scene.periods, strict=True)):
        left, top = place % across * step_x, place // across * step_y
        lit = marked[period][np.ix_(scene.rows, scene.columns)] | (not lighting)
        picture = frame * np.where(lit, 1, _DIMMED)[..., None] / 255
        ax.imshow(picture, extent=(left, left + width, top + height, top))
        ax.text(left, top + 1.02 * height, scene.captions[place], va="top", fontsize=9)
        for row, column in np.argwhere(marked[period]):
            (y, bottom), (x, right) = row_edges[row : row + 2], column_edges[column : column + 2]
            style: dict[str, Any] = {"ec": YELLOW, "lw": 1.5} if lighting else {"ec": "white", "lw": 0.4}
            ax.add_patch(Rectangle((left + x, top + y), right - x, bottom - y, fill=False, **style))
    ax.set(xlim=(0, across * step_x), ylim=(math.ceil(count / across) * step_y, 0), anchor="NW")
    ax.set_axis_off()
