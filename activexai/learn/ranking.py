"""Which variables seem to matter most, judged from the model's scores."""

import numpy as np

from activexai.logic.formula import Floats
from activexai.oracles.probe import Probe

_MAX_VARIABLES = 512
_MAX_DRAWS = 48
_MAX_ROWS = 2_000
_RIDGE = 1.0


def support(probe: Probe, rng: np.random.Generator) -> Floats | None:
    """For each variable, how much keeping it as in the instance raises the probe's margin.

    It is a ridge fit to all calls so far, topped up with draws. `None` where the model has no scores,
    or where so few draws would say nothing.
    """
    distribution = probe.distribution
    count = int(distribution.free.sum())
    probe.answer(distribution.centre)
    margins = probe.margins()
    if margins is None or distribution.sparse or count > _MAX_VARIABLES:
        return None
    missing = int(min(min(count, _MAX_DRAWS) - len(margins), probe.budget.calls_left / 3))
    if missing > 0:
        _draw_near_boundary(probe, rng, missing)
        margins = probe.margins()
        assert margins is not None
    kept = (probe.caller.recall()[-_MAX_ROWS:] == distribution.centre).astype(float)
    margins = margins[-_MAX_ROWS:]
    # Margins level off as more is kept. A curve in the share kept takes that up, and leaves the
    # weights to tell the variables apart.
    share = kept.mean(axis=1, keepdims=True)
    features = np.hstack([kept - share, 100 * np.hstack([share**0, share, np.sqrt(share)])])
    weights = np.linalg.solve(
        features.T @ features + _RIDGE * np.eye(features.shape[1]), features.T @ margins
    )
    return weights[:-3]


def _draw_near_boundary(probe: Probe, rng: np.random.Generator, count: int) -> None:
    """Scores level off far from the boundary, so hide more while the outcome stays, and less when it goes."""
    distribution = probe.distribution
    if not distribution.spread:
        probe(distribution.draw(rng, count))
        return
    rate, as_instance = 0.5, probe.holds(distribution.centre)
    for _ in range(count):
        stays = probe.holds(distribution.draw_at(rng, np.array([rate]))[0]) == as_instance
        rate = min(0.85, max(0.15, rate + (0.1 if stays else -0.1)))
