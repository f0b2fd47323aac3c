"""The categories that XGBoost keeps with a model, since its release 3.1."""

import itertools
from typing import Any


def xgboost_categories(learner: dict[str, Any]) -> list[list[Any] | None]:
    """For each feature, from the model's JSON. Names that are not ASCII are stored cut short, and give `None`."""
    stored = learner["gradient_booster"].get("model", {}).get("cats", {}).get("enc", [])
    return [_names(one) if "offsets" in one else list(one["values"]) for one in stored]


def _names(stored: dict[str, Any]) -> list[Any] | None:
    if not all(0 <= byte < 128 for byte in stored["values"]):
        return None
    return [
        bytes(stored["values"][start:end]).decode() for start, end in itertools.pairwise(stored["offsets"])
    ]
