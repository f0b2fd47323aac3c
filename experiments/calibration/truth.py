"""Models with a trap, and the true error of any answer about them. Nothing here uses the library's sampler."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from activexai.results import Audit, Relevant, Rule, Validation, Why
from experiments.calibration.worlds import Array, World

#: A trap changes this many other variables: too many for a search near the instance, too few for one near a blank.
_FEWEST_CHANGES, _MOST_CHANGES = 3, 7
_INTERVAL_DRAWS = 40_000


@dataclass(frozen=True)
class Model:
    """`labels` has the label of each code. Each call gives the other one with chance `noise`."""

    world: World
    labels: Array
    rng: np.random.Generator
    noise: float

    @classmethod
    def trapped(
        cls, world: World, codes: Array, share: float, rng: np.random.Generator, noise: float = 0
    ) -> "Model":
        """True where the key is as in the instance, except on codes picked at random, which no short formula tells.

        Those take up at least `share` of the world's draws, given as `codes`, with -1 for any that do not count.
        """
        size, counted = 2 ** int(world.codes.max()).bit_length(), codes >= 0
        chances = np.bincount(codes[counted], world.chances[counted], size) / world.chances[counted].sum()
        changes = np.bitwise_count(np.arange(size) >> 1)
        hidden = rng.permutation(np.flatnonzero((changes >= _FEWEST_CHANGES) & (changes <= _MOST_CHANGES)))
        hidden = hidden[chances[hidden] > 0]
        labels = np.arange(size) % 2 == 0
        labels[hidden[: chances[hidden].cumsum().searchsorted(share) + 1]] ^= True
        return cls(world, labels, rng, noise)

    def __call__(self, batch: Any) -> Array:
        return self.labels[self.world.read(batch)] ^ (self.rng.random(len(batch)) < self.noise)


def why_error(model: Model, why: Why | Audit) -> float:
    world = model.world
    return float(world.chances @ ~model.labels[world.codes & ~world.mask(why.variables)])


def interval_error(model: Model, why: Why) -> float:
    """From a large sample: a donor keeps its value where that meets the why, and else takes one that does."""
    data, rng = model.world.rows, model.rng
    rows = data[rng.integers(len(data), size=_INTERVAL_DRAWS)]
    values = np.vstack([data, model.world.vocabulary.distribution.centre])
    for condition in why.conditions:
        outside = ~condition(rows)
        rows[outside, condition.column] = rng.choice(
            values[condition(values), condition.column], outside.sum()
        )
    return float(1 - model(rows).mean())


def realistic_error(model: Model, why: Why) -> float:
    return _side_error(model, why.applies(model.world.rows), True)


def rule_error(model: Model, rule: Rule | Validation) -> float:
    true = rule.applies(model.world.rows) if isinstance(rule, Rule) else rule.formula(model.world.rows)
    return max(_side_error(model, true, True), 0 if rule.implies else _side_error(model, ~true, False))


def missed_influence(model: Model, relevant: Relevant) -> float:
    """The chance that a draw's label changes when the other variables come from a second draw."""
    world, mask = model.world, model.world.mask(relevant.variables)
    others = np.bincount(world.codes & ~mask, world.chances)
    seen = np.flatnonzero(others)
    kept, owners = np.unique(world.codes & mask, return_inverse=True)
    true = (model.labels[kept[:, None] | seen] @ others[seen])[owners]
    return float(world.chances @ np.abs(model.labels[world.codes] - true))


def _side_error(model: Model, side: Array, label: bool) -> float:
    world = model.world
    return float(np.average(model.labels[world.codes[side]] != label, weights=world.chances[side]))
