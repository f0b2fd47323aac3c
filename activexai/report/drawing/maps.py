"""A map, with its routes and the cells that matter."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Rectangle

from activexai.report.drawing import BLUE, GREEN, LABEL, ORANGE, RED, SKY, YELLOW, legend
from activexai.report.sketches import map_cells, map_view
from activexai.results import Result, WhyNot
from activexai.vocab.scenes import MapScene


def height(result: Result) -> float:
    return 7.0


def draw(ax: Axes, result: Result) -> None:
    scene = result.scene
    assert isinstance(scene, MapScene)
    ax.imshow(
        scene.blocked, cmap=ListedColormap(["white", "#555555"]), vmin=0, vmax=1, interpolation="nearest"
    )
    cells = map_cells(scene, result.variables)
    xs, ys = np.vstack([np.empty((0, 2), int), *cells]).T
    for name, some in zip(result.features, cells if scene.regions else (), strict=False):
        x, y = some[:, 0].mean(), some[:, 1].min() - 0.6
        ax.text(x, y, name, ha="center", va="bottom", bbox=LABEL, parse_math=False, zorder=4)
    left, top, across, down = map_view(scene, cells)
    ax.set(xlim=(left, left + across), ylim=(top + down, top))
    walls = scene.blocked[ys, xs]
    names = (
        ("wall to open", "cell to block")
        if isinstance(result, WhyNot)
        else ("wall that matters", "free cell that matters")
    )
    for chosen, colour, name in ((walls, SKY, names[0]), (~walls, ORANGE, names[1])):
        side = max(1, max(across, down) / 70)  # still visible on a large map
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
