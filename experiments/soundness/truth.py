"""What a model really does. Nothing here knows how activexai reads a model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from activexai.vocab import Bits, Vocabulary

_SAMPLE, _CLIMBERS = 4_000, 128


def product(axes: list[np.ndarray]) -> np.ndarray:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes)).astype(float)


def equal(points: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (points == other) | (np.isnan(points) & np.isnan(other))


def unchanged(batch: Any) -> np.ndarray:
    return np.asarray(batch, float).reshape(len(batch), -1)


@dataclass
class Case:
    """A point has a number for each variable: its value, a category's code, or NaN for a missing value."""

    model: Any
    vocabulary: Vocabulary
    #: The values that each variable takes, and the instance's point.
    axes: list[np.ndarray]
    home: np.ndarray
    #: Points to a batch for the model, a batch to points, and a batch to labels.
    batch: Callable[[np.ndarray], Any]
    decode: Callable[[Any], np.ndarray]
    predict: Callable[[Any], np.ndarray]
    rng: np.random.Generator
    #: Variables with too many values to list. Their axes hold the ends of the range and the likeliest others.
    wide: tuple[int, ...] = ()
    #: Whether the variables are bits, so that formulas can be asked about.
    binary: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    #: Moves points, between a lower and an upper corner, away from a label. It finds what draws are too few for.
    climb: Callable[[np.ndarray, np.ndarray, np.ndarray, Any], np.ndarray] | None = None

    @classmethod
    def of_bits(
        cls, model: Any, count: int, predict: Callable[[Any], Any], rng: np.random.Generator, **options: Any
    ) -> "Case":
        home, axes = rng.integers(2, size=count), [np.arange(2.0)] * count
        bits = Bits(count, at=home)
        return cls(model, bits, axes, home, lambda p: p == 1, unchanged, predict, rng, (), True, options)

    @cached_property
    def points(self) -> np.ndarray:
        """Every input or, with wide variables, a sample at all distances from the instance."""
        if not self.wide:
            return product(self.axes)
        stays = self.rng.random((_SAMPLE, len(self.axes))) < self.rng.random((_SAMPLE, 1)) - 0.2
        return np.vstack([self.home, np.where(stays, self.home, self.sample(self.axes))])

    @cached_property
    def labels(self) -> np.ndarray:
        return self.labels_of(self.points)

    @cached_property
    def moved(self) -> np.ndarray:
        return ~equal(self.points, self.home)

    @cached_property
    def label(self) -> Any:
        return self.labels_of(self.home[None])[0]

    @cached_property
    def changes(self) -> np.ndarray:
        """Each set of variables, as the bits of a number, whose change can give another label."""
        return np.unique(self.moved[self.labels != self.label] @ (1 << np.arange(len(self.axes))))

    def labels_of(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(self.predict(self.batch(points)))

    def sample(self, axes: list[np.ndarray]) -> np.ndarray:
        """Points from these axes, many of them corners."""
        points = np.column_stack([self.rng.choice(axis, _SAMPLE) for axis in axes])
        cornered = self.rng.random(points.shape) < 2 * self.rng.random((_SAMPLE, 1)) - 0.5
        low, high = (np.array([end.reduce(axis) for axis in axes]) for end in (np.fmin, np.fmax))
        points = np.where(cornered, np.where(self.rng.random(points.shape) < 0.5, low, high), points)
        if self.climb:
            points[:_CLIMBERS] = self.climb(points[:_CLIMBERS], low, high, self.label)
        return points

    def keeps(self, variables: Any) -> bool:
        """Whether no input was found that keeps these variables and loses the label."""
        if not (self.changes & sum(1 << int(variable) for variable in variables)).all():
            return False
        axes = [self.home[[v]] if v in variables else axis for v, axis in enumerate(self.axes)]
        return not self.wide or bool((self.labels_of(self.sample(axes)) == self.label).all())

    def in_scope(self, points: np.ndarray) -> bool:
        for variable, (values, axis) in enumerate(zip(points.T, self.axes, strict=True)):
            inside = equal(values[:, None], axis).any(axis=1)
            if variable in self.wide:
                inside |= (np.nanmin(axis) <= values) & (values <= np.nanmax(axis))
            if not inside.all():
                return False
        return True
