"""Every proof is compared with trying all inputs."""

import numpy as np
import pytest
from pysat.formula import CNF
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

from activexai import Explainer, Formula, Wording
from activexai.vocab import Bits, Distribution, Vocabulary
from activexai.whitebox import Encoding
from tests.helpers import all_rows, keeps, random_formula, subsets

N = 9
ROWS = all_rows(N)
x = [Formula.variable(i) for i in range(30)]
# Variable 4 is true exactly when (1 and 2) or not 3.
CLAUSES = [[4, -1, -2], [4, 3], [-4, 1, -3], [-4, 2, -3]]
ENCODED = x[0] & x[1] | ~x[2]
INPUTS = [1, 2, 3, *range(5, 32)]


def random_tree(seed):
    """Few rows make ties in the leaves; odd seeds train on numbers that put thresholds outside (0, 1)."""
    rng = np.random.default_rng(seed)
    rows = rng.choice([-1, 0, 1, 2, 3] if seed % 2 else [0, 1], (40, N))
    kind = ExtraTreeClassifier if seed % 3 == 0 else DecisionTreeClassifier
    tree = kind(max_depth=4, random_state=seed).fit(rows, rng.choice(["cat", "dog", "owl"], 40))
    return tree, tree.predict(ROWS), ROWS[rng.integers(len(ROWS))]


def check_reasons(explainer, predict, rows, instance):
    labels, label = predict(rows), predict(instance[None])[0]
    why = explainer.why()
    assert (why.evidence.kind, why.label) == ("proved", label)
    assert keeps(rows, labels, instance, why.variables)
    for variable, witness in zip(why.variables, why.witnesses, strict=True):
        others = [other for other in why.variables if other != variable]
        assert (witness[others] == instance[others]).all()
        assert predict(witness[None])[0] != label
    smallest = next(s for s in subsets(range(rows.shape[1])) if keeps(rows, labels, instance, s))
    found = explainer.why(smallest=True)
    assert len(found.variables) == len(smallest)
    assert keeps(rows, labels, instance, found.variables)
    for wanted in [None, *({"cat", "dog", "owl"} - {label})]:
        goal = labels != label if wanted is None else labels == wanted
        why_not = explainer.why_not(wanted)
        assert why_not.evidence.kind == "proved"
        assert (why_not.input is None) == (not goal.any())
        if why_not.input is not None:
            within = ~((rows != instance) & (why_not.input == instance)).any(axis=1)
            assert rows[within & goal].tolist() == [why_not.input.tolist()]


@pytest.mark.parametrize("seed", range(30))
def test_trees(seed):
    tree, labels, instance = random_tree(seed)
    explainer = Explainer(tree, Bits(N, at=instance), seed=seed, white_box=True)
    check_reasons(explainer, tree.predict, ROWS, instance)
    target = labels == tree.predict(instance[None])[0]
    rule = explainer.rule()
    assert rule.evidence.kind == "proved"
    assert (rule.formula(ROWS) == target).all()
    short = explainer.rule(implies=True, max_size=5)
    assert short.evidence.kind == "proved"
    assert target[short.formula(ROWS)].all()
    rng = np.random.default_rng(seed)
    for formula in (rule.formula, rule.formula & random_formula(rng, N), random_formula(rng, N)):
        for implies in (False, True):
            wrong = formula(ROWS) & ~target if implies else formula(ROWS) != target
            validation = explainer.validate(formula, implies=implies)
            assert validation.holds == (not wrong.any())
            assert validation.holds or validation.counterexample.tolist() in ROWS[wrong].tolist()


@pytest.mark.parametrize("seed", range(10))
def test_few_variables_are_proved_by_trying_them_all(seed):
    rng, rows = np.random.default_rng(seed), all_rows(5)
    table = rng.choice(["cat", "dog", "owl"], 32, p=[0.7, 0.25, 0.05])

    def predict(batch):
        return table[batch @ (1 << np.arange(5))]

    instance = rows[rng.integers(32)]
    check_reasons(Explainer(predict, Bits(5, at=instance)), predict, rows, instance)


def test_counterexamples_teach_what_no_draw_would_find():
    rows = np.vstack([np.ones(20), 1 - np.eye(20)])
    tree = DecisionTreeClassifier().fit(rows, rows.all(axis=1))
    rule = Explainer(tree, Bits(20)).rule()
    assert (rule.evidence.kind, rule.formula.size) == ("proved", 20)
    assert Explainer(tree, Bits(20), white_box=False).rule().evidence.kind != "proved"


def test_a_regression_tree_with_a_predicate():
    tree = DecisionTreeRegressor().fit(ROWS, ROWS[:, 0] * 0.3 + ROWS[:, 1] * 0.4)
    rule = Explainer(tree, Bits(N), target=lambda value: value > 0.5).rule()
    assert (rule.formula, rule.evidence.kind) == (x[0] & x[1], "proved")


