"""One file for each kind of picture. Each has `draw`, and `height` in inches for a figure `WIDTH` wide."""

import textwrap

from matplotlib.axes import Axes

# Okabe and Ito's colours, which suit colour-blind readers.
BLUE, SKY, ORANGE, RED, GREEN, YELLOW = "#0072B2", "#56B4E9", "#E69F00", "#D55E00", "#009E73", "#F0E442"
PALE_BLUE = "#D5ECF9"
WIDTH = 10.0
LABEL = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.85}


def legend(ax: Axes) -> None:
    if ax.get_legend_handles_labels()[0]:
        for text in ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False).get_texts():
            text.set_parse_math(False)
            text.set_text(textwrap.fill(text.get_text(), 36))
