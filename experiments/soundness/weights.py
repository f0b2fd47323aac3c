"""Weights that are hard on a prover: huge, tiny, tied, or cancelling each other."""

import itertools
from typing import Any

import numpy as np
from scipy import special

_ACTIVATIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "logistic": special.expit,
    "identity": np.positive,
    "sign": np.sign,
}


def pick(rng: np.random.Generator, *options: Any) -> Any:
    return options[rng.integers(len(options))]


def extreme(
    rng: np.random.Generator, rows: Any, widths: list[int], activation: str = "relu"
) -> list[list[np.ndarray]]:
    """Each dense layer's weights and bias, centred on the rows so that several labels occur."""
    style = pick(rng, "plain", "plain", "plain", "whole", "tenths", "scaled", "mixed", "cancelling")
    values, layers = np.asarray(rows, float), []
    for width in widths:
        weights = rng.normal(size=(width, values.shape[1]))
        if style in ("whole", "tenths"):  # ties, which rounding may or may not break
            weights = np.round(weights) * (1 if style == "whole" else 0.1)
            bias = -(weights @ values[rng.integers(len(values))])
        else:
            weights /= np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1).clip(1e-12)
            weights *= 10 ** rng.uniform(-6, 3, weights.shape) if style == "mixed" else 1
            weights *= 10 ** rng.uniform(-10, 8) if style == "scaled" else 1
            sums = values @ weights.T
            bias = rng.normal(size=width) * sums.std(axis=0) / 2 - sums.mean(axis=0)
        layers.append([weights, bias])
        values = _ACTIVATIONS[activation](values @ weights.T + bias)
    if style == "cancelling" and len(layers) > 1 and widths[0] > 2:
        _cancel(rng, np.asarray(rows, float), *itertools.chain(*layers[:2]))
    return layers


def _cancel(
    rng: np.random.Generator, rows: np.ndarray, weights: Any, bias: Any, after: Any, _: np.ndarray
) -> None:
    """Make twins of the first and the last unit, which wake only near one corner, with huge opposite effects."""
    low, high, signs = rows.min(axis=0), rows.max(axis=0), rng.choice([-1, 1], rows.shape[1])
    weights[[0, -1]] = slopes = signs / np.where(low < high, high - low, 1)
    bias[[0, -1]] = rng.uniform(0.5, 2.5) - slopes @ np.where(signs > 0, high, low)
    after[:, 0] = rng.normal(size=len(after)) * 10 ** rng.uniform(5, 18)
    after[:, -1] = -after[:, 0]