def test_no_model_is_read_over_a_users_vocabulary_that_may_mix_its_bits():
    class Mixed(Vocabulary):
        distribution = Distribution.of_tiles(np.ones(14, bool))

        def inputs(self, bits):
            return np.c_[bits[:, 0], ~bits[:, 1:13].any(axis=1) & bits[:, 13]]

        def wording(self, index):
            return Wording(f"part {index}")

        def scope(self, *, drawn):
            return "the parts"

    tree = DecisionTreeClassifier().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [False, False, True, False])
    assert Explainer(tree, Mixed()).why().evidence.kind == "tested"


def test_a_subclass_is_not_taken_for_a_plain_tree():
    class Contrary(DecisionTreeClassifier):
        def predict(self, rows):
            return ~super().predict(rows)

    model = Contrary().fit(ROWS, ROWS[:, 0])
    assert Explainer(model, Bits(N)).rule().evidence.kind == "tested"
    with pytest.raises(ValueError, match="Contrary"):
        Explainer(model, Bits(N), white_box=True)


@pytest.mark.parametrize("form", ["list", "pysat", "file"])
def test_a_supplied_cnf_proves_for_the_encoding(form, tmp_path):
    path = tmp_path / "model.cnf"
    path.write_bytes(
        b"c saved elsewhere\r\np cnf 4 4\r\n\r\n4 -1\r\n-2 0 4 3 0\r\n-4\t1 -3 0\r\n-4 2 -3 0\r\n%\r\n0\r\n"
    )
    cnf = {"list": CLAUSES, "pysat": CNF(from_clauses=CLAUSES), "file": path}[form]
    encoding = Encoding(cnf, inputs=INPUTS, output=4)
    for explainer in (Explainer(ENCODED, Bits(30), white_box=encoding), Explainer(encoding, Bits(30))):
        rule = explainer.rule()
        assert rule.formula == ENCODED
        assert str(rule.evidence).startswith("proved for the encoding")
        assert rule.evidence.agreement >= 32


def test_a_supplied_output_can_stand_for_the_target():
    def model(batch):
        return np.where(ENCODED(batch), "go", "stop")

    explainer = Explainer(model, Bits(30), target="go", white_box=Encoding(CLAUSES, inputs=INPUTS, output=4))
    assert explainer.validate(ENCODED).evidence.kind == "proved"


@pytest.mark.parametrize("clauses", [[[4, -1], [-4, 1]], CLAUSES[:2], [*CLAUSES, [1]], [*CLAUSES, []]])
def test_a_wrong_loose_partial_or_empty_cnf_proves_nothing(clauses):
    rule = Explainer(ENCODED, Bits(30), white_box=Encoding(clauses, inputs=INPUTS, output=4)).rule()
    assert (rule.formula, rule.evidence.kind) == (ENCODED, "tested")
    assert "set aside" in str(rule)


def test_a_solver_that_overruns_is_stopped():
    from pysat.examples.genhard import PHP

    # The output needs a placement of 13 pigeons in 12 holes, which takes ages to refute.
    hard = [[-200, *clause] for clause in PHP(12).clauses]
    encoding = Encoding(hard, inputs=range(300, 330), output=200)
    explainer = Explainer(x[0] & ~x[0], Bits(30), white_box=encoding, max_seconds=0.3)
    assert explainer.validate(x[0] & ~x[0]).holds is None


@pytest.mark.parametrize(
    ("text", "message"),
    [("p cnf 4 9\n4 1 0\n", "says 9 clauses"), ("4 one 0\n", "line 1"), ("1 2 0\n", "in no clause")],
)
def test_bad_dimacs(text, message, tmp_path):
    (tmp_path / "bad.cnf").write_text(text)
    with pytest.raises(ValueError, match=message):
        Encoding(tmp_path / "bad.cnf", inputs=[1, 2], output=4)


@pytest.mark.parametrize("seed", [5, 7, 12])
def test_a_tree_too_tangled_for_a_rule_still_gets_a_proved_implication(seed):
    rng = np.random.default_rng(seed)
    tree = DecisionTreeClassifier(max_depth=6, random_state=0).fit(
        rng.random((300, 20)) < 0.5, rng.random(300) < 0.5
    )
    rule, rows = Explainer(tree, Bits(20)).rule(implies=True), rng.random((5000, 20)) < 0.5
    assert rule.evidence.kind == "proved"
    assert rule.formula(rows).any()
    assert tree.predict(rows[rule.formula(rows)]).all()


def test_export_reads_a_supplied_output_as_the_prover_does():
    encoding = Encoding(CLAUSES, inputs=INPUTS, output=4)
    explainer = Explainer(~ENCODED, Bits(30), target=lambda label: not label, white_box=encoding)
    assert explainer.validate(ENCODED).evidence.kind == "proved"
    assert explainer.cnf().agreement == (128, 128)
