"""The largest inputs that are accepted. docs/limits.md lists them."""

from typing import NamedTuple


class Limit(NamedTuple):
    most: int
    unit: str

    def check(self, count: int, subject: object, advice: str = "") -> None:
        """Call it before allocating anything of that size."""
        if count > self.most:
            raise ValueError(
                f"{subject} is too large: the limit is {self.most:,} {self.unit}"
                + f"; {advice}" * bool(advice)
            )


VARIABLES = Limit(2**24, "variables")
CELLS = Limit(4096 * 4096, "cells")
PIXELS = Limit(2**27, "pixels")
FRAMES = Limit(5_000_000, "frames")
CLIP_BYTES = Limit(2**30, "bytes of decoded frames")
TABLE_VALUES = Limit(200_000_000, "values")
CHARACTERS = Limit(10_000_000, "characters")
TEXT_BYTES = Limit(2**30, "bytes")
STORED_BYTES = Limit(2**36, "bytes")
CLAUSES = Limit(20_000_000, "clauses")
