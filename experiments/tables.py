"""Whys for tables from labels alone, beside Anchors."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from activexai import Explainer, Why
from activexai.vocab import Table
from experiments.common import options, print_table
from experiments.peers import run_peer
from experiments.tabular import coded

FRESH_SAMPLES = 2_000
HEADER = [
    "data",
    "method",
    "calls",
    "seconds",
    "Anchors / ours: calls, time",
    "columns",
    "tested",
    "fresh precision: mean, worst",
    "held-out rows: coverage, precision",
]


def fresh_precision(forest: Any, train: np.ndarray, row: np.ndarray, why: Why, *, realistic: bool) -> float:
    """On draws made here, from the distribution that the why names."""
    rng = np.random.default_rng(1)
    rows = train[why.applies(train)] if realistic else train
    rows = rows[rng.integers(len(rows), size=FRESH_SAMPLES)]
    for condition in why.conditions:
        pool, outside = np.vstack([train, row]), ~condition(rows)
        rows[outside, condition.column] = rng.choice(pool[condition(pool), condition.column], outside.sum())
    return float((forest.predict(rows) == why.label).mean())


def ours(forest: Any, table: Table, test: np.ndarray, row: np.ndarray, *, realistic: bool) -> dict[str, Any]:
    explainer = Explainer(forest.predict, table.at(row), progress=False)
    why = explainer.why(realistic=realistic)
    return {
        "calls": why.calls,
        "seconds": why.seconds,
        "size": len(why.conditions),
        "tested": why.evidence.kind == "tested",
        "fresh": fresh_precision(forest, table.data, row, why, realistic=realistic),
        "applies": np.all([np.ones(len(test), bool), *(meets(test) for meets in why.conditions)], axis=0),
    }


def data_rows(name: str, folder: Path, split: int) -> Iterator[list[object]]:
    if name == "adult":
        data, labels, categories, _ = coded(folder, name)
    else:
        (data, labels), categories = getattr(datasets, f"load_{name}")(return_X_y=True), {}
    train, test, train_labels, _ = train_test_split(data, labels, test_size=0.3, random_state=split)
    forest = RandomForestClassifier(100, max_depth=8, random_state=0).fit(train, train_labels)
    rows, table = test[: 3 if name == "digits" else 10], Table(train, categorical=categories)
    job = {"model": forest, "train": train, "held_out": test, "rows": rows, "categories": categories}
    ours(forest, table, test, test[-1], realistic=False)  # imports
    methods = {
        "Anchors": run_peer("tables", "anchors", **job),
        "why": [ours(forest, table, test, row, realistic=False) for row in rows],
        "realistic why": [ours(forest, table, test, row, realistic=True) for row in rows],
    }
    predicted, costs = forest.predict(test), ("calls", "seconds")
    theirs = [median(answer[cost] for answer in methods["Anchors"]) for cost in costs]
    for method, answers in methods.items():
        calls, seconds = (median(answer[cost] for answer in answers) for cost in costs)
        fresh = [answer["fresh"] for answer in answers if answer.get("tested", True)]
        others = [np.delete(answer["applies"], place) for place, answer in enumerate(answers)]
        agreeing = np.concatenate(
            [np.delete(predicted == predicted[place], place)[met] for place, met in enumerate(others)]
        )
        yield [
            name,
            method,
            f"{calls:,.0f}",
            f"{seconds:.2f}",
            "" if method == "Anchors" else f"{theirs[0] / calls:.0f}×, {theirs[1] / seconds:.1f}×",
            f"{median(answer['size'] for answer in answers):g}",
            "" if method == "Anchors" else f"{len(fresh)} of {len(answers)}",
            f"{mean(fresh):.1%}, {min(fresh):.1%}" if fresh else "",
            f"{np.mean(others):.1%}, {agreeing.mean():.1%}" if len(agreeing) else "none",
        ]


def main() -> None:
    chosen = options(__doc__, seeds=1, data=True)
    names = ("wine", "breast_cancer", "digits", "adult")
    for split in range(chosen.seeds):
        print_table(HEADER, (row for name in names for row in data_rows(name, chosen.data, split)))


if __name__ == "__main__":
    main()
