"""Anchors, with its defaults, on some rows of a table."""

import operator
import sys
import time

import joblib
import numpy as np
from anchor.anchor_tabular import AnchorTabularExplainer

FRESH_SAMPLES = 2_000
COMPARE = {"eq": operator.eq, "leq": operator.le, "geq": operator.gt}


class Anchors(AnchorTabularExplainer):
    def add_names_to_exp(self, row, explanation, mapping):
        self.chosen = list(explanation["feature"])  # the sampler's numbers, which are about to be replaced
        super().add_names_to_exp(row, explanation, mapping)


job = joblib.load(sys.argv[1])
model, train, held_out = job["model"], job["train"], job["held_out"]
names = [f"x{column}" for column in range(train.shape[1])]
anchors = Anchors(list(map(str, model.classes_)), names, train, dict(job["categories"]))
binned, batches, answers = anchors.disc.discretize(held_out), [], []


def predict(rows):
    batches.append(len(rows))
    return model.predict(rows)


for row in job["rows"]:
    np.random.seed(0)  # noqa: NPY002 (it draws from the global generator)
    batches.clear()
    started = time.perf_counter()
    anchor = anchors.explain_instance(row, predict, threshold=0.95)
    seconds = time.perf_counter() - started
    sample, predicates = anchors.get_sample_fn(row, model.predict)
    applies = np.ones(len(held_out), bool)
    for column, relation, value in (predicates[place] for place in anchors.chosen):
        applies &= COMPARE[relation](binned[:, column], value)
    answers.append(
        {
            "calls": sum(batches),
            "seconds": seconds,
            "size": len(set(anchor.features())),
            "fresh": float(sample(anchors.chosen, FRESH_SAMPLES)[2].mean()),
            "applies": applies,
        }
    )
joblib.dump(answers, sys.argv[1])
