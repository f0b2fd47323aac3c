"""A formula as a tree."""

import itertools

from matplotlib.axes import Axes

from activexai.logic.formula import Formula, Gate, all_of
from activexai.logic.words import gate_name
from activexai.report.drawing import PALE_BLUE, YELLOW
from activexai.results import ClassTerms, Result, Rule

_MAX_LEAVES = 64


def height(result: Result) -> float:
    leaves = result.formula.size if hasattr(result, "formula") else len(result.features)
    return 0.3 * (1 + min(leaves, _MAX_LEAVES))


def draw(ax: Axes, result: Result) -> None:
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

    if not isinstance(result, Rule | ClassTerms) and (
        conditions := getattr(result, "conditions", ())[:_MAX_LEAVES]
    ):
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
