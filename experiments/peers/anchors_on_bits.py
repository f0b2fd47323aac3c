"""Anchors, with its defaults, on formulas over uniform bits. Each is given as its variables and truth table."""

import sys
import time

import joblib
import numpy as np
from anchor.anchor_tabular import AnchorTabularExplainer


class OutOfCalls(Exception):
    pass


def answer(variables, table, row):
    """The anchor is `None` where it was stopped."""
    batches = []

    def predict(rows):
        batches.append(len(rows))
        if sum(batches) > job["max_calls"]:
            raise OutOfCalls
        return table[rows[:, variables].astype(int) @ (1 << np.arange(len(variables)))].astype(int)

    np.random.seed(0)  # noqa: NPY002 (it draws from the global generator)
    names, train = (
        [f"x{bit}" for bit in range(len(row))],
        np.random.default_rng(0).integers(2, size=(5_000, len(row))),
    )
    anchors = AnchorTabularExplainer(["0", "1"], names, train, {bit: ["0", "1"] for bit in range(len(row))})
    started = time.perf_counter()
    try:
        anchor = anchors.explain_instance(row.astype(int), predict, threshold=0.95).features()
    except OutOfCalls:
        anchor = None
    return {"calls": sum(batches), "seconds": time.perf_counter() - started, "anchor": anchor}


job = joblib.load(sys.argv[1])
joblib.dump([answer(*case) for case in job["cases"]], sys.argv[1])
