"""A graph, with its routes and the roads that matter."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from activexai.report.drawing import BLUE, GREEN, LABEL, ORANGE, RED, YELLOW, legend
from activexai.report.sketches import NAMED_NODES, node_places
from activexai.results import Result, WhyNot
from activexai.vocab.scenes import GraphScene

_NAMED_ROADS = 12


def height(result: Result) -> float:
    return 6.0


def draw(ax: Axes, result: Result) -> None:
    scene = result.scene
    assert isinstance(scene, GraphScene)
    places = node_places(scene)
    roads, marked = places[scene.edges], list(result.variables)
    meaning = "road to change" if isinstance(result, WhyNot) else "road that matters"
    for chosen, name, style in (
        (roads[marked], meaning, {"colors": ORANGE, "lw": 8}),
        (roads[scene.open], None, {"colors": "#888888", "lw": 1}),
        (roads[~scene.open], "closed road", {"colors": "#555555", "lw": 1, "ls": ":"}),
    ):
        if len(chosen):
            ax.add_collection(LineCollection(list(chosen), label=name, **style))  # type: ignore[arg-type]
    if scene.route is not None:
        ax.plot(*places[scene.route].T, color=BLUE, lw=2.5, label="route")
        ax.plot(*places[scene.route[0]], "o", ms=11, mfc=GREEN, mec="black", label="start", zorder=3)
        ax.plot(*places[scene.route[-1]], "*", ms=16, mfc=GREEN, mec="black", label="goal", zorder=3)
    if scene.other_route is not None:
        ax.plot(*places[scene.other_route].T, color=RED, lw=2, ls=(0, (2, 1.5)), label=scene.other_caption)
    if scene.via:
        ax.plot(*places[list(scene.via)].T, "D", ms=8, mfc=YELLOW, mec="black", label="asked about")
    text: dict[str, Any] = {"textcoords": "offset points", "bbox": LABEL, "fontsize": 9, "parse_math": False}
    if len(places) <= NAMED_NODES:
        ax.plot(*places.T, ".", color="#555555", zorder=1.5)
        for name, place in zip(scene.nodes, places, strict=True):
            ax.annotate(name, place, (7, 7), **text)
    for name, road in zip(
        result.features, roads[marked] if len(marked) <= _NAMED_ROADS else (), strict=False
    ):
        ax.annotate(name, road.mean(axis=0), (0, -14), ha="center", style="italic", **text)
    ax.autoscale()
    ax.set(aspect="equal", anchor="W")
    ax.set_axis_off()
    legend(ax)
