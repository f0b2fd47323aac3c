"""The Moving AI map format."""

import re

import numpy as np

from activexai.logic.formula import BoolArray
from activexai.logic.limits import CELLS

_FREE, _BLOCKED = ".GS", "@OTW"


def parse_map(text: str) -> BoolArray:
    """The blocked cells of a map in Moving AI's format."""
    header, *body = re.split(r"(?<![^\r\n])[ \t]*MAP[ \t]*(?![^\r\n])", text.upper(), maxsplit=1)
    lines = (line.split() for line in header.splitlines())
    sizes = {words[0]: words[1] for words in lines if len(words) == 2 and words[1].isdecimal()}
    if not body or not {"HEIGHT", "WIDTH"} <= set(sizes):
        raise ValueError("not a Moving AI map: it needs the lines 'height H', 'width W' and 'map'")
    height, width = int(sizes["HEIGHT"]), int(sizes["WIDTH"])
    CELLS.check(height * width, "the map")
    rows = body[0].split()
    if len(rows) != height:
        raise ValueError(f"the header says height {height}, but there are {len(rows)} rows")
    for y, row in enumerate(rows):
        if len(row) != width:
            raise ValueError(f"the header says width {width}, but row y={y} has {len(row)} cells")
        if unknown := set(row) - set(_FREE + _BLOCKED):
            raise ValueError(f"row y={y} has the unknown terrain {min(unknown)!r}")
    codes = np.frombuffer("".join(rows).encode(), np.uint8).reshape(height, width)
    return np.isin(codes, list(_BLOCKED.encode()))
