"""A text, with the words that matter marked."""

import re
from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from activexai.report.drawing import ORANGE, WIDTH, YELLOW
from activexai.results import Result, WhyNot
from activexai.vocab.scenes import TextScene

_FONT = FontProperties(size=11)
_LINE_POINTS, _MAX_LINES = 72 * (WIDTH - 0.6), 40

#: Some text, where it starts on its line, and whether it is marked.
Piece = tuple[str, float, bool]


def height(result: Result) -> float:
    return 0.28 * (1 + len(_lines(result)))


def draw(ax: Axes, result: Result) -> None:
    lines = _lines(result)
    mark = {"boxstyle": "round,pad=0.1", "fc": ORANGE if isinstance(result, WhyNot) else YELLOW, "ec": "none"}
    for y, line in enumerate(lines):
        for text, x, marked in line:
            # Offsets in points keep the spacing right on axes of any size.
            place = {"xytext": (x, 0), "textcoords": "offset points"}
            ax.annotate(text, (0, y), font=_FONT, bbox=mark if marked else None, parse_math=False, **place)  # type: ignore[arg-type]
    ax.set(xlim=(0, 1), ylim=(len(lines) - 0.5, -0.8))
    ax.set_axis_off()


def _lines(result: Result) -> list[list[Piece]]:
    """Of a long text, only the lines with a marked word."""
    lines, x = [list[Piece]()], 0.0
    for text, marked in _pieces(result):
        if text.isspace() and "\n" not in text:
            x += 0.35 * _FONT.get_size() * bool(lines[-1])
            continue
        width = 0 if text.isspace() else text_to_path.get_text_width_height_descent(text, _FONT, False)[0]
        if lines[-1] and (text.isspace() or (x + width > _LINE_POINTS and text[0].isalnum())):
            lines, x = [*lines, []], 0
        if width:
            lines[-1].append((text, x, marked))
            x += width + 0.5
    if len(lines) <= _MAX_LINES:
        return lines
    shown = [line for line in lines if any(marked for _, _, marked in line)] or lines
    return [part for line in shown[: _MAX_LINES // 2] for part in (line, [("…", 0.0, False)])]


def _pieces(result: Result) -> Iterator[tuple[str, bool]]:
    scene = result.scene
    assert isinstance(scene, TextScene)
    for text, marked in scene.pieces(result.variables):
        yield from ((part, marked) for part in ([text] if marked else re.findall(r"\s+|\S{1,40}", text)))
