"""Numbers that are each free within a range, such as pixels within ±ε."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activexai.logic.formula import Wording
from activexai.vocab.base import Vocabulary
from activexai.vocab.box import Box
from activexai.vocab.distribution import Distribution, Point


@dataclass(frozen=True, eq=False)
class Corners(Distribution):
    """Each free number goes to one end of its range, where a change of outcome is likeliest."""

    low: Point = field(kw_only=True)
    high: Point = field(kw_only=True)

    def within(self, box: Box) -> Self:
        low, high = np.where(self.free, self.low, box.low), np.where(self.free, self.high, box.high)
        return replace(self, free=low < high, low=low, high=high)

    def draw(self, rng: np.random.Generator, count: int) -> Point:
        ends = np.where(rng.random((count, len(self.centre))) < 0.5, self.low, self.high)
        return np.where(self.free, ends, self.centre)


class Ranges(Vocabulary):
    """A variable says that one element of `values` is as given, rather than anywhere from `low` to `high`."""

    noun = "value"
    separable = True

    def __init__(
        self, values: ArrayLike, low: ArrayLike, high: ArrayLike, *, within: str = "its range"
    ) -> None:
        self._values = values = np.asarray(values)
        if values.dtype.kind not in "iuf" or not values.size or not np.isfinite(values).all():
            raise ValueError("the values must be finite numbers")
        self._within = within
        # Ends are taken as the dtype holds them, so that every point in between is a real input.
        low, high = (np.broadcast_to(end, values.shape).ravel() for end in (low, high))
        if values.dtype.kind != "f":
            held = np.iinfo(values.dtype)  # an end beyond these would wrap round
            low, high = (end.astype(float).clip(held.min, held.max) for end in (np.ceil(low), np.floor(high)))
        low, high, centre = (part.astype(values.dtype).astype(float) for part in (low, high, values.ravel()))
        if not (np.isfinite([low, high]).all() and ((low <= centre) & (centre <= high)).all()):
            raise ValueError("every value must lie within its range, and the range must be finite")
        self.distribution = Corners(centre, low < high, np.array([0.5]), low=low, high=high)

    def inputs(self, bits: Point) -> NDArray[Any]:
        return bits.astype(self._values.dtype).reshape(len(bits), *self._values.shape)

    def box(self) -> Box:
        assert isinstance(self.distribution, Corners)
        return Box(self.distribution.low, self.distribution.high, np.zeros(len(self), bool))

    def kind(self, index: int) -> np.dtype[Any]:
        return self._values.dtype

    def wording(self, index: int) -> Wording:
        place = np.unravel_index(index, self._values.shape)
        return Wording(f"{self.noun} [{', '.join(map(str, place))}]", ("changed", "kept"))

    def scope(self, *, drawn: bool) -> str:
        return f"each other {self.noun} {'at a random end of' if drawn else 'anywhere in'} {self._within}"


class Pixels(Ranges):
    """A variable says that one element of `image` is kept; the others may move by `epsilon`, within `limits`."""

    noun = "pixel"

    def __init__(self, image: ArrayLike, *, epsilon: float, limits: Sequence[float] = (0, 1)) -> None:
        pixels = np.asarray(image, float)
        if not epsilon > 0:
            raise ValueError(f"epsilon must be above 0, not {epsilon}")
        if pixels.size and (pixels.min() < limits[0] or pixels.max() > limits[1]):
            raise ValueError(
                f"the image has values outside the limits {tuple(limits)}; pass its own as limits="
            )
        low, high = (np.clip(pixels + step, limits[0], limits[1]) for step in (-epsilon, epsilon))
        super().__init__(image, low, high, within=f"±{epsilon:g}, clipped to {limits[0]:g}–{limits[1]:g}")
