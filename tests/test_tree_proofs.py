"""Ensembles on tables whose every row can be listed."""

import itertools

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from activexai import Explainer, load
from activexai.vocab import Bits, Table
from activexai.whitebox.cnf.trees import rounded
from tests.helpers import all_rows, random_formula
from tests.twins import check_proofs

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

VALUES = {
    "age": pd.array([-2, -1, 0, 1, 2, 3], "int64"),
    "rooms": pd.array([0, 1, 2, None], "Int64"),
    "town": pd.Categorical(["None", "Ash", "Elm", "Oak", None]),
    "floor": pd.array([1, 2, 3], "int64"),
    "code": pd.array([10, 40, 70], "int64"),
}
SPACE = np.array(list(itertools.product(*(range(len(values)) for values in VALUES.values()))))
EVERY = pd.DataFrame(
    {name: values[codes] for (name, values), codes in zip(VALUES.items(), SPACE.T, strict=True)}
)
EVERY = EVERY.astype({"age": "int64", "floor": "int64", "code": "int64"})


def encoded(model, encoder=OneHotEncoder, scaler=StandardScaler, **options):
    numbers = make_pipeline(SimpleImputer(strategy="median"), scaler())
    steps = (encoder(**options), ["town", "code"]), (numbers, ["rooms", "age"])
    return make_pipeline(make_column_transformer(*steps, remainder="passthrough", sparse_threshold=0), model)


ORDINAL = {"encoder": OrdinalEncoder, "encoded_missing_value": -1}
MODELS = {
    "tree": lambda seed: encoded(DecisionTreeClassifier(max_depth=5, random_state=seed)),
    "forest of pure leaves": lambda seed: encoded(RandomForestClassifier(4, random_state=seed), **ORDINAL),
    "forest": lambda seed: encoded(RandomForestClassifier(8, max_depth=6, random_state=seed), drop="first"),
    "extra trees": lambda seed: encoded(
        ExtraTreesClassifier(6, max_depth=5, random_state=seed), scaler=MinMaxScaler
    ),
    "boosting": lambda seed: encoded(
        GradientBoostingClassifier(n_estimators=8, learning_rate=0.5, random_state=seed)
    ),
    "histogram": lambda seed: HistGradientBoostingClassifier(
        max_iter=8, learning_rate=0.5, min_samples_leaf=3
    ),
    "xgboost": lambda seed: XGBClassifier(
        n_estimators=8, max_depth=3, enable_categorical=True, max_cat_to_onehot=1, n_jobs=1
    ),
    "xgboost encoded": lambda seed: encoded(XGBClassifier(n_estimators=8, max_depth=3, n_jobs=1)),
    "lightgbm": lambda seed: LGBMClassifier(
        n_estimators=8,
        learning_rate=0.5,
        min_child_samples=3,
        min_data_per_group=1,
        zero_as_missing=seed % 3 == 2,
        verbose=-1,
        n_jobs=1,
    ),
    "logistic": lambda seed: encoded(LogisticRegression()),
    "linear svm": lambda seed: encoded(LinearSVC(), **ORDINAL),
    "relu mlp": lambda seed: encoded(MLPClassifier((6, 4), solver="lbfgs", max_iter=30, random_state=seed)),
    "tanh mlp": lambda seed: encoded(
        MLPClassifier((5,), "tanh", solver="lbfgs", max_iter=20, random_state=seed)
    ),
}


