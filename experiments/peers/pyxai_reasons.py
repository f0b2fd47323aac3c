"""PyXAI, with its defaults, on rows of numbers. Importing the model and setting the row are not timed."""

import contextlib
import io
import re
import sys
import time

import joblib
import pandas as pd

path = sys.argv.pop()  # PyXAI reads the command line as it is imported
from pyxai import Explaining, Learning  # noqa: E402

job = joblib.load(path)
table = pd.DataFrame(job["train"], columns=[f"x{column}" for column in range(job["train"].shape[1])])
with contextlib.redirect_stdout(io.StringIO()):
    _, model = Learning.ModelIO.import_models(job["model"], table.assign(label=job["labels"]))
    explainer = Explaining.initialize(model, features_type={"numerical": Learning.DEFAULT})


def answer(row):
    """`None` where it gives none. A condition is (column, whether the value is above, threshold)."""
    explainer.set_instance(row)
    started = time.perf_counter()
    try:
        reason = getattr(explainer, job["method"])(time_limit=job["time_limit"])
    except (NotImplementedError, TypeError):  # the second for XGBoost with more than two classes
        return None
    seconds = time.perf_counter() - started
    if not reason:
        return None
    texts = explainer.to_features(reason, eliminate_redundant_features=False)
    parts = [re.fullmatch(r"x(\d+) ([<>])=? (\S+)", text).groups() for text in texts]
    return {
        "seconds": seconds,
        "conditions": [(int(c), side == ">", float(limit)) for c, side, limit in parts],
    }


joblib.dump([answer(row) for row in job["rows"]], path)
