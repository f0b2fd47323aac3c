"""From a vocabulary's variables to the features that an estimator's last step gets.

Only steps that treat each column alone, and keep the order of numbers, are accepted. Their arithmetic is
never copied: values go through the real `transform`, so its rounding is the model's own.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from activexai.logic.formula import Floats, IndexArray
from activexai.oracles.estimator import Estimator
from activexai.vocab import Table, Vocabulary
from activexai.vocab.distribution import Point
from activexai.whitebox.exact import Unreadable

_ONE_TO_ONE = (
    "StandardScaler",
    "MinMaxScaler",
    "MaxAbsScaler",
    "RobustScaler",
    "SimpleImputer",
    "OrdinalEncoder",
)
_METHODS = {"predict", "predict_proba", "decision_function", "transform"}
NO_VARIABLE = -1


@dataclass(frozen=True)
class Features:
    vocabulary: Vocabulary
    #: For each feature, the one variable that it depends on, or `NO_VARIABLE`.
    owners: IndexArray
    #: Points to what the last step gets: an array, a sparse matrix or a DataFrame.
    transform: Callable[[Point], Any]


def is_plain(step: Any, names: Iterable[str], library: str = "sklearn") -> bool:
    """Whether the step is exactly one of these classes. A subclass may compute something else."""
    kind = type(step)
    if kind.__name__ not in names or kind.__module__.partition(".")[0] != library:
        return False
    if replaced := sorted(_METHODS & vars(step).keys()):
        raise Unreadable(f"a {kind.__name__} whose {replaced[0]} was replaced cannot be read")
    return True


def last_step(model: Any) -> tuple[list[Any], Any]:
    """A pipeline's transformers, and its estimator."""
    if not is_plain(model, ["Pipeline"]):
        return [], model
    before, last = last_step(model.steps[-1][1])
    return [step for _, step in model.steps[:-1] if step not in (None, "passthrough")] + before, last


def read_features(
    oracle: Estimator, vocabulary: Vocabulary, steps: list[Any], categorical: Iterable[int] = ()
) -> Features:
    """`categorical` lists the features that the last step takes as categories."""
    encoded: set[int] = set()
    owners = _input_owners(vocabulary)
    for step in steps:
        owners = _through(step, owners, encoded)
    encoded.update(owners[list(categorical)].tolist())
    if isinstance(vocabulary, Table):
        vocabulary = vocabulary.with_categories(encoded)
    elif encoded and not vocabulary.distribution.binary:
        raise Unreadable(f"the model has categories, but {type(vocabulary).__name__} has none")

    def transform(points: Point) -> Any:
        batch = oracle.table(vocabulary.inputs(points))
        for step in steps:
            batch = step.transform(batch)
        return batch

    return Features(vocabulary, owners, transform)


def dense(batch: Any) -> Floats:
    if hasattr(batch, "toarray"):
        return np.asarray(batch.toarray(), float)
    return np.asarray(batch.to_numpy(float, na_value=np.nan) if hasattr(batch, "iloc") else batch, float)


def _input_owners(vocabulary: Vocabulary) -> IndexArray:
    centre = vocabulary.distribution.centre
    if not vocabulary.distribution.binary:
        return vocabulary.owners.copy() if isinstance(vocabulary, Table) else np.arange(len(centre))
    # Each element follows one bit, so flipping the variables by the digits of their numbers spells out which.
    numbers = 1 + np.arange(len(centre))
    digits = (numbers >> np.arange(len(centre).bit_length())[:, None]) & 1
    base, *flipped = (
        np.ravel(vocabulary.single(centre ^ row)) for row in [np.zeros_like(centre), *digits.astype(bool)]
    )
    owners: IndexArray = sum((row != base).astype(np.intp) << digit for digit, row in enumerate(flipped)) - 1  # type: ignore[assignment]
    return owners


def _through(step: Any, owners: IndexArray, encoded: set[int]) -> IndexArray:
    if step in (None, "passthrough") or (is_plain(step, ["FunctionTransformer"]) and step.func is None):
        return owners
    if is_plain(step, ["Pipeline"]):
        for _, inner in step.steps:
            owners = _through(inner, owners, encoded)
        return owners
    if is_plain(step, ["ColumnTransformer"]) and not step.transformer_weights:
        columns = step._transformer_to_input_indices
        parts = [
            _through(inner, owners[columns[name]], encoded)
            for name, inner, _ in step.transformers_
            if inner != "drop" and len(columns[name])
        ]
        return np.concatenate(parts)
    if is_plain(step, ["OneHotEncoder", "OrdinalEncoder"]):
        encoded.update(owners.tolist())
    if is_plain(step, ["OneHotEncoder"]):
        return owners.repeat(step._n_features_outs)
    if is_plain(step, _ONE_TO_ONE) and _keeps_columns_and_order(step, len(owners)):
        return owners
    raise Unreadable(f"the pipeline step {type(step).__name__} cannot be read")


def _keeps_columns_and_order(step: Any, width: int) -> bool:
    marker = getattr(step, "missing_values", np.nan)  # an imputer that replaces a number breaks the order
    plain = not getattr(step, "add_indicator", False) and not getattr(step, "clip", False)
    return (
        plain
        and not (isinstance(marker, Real) and marker == marker)
        and len(step.get_feature_names_out()) == width
    )
