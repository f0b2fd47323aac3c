"""A map, with its routes and the cells that matter."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Rectangle

from activexai.report.drawing import BLUE, GREEN, LABEL, ORANGE, RED, SKY, YELLOW, legend
from activexai.report.scenes import MapScene
from activexai.results import Result, WhyNot

_MIN_MAP_VIEW = 32


def height(result: Result) -> float:
    return 7.0


def draw(ax: Axes, result: Result) -> None:
    scene = result.scene
    assert isinstance(scene, MapScene)
    height, width = scene.blocked.shape
    ax.imshow(
        scene.blocked, cmap=ListedColormap(["white", "#555555"]), vmin=0, vmax=1, interpolation="nearest"
    )
    cells = [scene.regions[variable] if scene.regions else [variable] for variable in result.variables]
    ys, xs = np.divmod(np.array([cell for some in cells for cell in some], int), width)
    for name, some in zip(result.features, cells if scene.regions else (), strict=False):
        y, x = np.divmod(some, width)
        ax.text(
            x.mean(), y.min() - 0.6, name, ha="center", va="bottom", bbox=LABEL, parse_math=False, zorder=4
        )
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
    legend(ax)


def _zoom(ax: Axes, points: Any, width: int, height: int) -> float:
    """Show the points with some room round them; the longer side of the view, in cells."""
    if not len(points):
        return max(width, height)
    low, high = points.min(axis=0), points.max(axis=0)
    room = np.maximum((_MIN_MAP_VIEW // 2 - (high - low)) / 2, max(3, 0.12 * (high - low).max())).round()
    (left, top), (right, bottom) = np.maximum(low - room, 0), np.minimum(high + room, (width - 1, height - 1))
    ax.set(xlim=(left - 0.5, right + 0.5), ylim=(bottom + 0.5, top - 0.5))
    return float(max(right - left, bottom - top))
