import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from activexai import Explainer, Formula, load, metrics
from activexai.learn.disjunction import short_disjunction
from activexai.lens import (
    ConceptPipeline,
    EntropyNetwork,
    LogicExplainedClassifier,
    PsiNetwork,
    class_rule,
    sample_why,
    surrogate,
)
from activexai.vocab import Table
from tests.helpers import all_rows, random_formula

KINDS = ["entropy", "psi"]
XOR = np.array([0, 1, 1, 0])
RNG = np.random.default_rng(0)
ANIMALS = pd.DataFrame(RNG.random((300, 6)) < 0.5, columns=["wings", "fur", "fins", "eggs", "tail", "big"])
GROUPS = np.select([ANIMALS.wings & ANIMALS.eggs, ANIMALS.fur], ["bird", "mammal"], "other")


@parametrize_with_checks([LogicExplainedClassifier(kind, steps=40, starts=1) for kind in KINDS])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dummies", ["none", "constant", "random"])
def test_xor_is_exact_and_proved(kind, dummies):
    rows = {
        "none": all_rows(2),
        "constant": np.c_[all_rows(2), np.ones((4, 100))],
        "random": np.random.default_rng(1).random((1000, 102)) < 0.5,
    }[dummies]
    state = torch.get_rng_state()
    classifier = LogicExplainedClassifier(kind, random_state=0).fit(rows, rows[:, 0] != rows[:, 1])
    assert torch.equal(state, torch.get_rng_state())
    rule = classifier.rule(True)
    assert (rule.variables, rule.formula.size, rule.evidence.kind) == ((0, 1), 4, "proved")
    fresh = np.random.default_rng(2).random((200, rows.shape[1])) < 0.5
    assert (rule.formula(fresh) == classifier.predict(fresh)).all()
    assert (rule.formula(fresh) == (fresh[:, 0] != fresh[:, 1])).all()


@pytest.mark.parametrize("kind", KINDS)
def test_one_hot_concepts(kind):
    digits, names = np.arange(50) % 10, [f"digit {digit}" for digit in range(10)]
    classifier = LogicExplainedClassifier(kind, names=names, random_state=0).fit(
        np.eye(10)[digits], digits % 2
    )
    rule, why = classifier.rule(1), classifier.why(np.eye(10)[3])
    assert (str(rule.formula), rule.evidence.kind) == (" or ".join(names[1::2]), "proved")
    assert (why.sentence, why.evidence.kind) == ("The label is 1 because digit 3.", "proved")


@pytest.mark.parametrize("kind", KINDS)
def test_formulas_are_in_the_concepts_names(kind, tmp_path):
    classifier = LogicExplainedClassifier(kind, random_state=0).fit(ANIMALS, GROUPS)
    assert str(classifier.explain("BIRD")) == "wings and eggs"
    every = pd.DataFrame(all_rows(6), columns=ANIMALS.columns)
    for row in range(3):
        why = classifier.why(ANIMALS.iloc[row])
        assert why.evidence.kind == "proved"
        assert set(classifier.predict(every[why.applies(every)])) == {GROUPS[row]}
        assert GROUPS[row] not in classifier.predict(pd.DataFrame(why.witnesses, columns=ANIMALS.columns))
    classifier.rule("other").save(tmp_path / "rule.json")
    assert metrics.accuracy(load(tmp_path / "rule.json"), ANIMALS, GROUPS == "other") == 1
    with pytest.raises(ValueError, match="unknown label"):
        classifier.explain("fish")


def test_scores_and_other_numbers_are_tested_and_not_proved():
    data = pd.DataFrame(
        {"age": RNG.integers(20, 60, 400), "smokes": RNG.beta(0.1, 0.1, 400), "noise": RNG.random(400)}
    )
    ill = (data.age > data.age.median()) & (data.smokes > 0.5)
    classifier = LogicExplainedClassifier(random_state=0).fit(data, ill)
    rule, why = classifier.rule(True), classifier.why(data[ill].nlargest(1, "age"))
    assert str(rule.formula) == str(why.formula) == f"age > {int(data.age.median())} and smokes"
    assert "proved" not in (rule.evidence.kind, why.evidence.kind)
    assert metrics.fidelity(rule, classifier.concepts(data), classifier.predict(data)) > 0.95


@pytest.mark.parametrize("make", [EntropyNetwork, PsiNetwork])
def test_the_networks_train_in_a_loop_of_ones_own(make):
    torch.manual_seed(0)
    network, rows = make(3, 2), torch.tensor(np.c_[all_rows(2), np.zeros(4)]).float()
    optimiser = torch.optim.Adam(network.parameters(), 0.05)
    for step in range(200):
        optimiser.zero_grad()
        (
            torch.nn.functional.cross_entropy(network(rows), torch.tensor(XOR)) + 1e-3 * network.regulariser()
        ).backward()
        optimiser.step()
        if step == 100 and make is PsiNetwork:
            network.prune(6)
    assert class_rule(network, rows, 1).formula(rows).tolist() == XOR.tolist()
    assert sample_why(network, rows, rows[1]).variables == (0, 1)
    assert network.training
    if make is PsiNetwork:
        assert all((layer.kept_weights() != 0).sum(dim=1).max() <= 6 for layer in network.layers)


