"""Each library's trees in one form. The label is the class with the highest sum of leaf scores."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray, Floats, IndexArray
from activexai.oracles.base import plain
from activexai.oracles.estimator import Estimator
from activexai.vocab import Vocabulary
from activexai.whitebox.exact import Unreadable
from activexai.whitebox.features import Features, dense, is_plain, read_features
from activexai.whitebox.trees.categories import xgboost_categories

#: LightGBM takes anything this close to zero for zero.
ZERO_BAND = float(np.float32(1e-35))
_SINGLE = ["DecisionTreeClassifier", "ExtraTreeClassifier", "DecisionTreeRegressor", "ExtraTreeRegressor"]


@dataclass
class Tree:
    """Node 0 is the root, and a leaf has `left` −1. A number goes left when it is at most the threshold."""

    left: IndexArray
    right: IndexArray
    feature: IndexArray
    threshold: Floats
    missing_left: BoolArray
    scores: Floats
    #: For a split on categories: the codes listed, and whether those go left.
    categories: dict[int, tuple[list[int], bool]] = field(default_factory=dict)
    #: Splits that take zero for missing.
    zero_missing: frozenset[int] = frozenset()

    def goes_left(self, node: int, values: Floats) -> BoolArray:
        missing = np.isnan(values)
        if node in self.zero_missing:
            missing |= np.abs(values) <= ZERO_BAND
        if node in self.categories:
            codes, left = self.categories[node]
            return np.where(missing, self.missing_left[node], np.isin(np.trunc(values), codes) == left)
        return np.where(missing, self.missing_left[node], values <= self.threshold[node])


@dataclass
class Ensemble:
    trees: list[Tree]
    labels: list[Any]
    features: Features
    #: The last step's input as the numbers that its splits compare.
    compared: Callable[[Any], Floats]
    #: The model's own scores `(m, classes)` for that input, on the scale of the leaf sums.
    own_scores: Callable[[Any], Floats]
    #: The precision in which it adds up the leaves.
    epsilon: float = float(np.finfo(float).eps)
    #: Whether the scores start from a constant, rather than from zero.
    boosted: bool = True
    #: Whether it takes what a sparse matrix leaves out for missing.
    sparse_is_missing: bool = False


def read_ensemble(oracle: Estimator, vocabulary: Vocabulary, steps: list[Any], model: Any) -> Ensemble | None:
    """`None` for a model that is not made of trees."""

    def features(categorical: Any = ()) -> Features:
        return read_features(oracle, vocabulary, steps, categorical)

    for names, library, reader in (
        (_SINGLE, "sklearn", _single_tree),
        (["RandomForestClassifier", "ExtraTreesClassifier"], "sklearn", _forest),
        (["GradientBoostingClassifier"], "sklearn", _gradient_boosting),
        (["HistGradientBoostingClassifier"], "sklearn", _histogram_boosting),
        (["XGBClassifier", "XGBRFClassifier"], "xgboost", _xgboost),
        (["LGBMClassifier"], "lightgbm", _lightgbm),
    ):
        if is_plain(model, names, library):
            if getattr(model, "n_outputs_", 1) != 1:
                raise Unreadable("a model with several outputs cannot be read")
            return reader(model, features)
    return None


def _as_float32(batch: Any) -> Floats:
    return dense(batch).astype(np.float32).astype(float)


def _labels(model: Any) -> list[Any]:
    return [plain(label) for label in model.classes_]


def _for_class(values: Any, column: int, classes: int) -> Floats:
    """Leaf values as scores. Two classes have one margin, which counts for the second."""
    scores = np.zeros((len(values), classes))
    scores[:, 1 if classes == 2 else column] = values
    return scores


def _check_margins(library: str, margins: int, labels: list[Any]) -> None:
    if len(labels) == 2 and margins > 1:
        raise Unreadable(
            f"{library} with several outputs, or a multi-class objective for two, cannot be read"
        )


def _margins(raw: Any) -> Floats:
    raw = np.asarray(raw, float)
    return np.c_[np.zeros(len(raw)), raw] if raw.ndim == 1 else raw


def _sklearn_tree(estimator: Any, scores: Floats) -> Tree:
    tree = estimator.tree_
    missing_left = tree.missing_go_to_left.astype(bool)
    return Tree(tree.children_left, tree.children_right, tree.feature, tree.threshold, missing_left, scores)


def _single_tree(model: Any, features: Callable[[], Features]) -> Ensemble:
    values = model.tree_.value[:, 0]
    outputs = model.classes_[values.argmax(axis=1)] if hasattr(model, "classes_") else values[:, 0]
    labels = getattr(model, "classes_", np.unique(outputs[model.tree_.children_left < 0]))

    def votes(predicted: Any) -> Floats:
        return np.asarray(predicted[:, None] == labels, float)

    trees, names = [_sklearn_tree(model, votes(outputs))], [plain(label) for label in labels]
    return Ensemble(
        trees, names, features(), _as_float32, lambda batch: votes(model.predict(batch)), boosted=False
    )


def _forest(model: Any, features: Callable[[], Features]) -> Ensemble:
    trees = [_sklearn_tree(tree, tree.tree_.value[:, 0]) for tree in model.estimators_]

    def own_scores(batch: Any) -> Floats:
        return np.asarray(model.predict_proba(batch) * len(trees))

    return Ensemble(trees, _labels(model), features(), _as_float32, own_scores, boosted=False)


def _gradient_boosting(model: Any, features: Callable[[], Features]) -> Ensemble:
    if model.init not in (None, "zero"):
        raise Unreadable("gradient boosting that starts from another estimator cannot be read")
    labels = _labels(model)
    trees = [
        _sklearn_tree(tree, _for_class(model.learning_rate * tree.tree_.value[:, 0, 0], column, len(labels)))
        for stage in model.estimators_
        for column, tree in enumerate(stage)
    ]
    return Ensemble(
        trees, labels, features(), _as_float32, lambda batch: _margins(model.decision_function(batch))
    )


def _histogram_boosting(model: Any, features: Callable[..., Features]) -> Ensemble:
    labels, trees = _labels(model), []
    for stage in model._predictors:
        for column, predictor in enumerate(stage):
            nodes = predictor.nodes
            listed = np.unpackbits(predictor.raw_left_cat_bitsets.view(np.uint8), axis=1, bitorder="little")
            trees.append(
                Tree(
                    np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.intp)),
                    nodes["right"].astype(np.intp),
                    nodes["feature_idx"],
                    nodes["num_threshold"],
                    nodes["missing_go_to_left"].astype(bool),
                    _for_class(nodes["value"], column, len(labels)),
                    {
                        node: (np.flatnonzero(listed[nodes["bitset_idx"][node]]).tolist(), True)
                        for node in np.flatnonzero(nodes["is_categorical"]).tolist()
                    },
                )
            )
    # It encodes its categorical features, and moves them to the front.
    categorical = (
        np.zeros(model.n_features_in_, bool) if model.is_categorical_ is None else model.is_categorical_
    )
    read, order = features(np.flatnonzero(categorical)), np.argsort(~categorical, kind="stable")
    return Ensemble(
        trees,
        labels,
        replace(read, owners=read.owners[order]),
        lambda batch: dense(model._preprocess_X(batch, reset=False)),
        lambda batch: _margins(model.decision_function(batch)),
    )


def _xgboost(model: Any, features: Callable[..., Features]) -> Ensemble:
    booster = model.get_booster()
    if (best := booster.attr("best_iteration")) is not None:  # predict stops there
        booster = booster[: int(best) + 1]
    learner = json.loads(booster.save_raw("json"))["learner"]
    kind, objective = learner["gradient_booster"]["name"], learner["objective"]["name"]
    if kind != "gbtree" or objective not in ("binary:logistic", "multi:softprob", "multi:softmax"):
        raise Unreadable(f"XGBoost with the booster {kind} and the objective {objective} cannot be read")
    if not np.isnan(model.missing) or model.multi_strategy == "multi_output_tree":
        raise Unreadable("XGBoost with vector leaves, or with missing= other than NaN, cannot be read")
    labels, trees, stored = _labels(model), [], learner["gradient_booster"]["model"]
    _check_margins("XGBoost", 1 + max(stored["tree_info"], default=0), labels)
    for tree, column in zip(stored["trees"], stored["tree_info"], strict=True):
        conditions = np.array(tree["split_conditions"], np.float32)
        splits = zip(
            tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True
        )
        trees.append(
            Tree(
                np.array(tree["left_children"]),
                np.array(tree["right_children"]),
                np.array(tree["split_indices"]),
                np.nextafter(conditions, np.float32(-np.inf)).astype(float),  # it goes left below the value
                np.array(tree["default_left"], bool),
                _for_class(conditions, column, len(labels)),
                {node: (tree["categories"][start : start + size], False) for node, start, size in splits},
            )
        )

    # Since release 3.1 it recodes a frame's categories to those that it was trained on.
    if None in (names := xgboost_categories(learner)):
        raise Unreadable("XGBoost stores category names that are not ASCII cut short, so they cannot be read")
    trained = dict(enumerate(names))

    def compared(batch: Any) -> Floats:
        if hasattr(batch, "toarray"):  # what a sparse matrix leaves out is missing, not zero
            values = np.full(batch.shape, np.nan)
            stored = batch.tocoo()
            values[stored.row, stored.col] = stored.data
            return _as_float32(values)
        return _as_float32(
            _coded(
                batch, lambda column: trained.get(batch.columns.get_loc(column.name)) or column.cat.categories
            )
        )

    categorical = [place for place, kind in enumerate(booster.feature_types or []) if kind == "c"]
    return Ensemble(
        trees,
        labels,
        features(categorical),
        compared,
        lambda batch: _margins(model.predict(batch, output_margin=True)),
        float(np.finfo(np.float32).eps),
        sparse_is_missing=True,
    )


def _lightgbm(model: Any, features: Callable[..., Features]) -> Ensemble:
    dump = model.booster_.dump_model()
    objective = dump.get("objective", "custom").split()[0]
    if objective not in ("binary", "multiclass"):
        raise Unreadable(f"LightGBM with the objective {objective} cannot be read")
    if dump["average_output"] or str(model.get_params().get("pred_early_stop")).lower() in ("true", "+"):
        raise Unreadable("LightGBM with averaged trees, or with pred_early_stop, cannot be read")
    labels, each = _labels(model), dump["num_tree_per_iteration"]
    _check_margins("LightGBM", each, labels)
    trees = [
        _lightgbm_tree(tree["tree_structure"], tree["tree_index"] % each, len(labels))
        for tree in dump["tree_info"]
    ]

    def compared(batch: Any) -> Floats:
        trained = iter(dump["pandas_categorical"] or [])
        coded = _coded(batch, lambda _: next(trained))
        # Whole numbers in an array go through float32; a DataFrame takes the smallest float that holds its columns.
        if hasattr(coded, "iloc"):
            wide = np.result_type(np.float32, *(getattr(kind, "numpy_dtype", kind) for kind in coded.dtypes))
        else:
            wide = coded.dtype
        values = dense(coded) if wide in (np.float64, object) else _as_float32(coded)
        return np.where(np.abs(values) <= ZERO_BAND, 0, values)

    categorical = {int(tree.feature[node]) for tree in trees for node in tree.categories}
    return Ensemble(
        trees,
        labels,
        features(categorical),
        compared,
        lambda batch: _margins(model.predict(batch, raw_score=True)),
    )


def _lightgbm_tree(root: dict[str, Any], column: int, classes: int) -> Tree:
    nodes, rows, categories, zero_missing = [root], [], {}, set()
    for place, node in enumerate(nodes):
        if "leaf_coeff" in node:
            raise Unreadable("LightGBM with linear leaves cannot be read")
        if "leaf_value" in node:
            rows.append((-1, -1, 0, 0.0, False, node["leaf_value"]))
            continue
        threshold, missing_left = node["threshold"], node["default_left"]
        if node["decision_type"] == "==":
            categories[place] = ([int(code) for code in str(threshold).split("||")], True)
            threshold, missing_left = 0.0, False
        elif node["missing_type"] == "None":  # no missing value in training, so one counts as zero
            missing_left = threshold >= 0
        elif node["missing_type"] == "Zero":
            zero_missing.add(place)
        rows.append((len(nodes), len(nodes) + 1, node["split_feature"], threshold, missing_left, 0.0))
        nodes += [node["left_child"], node["right_child"]]
    left, right, feature, thresholds, missing, values = map(np.array, zip(*rows, strict=True))
    scores = _for_class(values, column, classes)
    return Tree(left, right, feature, thresholds, missing, scores, categories, frozenset(zero_missing))


def _coded(batch: Any, categories: Callable[[Any], Any]) -> Any:
    """A DataFrame with each category column as codes, in which missing and unknown values are NaN."""
    if not hasattr(batch, "iloc"):
        return batch
    batch = batch.copy()
    for name in batch.select_dtypes("category"):
        codes = batch[name].cat.set_categories(categories(batch[name])).cat.codes
        batch[name] = codes.astype(np.float32).where(codes >= 0)
    return batch
