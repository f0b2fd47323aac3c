"""Fitted scikit-learn estimators and pipelines."""

import copy
import sys
from contextlib import suppress
from pickle import PicklingError
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from activexai.oracles.base import Answer, Oracle, checked, plain
from activexai.vocab import Bits, Vocabulary

_LIBRARIES = {
    "joblib",
    "lightgbm",
    "numpy",
    "pandas",
    "scipy",
    "sklearn",
    "xgboost",
    "_loss",
    *sys.stdlib_module_names,
} - {"__main__"}


class Estimator(Oracle):
    """The label is always that of `predict`. Probabilities, which can disagree with it, only guide the search."""

    def __init__(self, model: Any) -> None:
        self.model = model
        classes = getattr(model, "classes_", None)
        self.labels = None if classes is None else [plain(label) for label in classes]
        #: Whether to ask for probabilities too. A prover has no use for them.
        self.scored = hasattr(model, "predict_proba")
        #: Where the model is known to stay as it is: the last reading of it, for the next explainer to use.
        self.readings: list[Any] | None = None
        columns = list(getattr(model, "feature_names_in_", ()))
        #: The names that it was fitted with. LightGBM makes some up where there were none.
        self.columns = None if columns[:1] in ([], ["Column_0"]) else list(map(str, columns))

    def __call__(self, batch: NDArray[Any]) -> Any:
        return self.model.predict(self.table(batch))

    def fingerprint(self) -> str | None:
        from joblib.hashing import NumpyHasher

        class Hasher(NumpyHasher):
            def save(self, part: Any) -> None:
                if (
                    isinstance(part, FunctionType | type)
                    and part.__module__.partition(".")[0] not in _LIBRARIES
                ):
                    raise PicklingError  # a pickle has only the name of the user's code
                # The search tree of a neighbours model counts its queries, which changes its pickle.
                super().save(part.get_arrays() if type(part).__name__ in ("KDTree", "BallTree") else part)

        # Anything else with a `predict` may be a client of a model that lives elsewhere.
        with suppress(PicklingError, TypeError):
            return str(Hasher("sha1").hash(self.model)) if hasattr(self.model, "get_params") else None
        return None

    def settings(self) -> tuple[Any, ...]:
        return *super().settings(), self.scored

    def prepare(self, vocabulary: Vocabulary) -> Vocabulary:
        if not isinstance(vocabulary, Bits):
            return vocabulary
        width = getattr(self.model, "n_features_in_", len(vocabulary))
        if width != len(vocabulary):
            raise ValueError(f"the model takes {width} features, but the vocabulary has {len(vocabulary)}")
        columns, names = self.columns or [], vocabulary.names or []
        if columns != names and sorted(columns) == sorted(names):
            raise ValueError(f"the names are in another order than the model's columns, {columns}")
        return vocabulary

    def answers(self, batch: NDArray[Any], *, labelled: bool) -> list[Answer]:
        if not (labelled and self.scored):
            return super().answers(batch, labelled=labelled)
        if self._predicts_likeliest:
            scores = checked(self.model.predict_proba(self.table(batch)), len(batch))
            answers = self.read(self.model.classes_[scores.argmax(axis=1)], labelled=True)
        else:
            answers = super().answers(batch.copy(), labelled=labelled)  # a step with copy=False changes it
            scores = checked(self.model.predict_proba(self.table(batch)), len(batch))
        return [Answer(answer.output, answer.label, row) for answer, row in zip(answers, scores, strict=True)]

    @property
    def _predicts_likeliest(self) -> bool:
        """A forest's `predict` only picks from `predict_proba`, so asking for both would run it twice."""
        last = self.model
        while type(last).__module__ == "sklearn.pipeline" and "predict" not in vars(last):
            last = last.steps[-1][1]
        own = getattr(last.predict, "__self__", None) is last  # a wrapper may pass on only `predict`
        name = getattr(last.predict, "__qualname__", "")
        return own and name == "ForestClassifier.predict" and last.n_outputs_ == 1

    def remembering(self) -> "Estimator":
        """A copy for many explainers, between which the model does not change."""
        other = copy.copy(self)
        other.readings = []
        return other

    def table(self, batch: Any) -> Any:
        """The batch as the estimator takes it."""
        if hasattr(batch, "iloc"):
            # scikit-learn warns about names at every call if it was fitted without them.
            unnamed = self.columns is None and type(self.model).__module__.startswith("sklearn")
            numbers = unnamed and all(kind.kind in "biuf" for kind in batch.dtypes)
            if not numbers:
                return batch
            # It would keep a frame of float32 so, and a scaler's rounding shows at the thresholds.
            kind = np.result_type(*(getattr(kind, "numpy_dtype", kind) for kind in batch.dtypes))
            return batch.to_numpy(kind if kind.kind == "f" else float, na_value=np.nan)
        if isinstance(batch, list):
            return batch
        rows = batch.reshape(len(batch), -1)
        rows = rows.astype(np.int64) if rows.dtype == bool else rows  # several transformers refuse Booleans
        if self.columns is None:
            return rows
        import pandas as pd

        return pd.DataFrame(rows, columns=self.columns)
