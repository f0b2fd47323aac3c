"""Which variables seem to matter most, judged from the model's scores."""

import numpy as np
from numpy.typing import NDArray

from activexai.oracles.probe import Probe

_MAX_VARIABLES = 512
_MAX_DRAWS = 48
_MAX_ROWS = 2_000
_RIDGE = 1.0


def support(probe: Probe, rng: np.random.Generator) -> NDArray[np.float64] | None:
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
    missing = int(min(min(1.25 * count, _MAX_DRAWS) - len(margins), probe.budget.calls_left / 3))
    if missing > 0:
        evenly = np.quantile(distribution.rates, (np.arange(missing) + 0.5) / missing)
        probe(distribution.draw_at(rng, evenly))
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
