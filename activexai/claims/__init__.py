"""What someone claims explains a decision: a list of features, or another tool's explanation."""

from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from activexai.claims.claim import Claim
from activexai.claims.tools import from_anchors, from_lime, from_shap
from activexai.claims.weights import from_map
from activexai.results import Why
from activexai.vocab import Vocabulary

__all__ = ["Claim", "read_claim"]


def read_claim(given: Any, vocabulary: Vocabulary) -> Claim:
    """Other tools' objects are known by their fields, so none of those packages is imported."""
    if isinstance(given, Why):
        return _from_why(given, vocabulary)
    if isinstance(given, Mapping) and "anchor" in given.get("data", given):  # Alibi's, through its to_json()
        given = SimpleNamespace(**given.get("data", given))
    if hasattr(given, "local_exp"):
        return from_lime(given, vocabulary)
    if hasattr(given, "base_values"):
        return from_shap(given, vocabulary)
    if hasattr(given, "exp_map") or hasattr(given, "anchor"):
        return from_anchors(given, vocabulary)
    if hasattr(given, "detach"):
        given = given.detach().cpu().double().numpy()
    if hasattr(given, "iloc") and given.ndim == 2:
        if len(given) != 1:
            raise ValueError(f"give the attributions of one row, not {len(given):,}")
        given = given.iloc[0]
    if isinstance(given, Mapping) or (
        hasattr(given, "iloc") and all(isinstance(key, str) for key in given.index)
    ):
        weights = dict(given.items())
        return from_map(np.array(list(weights.values()), float), vocabulary, list(weights))
    if not isinstance(given, np.ndarray):
        given = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
        given = (
            np.array(given, float) if any(isinstance(item, float | np.floating) for item in given) else given
        )
    if isinstance(given, np.ndarray) and given.dtype.kind == "f":
        return from_map(given, vocabulary)
    if isinstance(given, np.ndarray) and given.dtype == bool and given.shape == (len(vocabulary),):
        given = np.flatnonzero(given)
    items = list(given)
    if not all(
        isinstance(item, str | tuple | int | np.integer) and not isinstance(item, bool) for item in items
    ):
        raise TypeError(
            "a claim is a list of names or indices, a Why, an array of attributions, "
            "or an explanation from LIME, SHAP, Anchors or Alibi"
        )
    return Claim(tuple(dict.fromkeys(map(int, vocabulary.indices(items)))))


def _from_why(why: Why, vocabulary: Vocabulary) -> Claim:
    variables = vocabulary.indices(why.variables)
    if tuple(vocabulary.wording(variable).name for variable in why.variables) != why.features:
        raise ValueError("this why is in another vocabulary")
    claim, centre = Claim(variables), vocabulary.distribution.centre
    if vocabulary.distribution.binary and not why.formula(centre[None])[0]:
        raise ValueError(f"this why is about another instance: here it is not so that {why.formula}")
    if not why.conditions:
        return claim
    return replace(claim, conditions=dict(zip(sorted(variables), why.conditions, strict=True)))
