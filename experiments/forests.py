"""Proved whys for 100-tree forests, faithful to `predict`."""

import time
from statistics import median
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from activexai import Explainer, Why
from activexai.vocab import Table
from experiments.common import print_table

# CPU seconds of RFxpl with averaged probabilities, on the same forests and rows but on another machine.
# It is not on PyPI, so it is not run here.
FAITHFUL_PEER = {("breast_cancer", 4): 3.2, ("wine", 4): 0.54, ("digits", 4): 19}
SEARCHED = 20_000


def refuted(forest: Any, data: np.ndarray, row: np.ndarray, why: Why) -> bool:
    """Whether random rows that meet the why, half of their values at the ends of a range, get another label."""
    rng, low, high = np.random.default_rng(0), data.min(axis=0), data.max(axis=0)
    for condition in why.conditions:
        low[condition.column] = low[condition.column] if condition.low is None else condition.low
        high[condition.column] = high[condition.column] if condition.high is None else condition.high
    rows = low + (high - low) * rng.uniform(-0.5, 1.5, (SEARCHED, len(row))).clip(0, 1)
    return bool((forest.predict(rows.clip(low, high)) != why.label).any())


def forest_row(name: str, depth: int) -> list[object]:
    data, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    train, test, train_labels, _ = train_test_split(data, labels, test_size=0.3, random_state=0)
    forest = RandomForestClassifier(100, max_depth=depth, random_state=0).fit(train, train_labels)
    Explainer(forest, Table(data, test[-1]), max_seconds=30).why(widen=False)  # compile or load the search
    reading, plain, widened, why_nots, wrong = [], [], [], [], 0
    for row in test[: 3 if name == "digits" else 10]:
        started = time.perf_counter()
        explainer = Explainer(forest, Table(data, row), white_box=True, progress=False)
        reading.append(time.perf_counter() - started)
        plain.append(explainer.why(widen=False))
        why_nots.append(explainer.why_not())
        widened.append(Explainer(forest, Table(data, row), white_box=True, progress=False).why())
        wrong += widened[-1].evidence.kind != "proved" or refuted(forest, data, row, widened[-1])
    seconds, peer = median(why.seconds for why in plain), FAITHFUL_PEER.get((name, depth))
    return [
        f"{name}, depth {depth}",
        f"{median(len(why.variables) for why in plain):g}",
        f"{seconds:.3f}",
        f"{peer} ({peer / seconds:.0f}×)" if peer else "",
        f"{median(why.seconds for why in widened):.2f}",
        f"{median(why_not.seconds for why_not in why_nots):.2f}",
        f"{sum(why_not.smallest for why_not in why_nots)} of {len(why_nots)}",
        f"{median(reading):.2f}",
        wrong,
    ]


def main() -> None:
    header = [
        "forest",
        "size",
        "why, s",
        "RFxpl, s",
        "with intervals, s",
        "why not, s",
        "known smallest",
        "reading, s",
        "unproved or refuted",
    ]
    print_table(
        header, (forest_row(name, depth) for name in ("wine", "breast_cancer", "digits") for depth in (4, 8))
    )


if __name__ == "__main__":
    main()
