"""Fitted models from scikit-learn, XGBoost and LightGBM, with their settings drawn at random."""

from typing import Any

import numpy as np
from lightgbm import LGBMClassifier, early_stopping
from sklearn import ensemble, linear_model, preprocessing, tree
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier, XGBRFClassifier

from experiments.soundness.columns import Column, Data, columns
from experiments.soundness.truth import Case
from experiments.soundness.weights import extreme, pick

Generator = np.random.Generator
_RATES = (0.3, 0.3, 1, 1, 1e-4, 1e-8, 30)


class Setting:
    """Data for one model. A `large` one has dozens of trees, or more than one hidden layer."""

    def __init__(self, rng: Generator, *, missing: bool = True, frames: float = 0, gentle: float = 0) -> None:
        self.rng, self.large, self.seed = rng, rng.random() < 0.15, int(rng.integers(2**31))
        frame = rng.random() < frames
        self.bits = int(rng.integers(9, 14) if self.large else rng.integers(3, 8))
        self.bits *= not frame and rng.random() < 0.25
        made = [Column(np.arange(2), np.arange(2), "int64")] * self.bits or columns(
            rng,
            frame=frame,
            missing=missing,
            categories=frame,
            large=self.large,
            gentle=rng.random() < gentle,
        )
        self.data = Data(made, frame)
        self.examples = self.data.examples(rng, 120 if self.large else pick(rng, 12, 24, 60))
        self.trees = int(rng.integers(16, 49) if self.large else rng.integers(1, 7))

    def case(self, model: Any) -> Case:
        if self.bits:
            return Case.of_bits(model, self.bits, lambda rows: model.predict(rows.astype(int)), self.rng)
        return self.data.case(model, model.predict, self.rng)

    def fitted(self, model: Any, **options: Any) -> Case:
        return self.case(model.fit(*self.examples, **options))


def single_tree(rng: Generator) -> Case:
    setting = Setting(rng)
    kind = pick(rng, tree.DecisionTreeClassifier, tree.ExtraTreeClassifier)
    weights = pick(rng, None, "balanced", {0: 1e-9}, {1: 1e9})
    return setting.fitted(
        kind(max_depth=pick(rng, 2, 4, None), class_weight=weights, random_state=setting.seed)
    )


def forest(rng: Generator) -> Case:
    setting = Setting(rng)
    return setting.fitted(_forest(setting))


def _forest(setting: Setting) -> Any:
    rng = setting.rng
    return pick(rng, ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier)(
        setting.trees,
        max_depth=pick(rng, 1, 3, 5, None),
        class_weight=pick(rng, None, None, "balanced", {0: 1e-9}),
        random_state=setting.seed,
    )


def boosting(rng: Generator) -> Case:
    histogram = rng.random() < 0.5
    setting = Setting(rng, missing=histogram, frames=0.15 * histogram)
    shared = {"learning_rate": pick(rng, *_RATES), "max_depth": pick(rng, 1, 3), "random_state": setting.seed}
    stages = 1 + setting.trees // 2
    if histogram:
        options = {"min_samples_leaf": 1, "class_weight": pick(rng, None, "balanced")}
        return setting.fitted(ensemble.HistGradientBoostingClassifier(max_iter=stages, **shared, **options))
    loss = pick(rng, "log_loss", "exponential" if setting.examples[1].max() == 1 else "log_loss")
    options = {"init": pick(rng, None, "zero"), "subsample": pick(rng, 1.0, 0.7), "loss": loss}
    return setting.fitted(ensemble.GradientBoostingClassifier(n_estimators=stages, **shared, **options))


def xgboost(rng: Generator) -> Case:
    setting = Setting(rng, frames=0.15)
    options = {
        "n_estimators": setting.trees,
        "max_depth": pick(rng, 1, 3, 4),
        "learning_rate": pick(rng, *_RATES),
        "base_score": pick(rng, None, 0.5, 0.2),
        "min_child_weight": 0,
        "gamma": pick(rng, 0, 0, 0.5),
        "tree_method": pick(rng, "hist", "approx", "hist" if setting.data.frame else "exact"),
        "max_cat_to_onehot": pick(rng, 1, 8),
        "enable_categorical": setting.data.frame,
        "random_state": setting.seed,
        "n_jobs": 1,
    }
    if setting.examples[1].max() > 1:
        options["objective"] = pick(rng, "multi:softprob", "multi:softmax")
    if rng.random() < 0.15:
        return setting.fitted(XGBRFClassifier(**options | {"tree_method": "hist"}))
    if rng.random() < 0.2:
        rows, labels = setting.examples
        held_out = [(rows[::2], np.where(rng.random(len(labels)) < 0.3, 0, labels)[::2])]
        model = XGBClassifier(early_stopping_rounds=2, **options)
        return setting.fitted(model, eval_set=held_out, verbose=False)
    return setting.fitted(XGBClassifier(num_parallel_tree=pick(rng, 1, 1, 2), **options))