def fitted(kind, seed):
    """Two classes for even seeds and three for odd. Models without an encoder see every whole `code`."""
    rng, classes = np.random.default_rng(seed), 2 + seed % 2
    model = MODELS[kind](seed)
    every = EVERY if hasattr(model, "steps") else EVERY.assign(code=EVERY.code // 30)
    scores = sum(
        rng.normal(size=(len(values), classes))[codes]
        for values, codes in zip(VALUES.values(), SPACE.T, strict=True)
    )
    rows = rng.choice(len(every), 150, replace=False)
    return (
        model.fit(every.iloc[rows], (scores + rng.normal(size=scores.shape)).argmax(axis=1)[rows]),
        every,
        int(rows[0]),
    )


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("seed", range(4))
def test_against_every_row(kind, seed):
    model, every, row = fitted(kind, seed)
    labels = model.predict(every)
    why = check_proofs(
        Explainer(model, Table(every, row), white_box=True), SPACE, labels, SPACE[row], model.predict
    )
    covered = why.applies(every)
    assert covered[row]
    assert (labels[covered] == why.label).all()
    for condition in why.conditions:  # one step wider, and some row would get another label
        others = np.all(
            [other(every) for other in why.conditions if other is not condition] or [[True] * len(every)],
            axis=0,
        )
        column, excluded = every[condition.name], ~condition(every)
        if condition.categories is None:
            steps = [
                column == end + step
                for end, step in ((condition.low, -1), (condition.high, 1))
                if end is not None
            ]
            steps += [column.isna()]
        else:
            steps = [
                column.isna(),
                *(column == value for value in column.dropna().unique() if condition.categories),
            ]
        for step in (np.asarray(step.fillna(False), bool) & excluded for step in steps):
            assert not step.any() or (labels[others & step] != why.label).any(), why


@pytest.mark.parametrize(
    "kind", [name for name in MODELS if "mlp" not in name and "l" not in name[:1]] + ["lightgbm"]
)
def test_the_cnf_gives_the_label_of_the_rounded_scores(kind):
    model, every, row = fitted(kind, 1)
    explainer = Explainer(model, Table(every, row))
    leaves, points = explainer._inquiry.white_box.form, explainer.vocabulary.distribution.rows[::23]
    for bits in (3, 14):
        cnf, whole = explainer.cnf(bits=bits), rounded(leaves, bits)
        assert list(cnf.labels(points)) == [
            whole.sums(leaves.cells.holding(point)).argmax() for point in points
        ]
    assert cnf.agreement[0] >= 0.97 * cnf.agreement[1]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "make", [RandomForestClassifier, HistGradientBoostingClassifier, XGBClassifier, LGBMClassifier]
)
def test_interval_ends_are_exact_through_a_scaler(make, dtype):
    rng = np.random.default_rng(0)
    data = (1000 + rng.normal(size=(300, 1)) / 7).astype(dtype)
    labels = np.abs(data[:, 0] - 1000) < 0.1
    data[::9] = np.nan
    model = make_pipeline(StandardScaler(), make(verbose=-1) if make is LGBMClassifier else make()).fit(
        data, labels
    )
    explainer = Explainer(model, Table(data, [1000]), white_box=True)
    cells = explainer._inquiry.white_box.form.cells
    low, high = (model.predict_proba(ends[:-1, None].astype(dtype)) for ends in (cells.low, cells.high))
    assert (low == high).all()
    assert (np.nextafter(cells.high[:-2].astype(dtype), np.inf) == cells.low[1:-1]).all()
    why = explainer.why()
    [condition] = why.conditions
    assert (
        model.predict(np.linspace(condition.low, condition.high, 999, dtype=dtype)[:, None]) == why.label
    ).all()


@pytest.mark.parametrize("seed", range(6))
def test_formulas_are_validated_against_a_forest(seed):
    rng, rows = np.random.default_rng(seed), all_rows(9)
    planted = random_formula(rng, 9, 2) ^ random_formula(rng, 9, 2)
    forest = RandomForestClassifier(6, max_depth=4, random_state=seed).fit(rows[::3], planted(rows[::3]))
    explainer, truth = Explainer(forest, Bits(9), white_box=True), forest.predict(rows)
    rule = explainer.rule()
    assert rule.evidence.kind == "proved"
    assert (rule.formula(rows) == truth).all()
    for formula in (planted, rule.formula & planted, rule.formula | planted):
        assert explainer.validate(formula).holds == (formula(rows) == truth).all()
        assert explainer.validate(formula, implies=True).holds == truth[formula(rows)].all()


def test_out_of_budget_a_why_is_still_sound():
    model, every, row = fitted("forest", 1)
    why = Explainer(model, Table(every, row), max_seconds=1e-9).why()
    assert why.evidence.kind == "partial"
    assert "not known to be minimal" in why.evidence.reason
    assert (model.predict(every)[why.applies(every)] == why.label).all()


