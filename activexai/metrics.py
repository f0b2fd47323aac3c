"""How good a formula is, whichever part of the project made it. `rows` are what its `applies` takes, or bits."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import mean
from typing import Any

import numpy as np

from activexai.logic.formula import AtLeast, Formula, Literal
from activexai.results import Rule, Why

Explanation = Formula | Rule | Why


def accuracy(explanation: Explanation, rows: Any, truth: Any) -> float:
    """The share of the rows on which it is true exactly when `truth`, a Boolean for each row, is."""
    if _over_bits(explanation) and not np.isin(rows, (0, 1)).all():
        raise ValueError("this formula takes rows of bits; a classifier's concepts(X) gives them")
    values = explanation(rows) if isinstance(explanation, Formula) else explanation.applies(rows)
    if np.shape(truth) != values.shape or not np.isin(truth, (0, 1)).all():
        raise ValueError(
            f"expected True or False for each of the {len(values):,} rows, as in labels == 'yes'"
        )
    return float((values == np.asarray(truth, bool)).mean())


def fidelity(explanation: Explanation, rows: Any, predicted: Any) -> float:
    """The same, against whether the model predicts the class."""
    return accuracy(explanation, rows, predicted)


def complexity(explanation: Explanation) -> int:
    """Its literals as an "or" of "and"s with nothing to spare."""
    formula = _formula(explanation)
    return min(formula.dnf().size, formula.size) if _is_dnf(formula) else formula.dnf().size


def consistency(explanations: Iterable[Explanation]) -> float:
    """Over the concepts that any of them has, the mean share of them that have it. It is 1 if all have the same."""
    names = [_names(explanation) for explanation in explanations]
    if not names:
        raise ValueError("consistency needs at least one formula")
    counts = Counter(name for own in names for name in own)
    return mean(counts.values()) / len(names) if counts else 1.0


@dataclass(frozen=True)
class Assessment:
    """Means over held-out folds, and each fold's explanation."""

    model_accuracy: float
    accuracy: float
    fidelity: float
    complexity: float
    consistency: float
    explanations: tuple[Explanation, ...]


def across_folds(
    estimator: Any,
    X: Any,
    y: Any,
    label: Any,
    *,
    explain: Callable[[Any, Any], Explanation] | None = None,
    folds: int = 5,
    seed: int = 0,
) -> Assessment:
    """Fit a copy on each split, explain `label`, and measure that on the rest.

    `explain` takes the fitted copy and its training rows. By default it is the estimator's own `explain`.
    """
    from sklearn.base import clone
    from sklearn.model_selection import StratifiedKFold

    y, X = np.asarray(y), X if hasattr(X, "iloc") else np.asarray(X)
    if label not in y.tolist():
        raise ValueError(f"no row has the label {label!r}")
    explanations, figures = [], []
    for train, test in StratifiedKFold(folds, shuffle=True, random_state=seed).split(X, y):
        seen, unseen = X.take(train, axis=0), X.take(test, axis=0)
        model = clone(estimator).fit(seen, y[train])
        explanations.append(found := model.explain(label) if explain is None else explain(model, seen))
        rows, predicted = (
            model.concepts(unseen) if _over_bits(found) and hasattr(model, "concepts") else unseen,
            model.predict(unseen),
        )
        agreements = (accuracy(found, rows, labels == label) for labels in (y[test], predicted))
        figures.append([(predicted == y[test]).mean(), *agreements, complexity(found)])
    own, right, faithful, size = np.mean(figures, axis=0).tolist()
    return Assessment(own, right, faithful, size, consistency(explanations), tuple(explanations))


def _over_bits(explanation: Explanation) -> bool:
    return not (getattr(explanation, "conditions", ()) or getattr(explanation, "within", ())) and bool(
        _formula(explanation).size
    )


def _formula(explanation: Explanation) -> Formula:
    return explanation if isinstance(explanation, Formula) else explanation.formula


def _is_dnf(formula: Formula) -> bool:
    def flat(part: Formula) -> bool:
        return isinstance(part, Literal) or (
            isinstance(part, AtLeast) and part.is_and and all(isinstance(one, Literal) for one in part.parts)
        )

    return flat(formula) or (isinstance(formula, AtLeast) and formula.is_or and all(map(flat, formula.parts)))


def _names(explanation: Explanation) -> set[Any]:
    """A table's result goes by its columns, whose thresholds differ a little from fold to fold."""
    return set(explanation.variables if isinstance(explanation, Formula) else explanation.features)
