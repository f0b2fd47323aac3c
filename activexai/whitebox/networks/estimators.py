"""scikit-learn's linear models and perceptrons, as graphs."""

from typing import Any

import numpy as np

from activexai.logic.formula import Floats
from activexai.oracles.base import plain
from activexai.oracles.estimator import Estimator
from activexai.vocab import Vocabulary
from activexai.vocab.distribution import Point
from activexai.whitebox.exact import Unreadable
from activexai.whitebox.features import dense, is_plain, read_features
from activexai.whitebox.networks.graph import Graph
from activexai.whitebox.networks.inputs import Inputs
from activexai.whitebox.networks.network import Network, checked_network
from activexai.whitebox.networks.rounding import Precision

_LINEAR = [
    *("LinearDiscriminantAnalysis", "LinearSVC", "LogisticRegression", "LogisticRegressionCV"),
    *("PassiveAggressiveClassifier", "Perceptron", "RidgeClassifier", "RidgeClassifierCV", "SGDClassifier"),
]
_ACTIVATIONS = {"relu": "relu", "tanh": "tanh", "logistic": "sigmoid"}
# One minus a chance near 1 has lost its digits, so logits further behind than this are not compared.
_SOFTMAX_DEPTH = 5


def read_estimator(oracle: Estimator, vocabulary: Vocabulary, steps: list[Any], model: Any) -> Network | None:
    """`None` for any other model."""
    if is_plain(model, _LINEAR):
        layers = [
            (
                np.atleast_2d(model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_),
                model.intercept_,
            )
        ]
    elif is_plain(model, ["MLPClassifier"]):
        layers = [(weights.T, bias) for weights, bias in zip(model.coefs_, model.intercepts_, strict=True)]
    else:
        return None
    if getattr(getattr(model, "_label_binarizer", None), "y_type_", "").startswith("multilabel"):
        raise Unreadable("a model with several outputs cannot be read")
    features = read_features(oracle, vocabulary, steps)
    inputs = Inputs(features.vocabulary, lambda points: dense(features.transform(points)))
    graph, values = Graph(len(inputs.variable)), inputs.symbols()
    for place, (weights, bias) in enumerate(layers):
        if place and model.activation != "identity":
            values = graph.activate(_ACTIVATIONS[model.activation], values)
        values = graph.add(
            graph.linear(weights.astype(float), values, [len(weights)]), np.asarray(bias, float)
        )
    graph.finish(graph.join([np.zeros(1), values], 0) if values.shape == (1,) else values)

    def own_scores(points: Point) -> Floats:
        batch = features.transform(points)
        if hasattr(model, "decision_function"):
            scores = model.decision_function(batch)
            return np.c_[np.zeros(len(points)), scores] if scores.ndim == 1 else scores
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(model.predict_proba(batch).astype(float)))

    kinds = [np.result_type(weights, np.float32) for weights, _ in layers]
    if steps:  # a scaler computes in its column's own precision
        kinds += map(features.vocabulary.kind, range(len(features.vocabulary)))
    return checked_network(
        graph,
        inputs,
        [plain(label) for label in model.classes_],
        own_scores,
        Precision.coarsest([np.finfo(kind) for kind in set(kinds) if kind.kind == "f"]),
        softmax_depth=None if hasattr(model, "decision_function") else _SOFTMAX_DEPTH,
    )