@pytest.mark.parametrize(
    ("model", "name"), [(SVC(), "SVC"), (make_pipeline(PCA(), LogisticRegression()), "PCA")]
)
def test_what_cannot_be_read_is_named_or_tested(model, name):
    data = np.random.default_rng(0).normal(size=(400, 4))
    model.fit(data, data[:, 2] > 0)
    with pytest.raises(ValueError, match=name):
        Explainer(model, Table(data, 0), white_box=True)
    explainer = Explainer(model, Table(data, [0, 0, 2, 0]))
    why, why_not = explainer.why(), explainer.why_not(locked=["x0"])
    assert (why.evidence.kind, why.features, why_not.features) == ("tested", ("x2",), ("x2",))
    assert name in str(why)


def test_table_results_save_and_load(tmp_path):
    model, every, row = fitted("histogram", 1)
    explainer = Explainer(model, Table(every, every.iloc[row]))
    why, why_not = explainer.why(), explainer.why_not()
    for result in (why, why_not):
        result.save(tmp_path / f"{type(result).__name__}.json")
        result.save(tmp_path / "picture.png")
    assert load(tmp_path / "Why.json").conditions == why.conditions
    pd.testing.assert_frame_equal(load(tmp_path / "Why.json").witnesses, why.witnesses)
    pd.testing.assert_frame_equal(load(tmp_path / "WhyNot.json").input, why_not.input)
    assert (why_not.input.dtypes == every.dtypes).all()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (9999, "no row 9999"),
        ([1, 2], "2 values"),
        ({"age": 1}, "no column 'rooms'"),
        ([0.5, 1, "Ash", 1, 10], "whole"),
    ],
)
def test_bad_rows(row, message):
    with pytest.raises(ValueError, match=message):
        Table(EVERY, row)


def test_a_why_does_not_apply_outside_its_scope():
    data = np.random.default_rng(0).random((200, 3))
    model = LogisticRegression().fit(data, data[:, 0] + 0.1 * data[:, 1] > 0.5)
    why = Explainer(model, Table(data, [0.9, 0.5, 0.5])).why()
    assert why.applies(
        np.array([[0.9, 0.1, 0.5], [0.9, -99, 0.5], [0.9, np.nan, 0.5], [7, 0.5, 0.5]])
    ).tolist() == [True, False, False, False]


def test_xgboost_on_a_frame_that_lacks_a_trained_category():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"n": rng.integers(4, size=300), "g": pd.Categorical(rng.choice(list("xyz"), 300))})
    model = XGBClassifier(n_estimators=5, enable_categorical=True).fit(data, (data.g == "z") & (data.n > 1))
    part = data[data.g != "y"].astype({"g": str}).astype({"g": "category"})
    why_not = Explainer(model, Table(part, {"n": 3, "g": "x"}), white_box=True).why_not()
    assert why_not.sentence == "The label is 1 if g is z."


@pytest.mark.parametrize("scale", [1e11, 1e-9])
def test_an_mlp_with_a_huge_or_tiny_column(scale, monkeypatch):
    monkeypatch.setattr(
        "activexai.whitebox.networks.prover._BOXES_OF_FEW", 0
    )  # straight to the integer program
    rng = np.random.default_rng(0)
    unit, scales = rng.random((300, 4)), np.array([scale, 1, 1, 1])
    model = make_pipeline(StandardScaler(), MLPClassifier((12,), solver="lbfgs", random_state=0))
    model.fit(unit * scales, np.sin(5 * unit[:, 0]) + unit[:, 1] - unit[:, 2] > 0.3)
    for row in range(12):
        why = Explainer(model, Table(unit * scales, row), white_box=True).why(widen=False)
        others = unit[rng.integers(300, size=(5000, 4)), range(4)]
        others[:, why.variables] = unit[row, list(why.variables)]
        assert why.evidence.kind == "proved"
        assert (model.predict(others * scales) == why.label).all()


def test_a_proof_out_of_reach_gives_way_to_a_test():
    data, labels = load_breast_cancer(return_X_y=True)
    model = make_pipeline(StandardScaler(), MLPClassifier(random_state=0)).fit(data, labels)
    why = Explainer(model, Table(data, 0)).why()
    assert why.evidence.kind == "tested"
    assert "too long" in str(why)
