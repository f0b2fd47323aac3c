"""A video whose whole frames, or their features, are each shown or hidden."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activexai.logic.formula import BoolArray, Wording
from activexai.logic.limits import FRAMES
from activexai.vocab.base import Vocabulary, hiding_scope
from activexai.vocab.distribution import Distribution
from activexai.vocab.fills import fill_name


class Frames(Vocabulary):
    """A variable says that a frame's features are shown. Hidden frames hold `fill`, a number or an array.

    `features` has time first, such as `(T, D)` or `(T, H, W, 3)`, and the model gets `(m, *features.shape)`.
    """

    noun = "frame"
    separable = True

    def __init__(self, features: ArrayLike, *, fill: ArrayLike = 0) -> None:
        self.features = np.asarray(features)
        if self.features.ndim < 2 or not self.features.size:
            raise ValueError(f"features must be (frames, ...), not {self.features.shape}")
        FRAMES.check(len(self.features), "the video")
        self._fill = np.broadcast_to(fill, self.features.shape).astype(self.features.dtype)
        self._fill_name = fill_name(fill)
        self.distribution = Distribution.of_tiles(np.ones(len(self.features), bool))

    def inputs(self, bits: BoolArray) -> NDArray[Any]:
        return np.where(bits.reshape(*bits.shape, *[1] * (self.features.ndim - 1)), self.features, self._fill)

    def wording(self, index: int) -> Wording:
        return Wording(f"frame {index}", ("hidden", "shown"))

    def scope(self, *, drawn: bool) -> str:
        return hiding_scope(f"{len(self)} frames with {self._fill_name}", drawn=drawn)
