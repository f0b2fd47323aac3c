"""What recurs over many instances: the background's rates if there are masks, or else the variables."""

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from activexai.report.drawing import BLUE, RED
from activexai.results import Result, Survey

_MAX_BARS = 30


def height(result: Result) -> float:
    assert isinstance(result, Survey)
    return 0.9 + 0.26 * (len(result.backgrounds) or min(len(result.features), _MAX_BARS))


def draw(ax: Axes, result: Result) -> None:
    assert isinstance(result, Survey)
    names = list(result.features[:_MAX_BARS])
    if result.backgrounds:
        names = [f"{rate.group} ({rate.count})" for rate in result.backgrounds]
        for y, rate in enumerate(result.backgrounds):
            colour, marker = (RED, "s") if rate.right is False else (BLUE, "o")
            ax.plot([rate.low, rate.high], [y, y], color=colour, lw=1.5)
            ax.plot(rate.kept / rate.count, y, marker, color=colour)
        ax.set(xlabel="how often the background alone keeps the label", xlim=(-0.02, 1.02))
    else:
        ax.barh(
            range(len(names)),
            [count / len(result.results) for count in result.counts[:_MAX_BARS]],
            color=BLUE,
        )
        ax.set(xlabel="share of the answers that have it", xlim=(0, 1))
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_ylim(max(1, len(names)) - 0.4, -0.6)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
