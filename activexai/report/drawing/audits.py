"""The claim, its counterexample and its repair, side by side."""

import textwrap

from matplotlib.axes import Axes

from activexai.report.drawing import WIDTH
from activexai.results import Audit, Result, Why

_LINES, _CHARACTERS = 30, int(WIDTH * 4.4)


def height(result: Result) -> float:
    return 0.6 + 0.19 * max(map(len, _columns(result).values()))


def draw(ax: Axes, result: Result) -> None:
    for place, (title, lines) in enumerate(_columns(result).items()):
        ax.text(place / 3, 0.97, title, va="top", fontweight="bold")
        ax.annotate(
            "\n".join(lines),
            (place / 3, 0.97),
            (0, -18),
            textcoords="offset points",
            va="top",
            fontsize=9,
            parse_math=False,
        )
    ax.set_axis_off()


def _columns(result: Result) -> dict[str, list[str]]:
    assert isinstance(result, Audit)
    repaired = None if result.verdict == "minimal" else result.repaired
    columns = {
        "The claim": _terms(result, result.spare, "can go"),
        "The counterexample": [f"If {one.change}, {one.outcome}." for one in result.exhibits],
        "The repair": _terms(repaired, result.added, "added") if repaired else [],
    }
    wrapped = (
        [line for text in texts for line in textwrap.wrap(text, _CHARACTERS)] for texts in columns.values()
    )
    return {
        title: lines[:_LINES] + ["…"] * (len(lines) > _LINES) or ["none"]
        for title, lines in zip(columns, wrapped, strict=True)
    }


def _terms(result: Audit | Why, marked: tuple[str, ...], tag: str) -> list[str]:
    terms = [(one.name, str(one)) for one in result.conditions] or [(name, name) for name in result.features]
    return [f"• {text}" + f" ({tag})" * (name in marked) for name, text in terms]
