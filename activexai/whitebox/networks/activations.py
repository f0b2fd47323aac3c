"""Functions of one number, each with straight lines that enclose it over an interval."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from activexai.logic.formula import Floats

_SAMPLES = np.linspace(0, 1, 9)[:, None]
_TINY = 1e-7


@dataclass(frozen=True)
class Enclosure:
    """Over the interval, `slope * x + below ≤ f(x) ≤ slope * x + above`, and `low ≤ f(x) ≤ high`."""

    slope: Floats
    below: Floats
    above: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Smooth:
    value: Callable[[Floats], Floats]
    #: An upper bound on the size of the second derivative between two points.
    curvature: Callable[[Floats, Floats], Floats | float]
    #: Where it has its minimum, if it is not monotone.
    lowest_at: float | None = None

    def enclose(self, low: Floats, high: Floats) -> Enclosure:
        high = np.maximum(high, low + _TINY * (_TINY + np.abs(low)))
        xs = low + _SAMPLES * (high - low)
        ys = self.value(xs)
        slope = (ys[-1] - ys[0]) / (high - low)
        gaps = ys - slope * xs
        # Between two samples, a curve strays from their chord by at most its curvature times h² / 8.
        stray = self.curvature(low, high) * ((high - low) * _SAMPLES[1]) ** 2 / 8
        least, most = ys.min(axis=0), ys.max(axis=0)
        if self.lowest_at is not None:
            least = np.minimum(least, self.value(np.clip(self.lowest_at, low, high))) - 1e-9
        below, above = gaps.min(axis=0) - stray, gaps.max(axis=0) + stray
        sloped = above - below <= most - least  # false for NaN too
        return Enclosure(
            np.where(sloped, slope, 0),
            np.where(sloped, below, least),
            np.where(sloped, above, most),
            least,
            most,
        )


@dataclass(frozen=True)
class Relu:
    def value(self, x: Floats) -> Floats:
        return np.maximum(x, 0)

    def enclose(self, low: Floats, high: Floats) -> Enclosure:
        crossing = (low < 0) & (high > 0)
        slope = np.where(crossing, high / np.where(crossing, high - low, 1), low >= 0)
        return Enclosure(
            slope, np.zeros_like(low), np.where(crossing, -slope * low, 0), self.value(low), self.value(high)
        )


@dataclass(frozen=True)
class Step:
    """1 above zero, else 0."""

    def value(self, x: Floats) -> Floats:
        return (x > 0).astype(float)

    def enclose(self, low: Floats, high: Floats) -> Enclosure:
        least, most = self.value(low), 1 - (high <= 0).astype(float)
        return Enclosure(np.zeros_like(low), least, most, least, most)


def _gelu_tanh(x: Floats) -> Floats:
    return x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2


ACTIVATIONS: dict[str, Smooth | Relu | Step] = {
    "identity": Smooth(np.positive, lambda low, high: 0),
    "relu": Relu(),
    "step": Step(),
    "sigmoid": Smooth(special.expit, lambda low, high: 0.0963),
    "tanh": Smooth(np.tanh, lambda low, high: 0.77),
    "gelu": Smooth(lambda x: x * special.ndtr(x), lambda low, high: 0.8, -0.75179152),
    "gelu_tanh": Smooth(_gelu_tanh, lambda low, high: 0.8, -0.75246142),
    "square": Smooth(np.square, lambda low, high: 2, 0),
    "exp": Smooth(np.exp, lambda low, high: np.exp(high)),
    # These two get only sums that are positive by construction, in softmax and layer norm.
    "reciprocal": Smooth(lambda x: 1 / x, lambda low, high: 2 / low**3),
    "rsqrt": Smooth(lambda x: x**-0.5, lambda low, high: 0.75 / low**2.5),
}
