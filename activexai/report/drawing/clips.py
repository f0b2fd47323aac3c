"""An image, or a video's frames, with the parts that matter lit."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from activexai.report.drawing import WIDTH, YELLOW
from activexai.report.stills import dimmed
from activexai.results import Result, WhyNot
from activexai.vocab.scenes import ClipScene

_FRAMES_PER_ROW = 4
_TALLEST = 6.5


def height(result: Result) -> float:
    scene = result.scene
    assert isinstance(scene, ClipScene)
    (count, rows, columns, _), across = scene.frames.shape, _across(scene)
    inches = WIDTH * math.ceil(count / across) * 1.12 * rows / (across * columns)
    return min(inches, _TALLEST) if count <= across else inches


def draw(ax: Axes, result: Result) -> None:
    scene = result.scene
    assert isinstance(scene, ClipScene)
    (count, rows, columns, _), across = scene.frames.shape, _across(scene)
    step_x, step_y = 1.02 * columns, (1.14 if any(scene.captions) else 1.02) * rows
    lighting = bool(result.variables) and not isinstance(result, WhyNot)  # a why-not's frames show the change
    for place, frame in enumerate(scene.frames):
        left, top = place % across * step_x, place // across * step_y
        marked = np.isin(scene.owners(place), result.variables)
        picture = (dimmed(frame, marked) if lighting else frame) / 255
        ax.imshow(picture, extent=(left, left + columns, top + rows, top))
        ax.text(left, top + 1.02 * rows, scene.captions[place], va="top", fontsize=9)
        style: dict[str, Any] = {"colors": YELLOW, "lw": 1.5} if lighting else {"colors": "white", "lw": 0.6}
        ax.add_collection(LineCollection(list(_outline(marked) + np.array([left, top])), **style))
    ax.set(xlim=(0, across * step_x), ylim=(math.ceil(count / across) * step_y, 0), anchor="NW")
    ax.set_axis_off()


def _across(scene: ClipScene) -> int:
    count, rows, columns, _ = scene.frames.shape
    return min(count, _FRAMES_PER_ROW if columns > rows and count <= 8 else 2 * _FRAMES_PER_ROW)


def _outline(marked: NDArray[np.bool_]) -> NDArray[Any]:
    """The sides between marked pixels and the others, each as two points `(x, y)`."""
    sides = []
    for axis, along in ((0, (1, 0)), (1, (0, 1))):
        starts = np.argwhere(np.diff(marked, axis=axis, prepend=False, append=False))[:, ::-1]
        sides.append(np.stack([starts, starts + along], axis=1))
    return np.concatenate(sides)