def lightgbm(rng: Generator) -> Case:
    setting = Setting(rng, frames=0.15)
    model = LGBMClassifier(
        boosting_type=pick(rng, "gbdt", "gbdt", "dart"),
        n_estimators=setting.trees,
        num_leaves=pick(rng, 2, 6, 10),
        learning_rate=pick(rng, *_RATES),
        class_weight=pick(rng, None, "balanced"),
        min_child_samples=1,
        min_data_in_bin=1,
        min_data_per_group=1,
        cat_smooth=1,
        max_cat_to_onehot=pick(rng, 1, 8),
        sigmoid=pick(rng, 1, 1, 1e-3, 50),
        random_state=setting.seed,
        verbose=-1,
        n_jobs=1,
        **pick(rng, {}, {}, {"zero_as_missing": True}, {"use_missing": False}),
    )
    if rng.random() < 0.2:
        rows, labels = setting.examples
        stop = [early_stopping(2, verbose=False)]
        return setting.fitted(model, eval_set=[(rows, np.roll(labels, 1))], callbacks=stop)
    return setting.fitted(model)


def linear(rng: Generator) -> Case:
    setting = Setting(rng, missing=False, gentle=0.6)
    model = pick(
        rng,
        linear_model.LogisticRegression(max_iter=2),
        linear_model.RidgeClassifier(),
        linear_model.SGDClassifier(max_iter=2, random_state=0),
        linear_model.Perceptron(max_iter=2),
        LinearSVC(max_iter=2, dual=True, random_state=0),
        LinearDiscriminantAnalysis(solver="lsqr"),
    )
    # Fitting gives it the right shape and precision, and the weights are then our own.
    rows, labels = setting.examples
    model.fit(rng.normal(size=rows.shape).astype(np.result_type(rows, np.float32)), labels)
    [(weights, bias)] = extreme(rng, rows, [len(np.atleast_2d(model.coef_))])
    model.coef_[...], model.intercept_[...] = weights.reshape(model.coef_.shape), bias
    return setting.case(model)


def perceptron(rng: Generator) -> Case:
    setting = Setting(rng, missing=False, gentle=0.7)
    hidden = rng.integers(2, 9, size=1 + setting.large * rng.integers(1, 3)).tolist()
    model = MLPClassifier(hidden, pick(rng, "relu", "relu", "tanh", "logistic", "identity"), max_iter=1)
    model.set_params(random_state=0).fit(*setting.examples)
    layers = extreme(rng, setting.examples[0], [*hidden, model.n_outputs_], model.activation)
    for weights, bias, layer in zip(model.coefs_, model.intercepts_, layers, strict=True):
        weights[...], bias[...] = layer[0].T, layer[1]
    return setting.case(model)


def pipeline(rng: Generator) -> Case:
    setting = Setting(rng, frames=0.35, gentle=0.3)
    scalers = "StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"
    imputer = SimpleImputer(strategy=pick(rng, "mean", "median", "most_frequent", "constant"))
    steps = make_pipeline(imputer, getattr(preprocessing, pick(rng, *scalers))())
    if setting.data.frame:
        encoder = pick(
            rng,
            preprocessing.OneHotEncoder(handle_unknown="ignore", drop=pick(rng, None, "first")),
            preprocessing.OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=2),
            preprocessing.OrdinalEncoder(
                handle_unknown="use_encoded_value", unknown_value=-2, encoded_missing_value=-1
            ),
        )
        coded = list(setting.examples[0].select_dtypes("category"))
        steps = make_column_transformer((encoder, coded), remainder=steps)
    last = pick(
        rng,
        _forest(setting),
        XGBClassifier(n_estimators=setting.trees, max_depth=3, min_child_weight=0, n_jobs=1),
        linear_model.LogisticRegression(C=100, max_iter=10),
        MLPClassifier((5,), solver="lbfgs", max_iter=10, random_state=setting.seed),
    )
    return setting.fitted(make_pipeline(steps, last))