@pytest.mark.parametrize("width", [6, 20])
@pytest.mark.parametrize("stray", [0, 1])
def test_a_formula_that_fits_only_the_rows_is_not_proved(width, stray):
    network = torch.nn.Sequential(torch.nn.Linear(width, 2), torch.nn.ReLU(), torch.nn.Linear(2, 2))
    weights = [
        [[1, *[0] * (width - 1)], [0, *[1] * (width - 1)]],
        [0, 2 - width],
        [[0, 0], [1, stray]],
        [0.5, 0],
    ]
    for parameter, values in zip(network.parameters(), weights, strict=True):
        parameter.data = torch.tensor(values).float()
    rows = np.random.default_rng(0).random((200, width)) < 0.5
    rule = class_rule(network, rows[~rows[:, 1:].all(axis=1)], 1)
    assert (rule.variables, rule.evidence.kind) == ((0,), "tested" if stray else "proved")


@pytest.mark.parametrize("seed", range(20))
def test_short_disjunctions_match_their_rows(seed):
    rows, formula = all_rows(5), random_formula(np.random.default_rng(seed), 5)
    assert (short_disjunction(rows, formula(rows), 100)(rows) == formula(rows)).all()
    assert short_disjunction(rows, formula(rows), 3).size <= 3


def test_metrics():
    a, b, c = map(Formula.variable, range(3))
    assert [metrics.complexity(one) for one in (a ^ b, a & (b | c), a & b | a & ~b)] == [4, 4, 1]
    assert metrics.consistency([a & b, a & c, a]) == pytest.approx((1 + 1 / 3 + 1 / 3) / 3)
    assert metrics.accuracy(a, all_rows(2), XOR) == 0.5
    with pytest.raises(ValueError, match="True or False"):
        metrics.accuracy(a, all_rows(2), ["x"] * 4)


def test_any_formula_across_folds():
    def rule(model, rows):
        return Explainer(model, Table(rows), target="bird").rule()

    for found in (
        metrics.across_folds(LogicExplainedClassifier(random_state=0), ANIMALS, GROUPS, "bird", folds=2),
        metrics.across_folds(DecisionTreeClassifier(), ANIMALS, GROUPS, "bird", explain=rule, folds=2),
    ):
        assert (found.accuracy, found.fidelity, found.complexity, found.consistency) == (1, 1, 2, 1)


@pytest.mark.parametrize("shape", [(12, 12), (12, 12, 3), (5, 8, 8)])
def test_from_pictures_to_concepts_to_a_class(shape):
    rng = np.random.default_rng(0)
    concepts = pd.DataFrame(rng.random((160, 2)) < 0.5, columns=["first is lit", "last is lit"])
    pictures = rng.integers(60, size=(160, *shape), dtype=np.uint8)
    pictures[concepts.iloc[:, 0], :2] += 150
    pictures[concepts.iloc[:, 1], -2:] += 150
    labels = np.where(concepts.all(axis=1), "both", "not")
    pipeline = ConceptPipeline(random_state=0).fit(pictures[:64], labels[:64], concepts[:64])
    assert pipeline.score(pictures[64:], labels[64:]) == 1
    assert str(pipeline.explain("both")) == "first is lit and last is lit"
    assert pipeline.why(pictures[(labels == "both").argmax()]).features == tuple(concepts)


def test_a_surrogate_says_how_faithful_it_is():
    concepts = {"even": lambda n: n % 2 == 0, "triple": lambda n: n % 3 == 0, "big": lambda n: n > 99}
    exact, rough = (surrogate(lambda n, k=k: n % k == 0, np.arange(400), concepts) for k in (6, 4))
    assert (str(exact.explain(True)), exact.fidelity, exact.held_out) == ("even and triple", 1, 100)
    assert 0.6 < rough.fidelity < 0.85


def test_a_threshold_reads_as_it_is_applied():
    data = pd.DataFrame({"n": RNG.choice([0, 7], 80), "s": RNG.random(80) < 0.5})
    classifier = LogicExplainedClassifier(random_state=0).fit(data, (data.n > 0) & data.s)
    rule = classifier.explain(True)
    assert str(rule) == "n > 3.5 and s"
    assert str(classifier.explain_sample({"s": True, "n": 0})) == "n ≤ 3.5"
    with pytest.raises(ValueError, match="rows of bits"):
        metrics.accuracy(rule, data, data.s)
