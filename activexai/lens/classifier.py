"""Both networks as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from activexai.lens.extraction import DEFAULT_SIZE, class_rule, sample_why
from activexai.lens.networks import ConceptNetwork, EntropyNetwork, PsiNetwork
from activexai.lens.training import Trainer
from activexai.logic.formula import BoolArray, Floats, Formula, Wording
from activexai.oracles.base import plain
from activexai.oracles.targets import find_label
from activexai.results import Rule, Why
from activexai.vocab.base import distinct_names
from activexai.vocab.box import shortest_between
from activexai.vocab.conditions import value_text

_PENALTIES = {"entropy": 0.004, "psi": 0.001}


class LogicExplainedClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of concepts whose `explain(label)` is a formula in their names.

    A column from 0 to 1 is a concept that is true above 0.5. Any other is true above its median. `kind` is
    "entropy" or "psi", and the other options are the network's and its training's.
    """

    def __init__(
        self,
        kind: str = "entropy",
        *,
        hidden: Sequence[int] | None = None,
        fan_in: int = 6,
        temperature: float = 1.0,
        penalty: float | None = None,
        steps: int = 300,
        learning_rate: float = 0.05,
        starts: int = 3,
        names: Sequence[str] | None = None,
        random_state: Any = None,
    ) -> None:
        self.kind, self.hidden, self.fan_in, self.temperature = kind, hidden, fan_in, temperature
        self.penalty, self.steps, self.learning_rate, self.starts = penalty, steps, learning_rate, starts
        self.names, self.random_state = names, random_state

    def fit(self, X: Any, y: Any) -> LogicExplainedClassifier:
        if self.kind not in _PENALTIES:
            raise ValueError(f"kind must be 'entropy' or 'psi', not {self.kind!r}")
        if min(self.steps, self.starts, self.fan_in) < 1:
            raise ValueError("steps, starts and fan_in must be 1 or more")
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._choose_thresholds(X)
        self._rows = self._scaled(X)
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.manual_seed(check_random_state(self.random_state).randint(2**31))
            network = Trainer(self._rows.astype(np.float32), codes, len(self.classes_)).best_of(
                self._untrained,
                starts=self.starts,
                steps=self.steps,
                rate=self.learning_rate,
                penalty=_PENALTIES[self.kind] if self.penalty is None else self.penalty,
                fan_in=self.fan_in,
            )
        self.network_ = network.double().eval()  # in which a row's scores hardly depend on its batch
        return self

    def predict_proba(self, X: Any) -> Floats:
        rows = torch.tensor(self._scaled(self._checked(X)))
        with torch.no_grad():
            return np.asarray(self.network_(rows).softmax(dim=1).numpy())

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def concepts(self, X: Any) -> BoolArray:
        """The bits that its formulas take."""
        return np.asarray(self._scaled(self._checked(X)) > 0.5)

    def explain(self, label: Any, *, max_size: int = DEFAULT_SIZE) -> Formula:
        """An "or" of "and"s for when it predicts this class."""
        return self.rule(label, max_size=max_size).formula

    def rule(self, label: Any, *, max_size: int = DEFAULT_SIZE) -> Rule:
        """That formula, with the evidence that it is faithful to the network."""
        check_is_fitted(self)
        label = find_label(label, labels := self._labels)
        return class_rule(
            self.network_, self._rows, label, names=self._wordings, labels=labels, max_size=max_size
        )

    def explain_sample(self, x: Any) -> Formula:
        """Concepts that are enough for one sample's class."""
        return self.why(x).formula

    def why(self, x: Any) -> Why:
        """That formula, with its evidence."""
        if isinstance(x, Mapping) or hasattr(x, "to_frame"):
            x = pd.DataFrame([dict(x.items())])
            x = x[list(self.feature_names_in_)] if hasattr(self, "feature_names_in_") else x.to_numpy()
        x = x if hasattr(x, "iloc") else np.reshape(x, (1, -1))
        if len(rows := self._scaled(self._checked(x))) != 1:
            raise ValueError(f"why takes one sample, not {len(rows)}")
        return sample_why(self.network_, self._rows, rows[0], names=self._wordings, labels=self._labels)

    @property
    def _labels(self) -> list[Any]:
        return list(map(plain, self.classes_))

    def _untrained(self) -> ConceptNetwork:
        sizes: dict[str, Any] = {} if self.hidden is None else {"hidden": tuple(self.hidden)}
        if self.kind == "psi":
            return PsiNetwork(self.n_features_in_, len(self.classes_), **sizes)
        return EntropyNetwork(self.n_features_in_, len(self.classes_), temperature=self.temperature, **sizes)

    def _checked(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))

    def _scaled(self, X: Floats) -> Floats:
        return np.asarray(0.5 + (X - self.thresholds_) / self._widths)

    def _choose_thresholds(self, X: Floats) -> None:
        given = getattr(self, "feature_names_in_", None) if self.names is None else self.names
        names = distinct_names(given, X.shape[1], "x")
        self.thresholds_, self._widths = np.full(X.shape[1], 0.5), np.ones(X.shape[1])
        self._wordings = list(map(Wording, names))
        for column in np.flatnonzero(((X < 0) | (X > 1)).any(axis=0) & (X[0] != X).any(axis=0)).tolist():
            values = np.unique(X[:, column])
            place = min(int(values.searchsorted(np.median(X[:, column]), "right")), len(values) - 1)
            # Two values become 0 and 1, so that formulas over them can be proved.
            cut = (
                values.mean()
                if len(values) == 2
                else shortest_between(values[place - 1], values[place], X.dtype)
            )
            self.thresholds_[column], shown = cut, value_text(float(cut))
            self._widths[column] = np.ptp(values) if len(values) == 2 else 2 * X[:, column].std()
            clauses = f"{names[column]} ≤ {shown}", f"{names[column]} > {shown}"
            self._wordings[column] = Wording(clauses[1], clauses=clauses)
