"""A sheet's columns as a fitted estimator takes them."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from activexai.cli.cells import as_categories, typed
from activexai.cli.sheets import named
from activexai.oracles.estimator import Estimator


def as_model_takes(sheet: Any, oracle: Estimator, categorical: Collection[str]) -> Any:
    model = getattr(oracle.model, "best_estimator_", oracle.model)
    own = [named(sheet, name) for name in oracle.columns] if oracle.columns else _in_order(sheet, model)
    names = oracle.columns or own
    sheet, coded = (
        sheet[own].set_axis(names, axis=1),
        {names[own.index(one)] for one in categorical if one in own},
    )
    library = type(model).__module__.partition(".")[0]
    if library == "lightgbm":
        known = _of_lightgbm(getattr(model, "booster_", model), typed(sheet, names))
    elif library == "xgboost":
        known = _of_xgboost(model.get_booster(), names)
    else:
        known = {name: values for name, values in _encoded(model) if name in sheet}
    data = typed(sheet, {*coded, *known})
    for name, values in known.items():
        data[name] = as_categories(sheet[name], data[name], values)
    if library in ("lightgbm", "xgboost"):  # they take categories only in that dtype
        return data.astype(dict.fromkeys([*_texts(data), *known], "category"))
    return data


def _in_order(sheet: Any, model: Any) -> list[str]:
    """For a model that has no names."""
    columns = list(sheet.columns)
    if all(re.fullmatch(r"[-+\d.,e ]+", name) for name in columns) and "".join(columns[:2]) != "01":
        raise ValueError("the file's first row holds numbers; it must name the columns")
    if (width := getattr(model, "n_features_in_", len(columns))) != len(columns):
        advice = "; name the others, such as the label's, with --drop" * (width < len(columns))
        raise ValueError(f"the model takes {width} columns, but the file has {len(columns)}{advice}")
    return columns


def _encoded(step: Any) -> Iterator[tuple[str, Any]]:
    """The columns that a pipeline's encoders get by name, with the categories of each."""
    if hasattr(step, "categories_"):
        yield from zip(getattr(step, "feature_names_in_", ()), step.categories_, strict=False)
    steps = [inner for _, inner in getattr(step, "steps", ())]
    if len(steps) > 1 and hasattr(steps[0], "statistics_") and hasattr(steps[0], "feature_names_in_"):
        # An imputer hands the columns on without their names, and without their missing values.
        pairs = zip(steps[0].get_feature_names_out(), getattr(steps[1], "categories_", ()), strict=False)
        yield from ((name, [*categories, np.nan]) for name, categories in pairs)
    for inner in steps[:1] or [inner for _, inner, _ in getattr(step, "transformers_", ())]:
        yield from _encoded(inner)


def _of_lightgbm(booster: Any, data: Any) -> dict[str, Any]:
    """It keeps the categories of each such column in order, but not which columns those were."""
    lists = booster.pandas_categorical or []
    declared = [data.columns[place] for place in booster.params.get("categorical_column", ())]
    names = next((names for names in (_texts(data), declared) if len(names) == len(lists)), [])
    return {name: [*categories, np.nan] for name, categories in zip(names, lists, strict=False)}


def _of_xgboost(booster: Any, names: list[str]) -> dict[str, Any]:
    """It may take a category that it does not know for the next one in the alphabet."""
    from activexai.whitebox.trees.categories import xgboost_categories

    coded = [place for place, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    learner = json.loads(booster.save_raw("json"))["learner"] if coded else None
    stored = dict(enumerate(xgboost_categories(learner))) if learner else {}
    return {names[place]: [*own, np.nan] if (own := stored.get(place)) else [] for place in coded}


def _texts(data: Any) -> list[str]:
    return [name for name, kind in data.dtypes.items() if kind.kind not in "biuf"]
