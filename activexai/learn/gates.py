"""Single parity and at-least-k gates that match a sample exactly."""

import numpy as np

from activexai.learn.sample import Sample
from activexai.logic.formula import Formula, at_least, parity


def single_gate(sample: Sample) -> Formula | None:
    gate = _threshold(sample)
    return _parity(sample) if gate is None else gate


def _parity(sample: Sample) -> Formula | None:
    """The parity of all the features, if that is the label. Each one matters, so no subset can be."""
    agrees = (sample.rows.sum(axis=1) % 2 == 1) == sample.labels
    return parity(sample.features, odd=bool(agrees[0])) if len(np.unique(agrees)) == 1 else None


def _threshold(sample: Sample) -> Formula | None:
    """At least k of all the features, each in the direction that it pushes, if that is the label."""
    rising = sample.rising()
    counts = (sample.rows == rising).sum(axis=1)
    needed = counts[sample.labels].min()
    if needed <= counts[~sample.labels].max():
        return None
    return at_least(int(needed), (sample.literal(column, value) for column, value in enumerate(rising)))
