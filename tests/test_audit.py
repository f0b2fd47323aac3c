"""Audits, counts, enumerations and diagrams against every input of small models."""

import itertools
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from activexai import Explainer, Formula, load
from activexai.logic.counting import _count
from activexai.oracles import AStar, reaches_goal
from activexai.vocab import Bits, Grid, Table, VideoTiles
from activexai.whitebox import Encoding
from tests.helpers import all_rows, bright_clip, random_formula, shown, subsets

KINDS = ["function", "tree", "forest", "boosted table", "forest table", "network table", "binarised"]
CASES = list(itertools.product(KINDS, range(4)))


class Sign(torch.nn.Module):
    def forward(self, x):
        return x.sign()


class Small:
    def __init__(self, kind, seed):
        rng = np.random.default_rng(seed)
        table = "table" in kind
        self.space = np.array(list(itertools.product(*map(range, (3, 2, 4, 2, 3))))) if table else all_rows(6)
        scores = self.space @ rng.normal(size=(self.space.shape[1], 2 + seed % 2))
        labels = (scores - scores.mean(axis=0) + rng.normal(0, 0.2, scores.shape)).argmax(axis=1)
        if kind == "function":
            self.model = self.predict = random_formula(rng, 6) ^ Formula.variable(0) & Formula.variable(4)
        elif kind == "binarised":
            self.model = torch.nn.Sequential(torch.nn.Linear(6, 5), Sign(), torch.nn.Linear(5, 2))
            for layer in self.model[::2]:
                layer.weight.data = torch.tensor(rng.choice([-1.0, 1.0], layer.weight.shape)).float()
                layer.bias.data = torch.tensor(rng.choice([-0.5, 0.5], layer.bias.shape)).float()
            self.predict = lambda rows: self.model(torch.tensor(rows).float()).argmax(dim=1).numpy()
        else:
            self.model = (
                {
                    "tree": DecisionTreeClassifier(max_depth=4),
                    "forest": RandomForestClassifier(6, max_depth=3),
                    "boosted": GradientBoostingClassifier(n_estimators=5),
                    "network": MLPClassifier((5,), solver="lbfgs", alpha=1, tol=0.01, max_iter=999),
                }[kind.split()[0]]
                .set_params(random_state=seed)
                .fit(self.space, labels)
            )
            self.predict = self.model.predict
        self.labels, self.home = (
            self.predict(self.space),
            self.space[place := int(rng.integers(len(self.space)))],
        )
        self.label, self.same, self.width = self.labels[place], self.space == self.home, self.space.shape[1]
        self.vocabulary = Table(self.space, place, categorical=[0]) if table else Bits(6, at=self.home)

    def explainer(self):
        return Explainer(self.model, self.vocabulary)

    def holds(self, variables):
        return (self.labels[self.same[:, list(variables)].all(axis=1)] == self.label).all()

    def minimal(self, works):
        sets = [set(one) for one in subsets(range(self.width)) if works(one)]
        return sorted(tuple(sorted(one)) for one in sets if not any(other < one for other in sets))

    def can_reach(self, goal):
        return lambda changed: (goal & np.delete(self.same, list(changed), axis=1).all(axis=1)).any()


small = cache(Small)


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_verdicts(kind, seed):
    case = small(kind, seed)
    explainer, whys = case.explainer(), case.minimal(case.holds)
    for claim in list(subsets(range(case.width)))[seed % 2 :: 2]:
        audit = explainer.audit(claim)
        assert audit.verdict == (
            "minimal" if claim in whys else "redundant" if case.holds(claim) else "incorrect"
        )
        assert audit.evidence.kind == audit.repaired.evidence.kind == "proved"
        assert audit.repaired.variables in whys
        added = set(audit.repaired.variables) - set(claim)
        assert not any(set(why) - set(claim) < added for why in whys)
        assert (len(audit.added), audit.counterexample is None) == (len(added), case.holds(claim))
        if audit.counterexample is not None:
            assert (audit.counterexample == case.home)[list(claim)].all()
            assert case.predict(audit.counterexample[None]) != case.label


@pytest.mark.parametrize("smallest_first", [False, True])
@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_enumerations(kind, seed, smallest_first):
    case = small(kind, seed)
    explainer = case.explainer()
    whys = list(explainer.all_why(smallest_first=smallest_first))
    assert sorted(why.variables for why in whys) == case.minimal(case.holds)
    for why in whys:
        assert (why.witnesses == case.home)[:, why.variables].tolist() == (
            ~np.eye(len(why.variables), dtype=bool)
        ).tolist()
        assert not why.variables or (case.predict(why.witnesses) != case.label).all()
    for label in [None, *set(case.labels.tolist()) - {case.label}]:
        why_nots = list(explainer.all_why_not(label, smallest_first=smallest_first))
        goal = case.labels != case.label if label is None else case.labels == label
        assert sorted(one.variables for one in why_nots) == case.minimal(case.can_reach(goal))
        assert all(case.predict(one.input[None]) == one.label != case.label for one in why_nots)
        for results in (whys, why_nots) if smallest_first else ():
            assert (np.diff([len(one.variables) for one in results]) >= 0).all()


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_roles_and_protected_variables(kind, seed):
    case = small(kind, seed)
    explainer, whys = case.explainer(), case.minimal(case.holds)
    roles, uses = explainer.roles(), Counter(f"x{variable}" for why in whys for variable in why)
    assert set(roles.every) == {name for name in uses if uses[name] == len(whys)}
    assert set(roles.some) == set(uses) - set(roles.every)
    assert (len(roles.none), roles.unsettled, roles.evidence.kind) == (case.width - len(uses), (), "proved")
    for protected in itertools.combinations(range(case.width), 2):
        found = explainer.without(protected)
        assert found.avoidable == any(set(why).isdisjoint(protected) for why in whys)
        if found.avoidable:
            assert found.why.variables in whys
            assert set(found.why.variables).isdisjoint(protected)
        else:
            assert set(found.why_not.variables) <= set(protected)
            assert case.predict(found.why_not.input[None]) != case.label


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_counts(kind, seed, monkeypatch):
    case = small(kind, seed)
    claim, radius = [seed], [None, 1, 2, 3][seed]
    inside = case.same[:, claim].all(axis=1) & ((~case.same).sum(axis=1) <= (radius or 99))
    true = (case.labels[inside] == case.label).mean()
    count = case.explainer().count(claim, radius=radius)
    assert (count.precision, count.inputs, count.evidence.kind) == (
        pytest.approx(true),
        inside.sum(),
        "proved",
    )
    if kind not in ("function", "network table"):  # adders make a counter slow
        monkeypatch.setattr("activexai.questions.counts._LISTED", {True: 0})
        monkeypatch.setattr("activexai.questions.counts._DRAWS", {True: 3000})
        for method, name in (("exact", "Ganak"), ("approxmc", "ApproxMC"), ("sample", "sample")):
            count = Explainer(case.model, case.vocabulary, confidence=0.999).count(
                claim, radius=radius, method=method
            )
            assert count.method == name
            assert method == "sample" or count.precision == pytest.approx(true, abs=0.1)
            assert count.low - 1e-9 <= true <= count.high + 1e-9


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_a_whole_class(kind, seed):
    case = small(kind, seed)
    found, inside = case.explainer().class_terms(), case.labels == case.label
    atoms = (
        np.column_stack([test(case.space) for test in found.conditions]) if found.conditions else case.space
    )
    options = [
        list(atoms.T[[c.column == v for c in found.conditions]])
        if found.conditions
        else [atoms[:, v], ~atoms[:, v]]
        for v in range(case.width)
    ]
    for terms, goal in ((found.explanations, inside), (found.counterexamples, ~inside)):

        def enough(parts, goal=goal):
            return goal[np.all([np.ones(len(goal), bool), *parts], axis=0)].all()

        every = (
            [part for part in parts if part is not None]
            for parts in itertools.product(*([None, *o] for o in options))
        )
        primes = [
            parts
            for parts in every
            if enough(parts) and not any(enough(parts[:i] + parts[i + 1 :]) for i in range(len(parts)))
        ]
        expected = {np.all([np.ones(len(goal), bool), *parts], axis=0).tobytes() for parts in primes}
        assert sorted(term(atoms).tobytes() for term in terms) == sorted(expected)
    if not inside.all():
        assert len(found.adversarial.variables) == (~case.same[~inside]).sum(axis=1).min()
        assert case.predict(found.adversarial.input[None]) != case.label


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_a_compiled_model(kind, seed):
    case = small(kind, seed)
    compiled, rows = case.explainer().compile(), case.space[::5]
    assert compiled.labels(case.space) == case.labels.tolist()
    for row, label, why, why_not in zip(
        rows, case.labels[::5], compiled.whys(rows), compiled.why_nots(rows), strict=True
    ):
        assert why.applies(row[None]).all()
        assert (case.labels[why.applies(case.space)] == label).all()
        assert (why.witnesses == row)[:, why.variables].tolist() == (
            ~np.eye(len(why.variables), dtype=bool)
        ).tolist()
        if why.variables:
            assert (case.predict(np.vstack([why.witnesses, why_not.input])) != label).all()
            assert len(why_not.variables) == (case.space != row)[case.labels != label].sum(axis=1).min()


@pytest.mark.parametrize("seed", range(10))
def test_a_compiled_formula(seed):
    formula, rows = random_formula(np.random.default_rng(seed), 6), all_rows(6)
    assert Explainer(formula, Bits(6)).compile(formula).labels(rows) == formula(rows).tolist()


RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "age": RNG.integers(18, 80, 400),
        "pay": np.where(RNG.random(400) < 0.2, np.nan, RNG.random(400)).astype(np.float32),
        "town": RNG.choice(["Oslo", "Lima", "Pune"], 400),
    }
)


def test_a_compiled_rule_for_a_table():
    explainer = Explainer(
        lambda rows: (rows.age > 48) & (rows.town == "Oslo") | (rows.pay < 0.3), Table(PEOPLE)
    )
    rule = explainer.rule()
    compiled = explainer.compile(rule)
    values = rule.applies(PEOPLE)
    assert compiled.labels(PEOPLE) == values.tolist()
    for why, why_not in zip(compiled.whys(PEOPLE[:30]), compiled.why_nots(PEOPLE[:30]), strict=True):
        assert (values[why.applies(PEOPLE)] == why.label).all()
        assert rule.applies(why_not.input) != why.label
    with pytest.raises(ValueError, match="row 0 is outside the scope"):
        compiled.labels(PEOPLE.assign(age=200))


def both(rows):
    return rows[:, 3] & rows[:, 20] & ~rows[:, 30:37].all(axis=1) | rows[:, 10] & rows[:, 11] & rows[:, 12]


AT = Bits(40, at=np.arange(40) != 30)


@pytest.mark.parametrize(
    ("claim", "verdict", "repaired"),
    [
        ([10, 11, 12], "minimal", (10, 11, 12)),
        ([3, 20], "minimal", (3, 20)),  # it errs, but on under 1% of draws
        ([10, 11, 12, 5], "redundant", (10, 11, 12)),
        ([10, 11, 5], "incorrect", (10, 11, 12)),
    ],
)
def test_audits_from_calls_alone(claim, verdict, repaired, tmp_path):
    audit = Explainer(both, AT).audit(claim)
    assert (audit.verdict, audit.evidence.kind, audit.repaired.variables) == (verdict, "tested", repaired)
    assert audit.precision == pytest.approx(0.62 if verdict == "incorrect" else 1, abs=0.15)
    audit.save(tmp_path / "audit.json")
    assert str(load(tmp_path / "audit.json").repaired) == str(audit.repaired)
    audit.save(tmp_path / "audit.png")


@pytest.mark.parametrize(("error", "wrong"), [(0.06, "minimal"), (0.04, "incorrect")])
def test_a_claim_near_the_limit_is_seldom_misjudged(error, wrong):
    def model(rows):
        return rows[:, 0] & (rows[:, 1:21] @ 0.5 ** np.arange(1, 21) > error)

    explainers = (Explainer(model, Bits(21, at=np.ones(21)), seed=seed, noisy=False) for seed in range(40))
    assert sum(explainer.audit([0]).verdict == wrong for explainer in explainers) <= 2


def test_tiles_must_hold_with_all_else_hidden():
    explainer = Explainer(lambda clips: shown(clips).sum(axis=1) > 1, VideoTiles(bright_clip()))
    audit = explainer.audit([7])
    assert (audit.verdict, len(audit.repaired.variables), audit.spare) == ("incorrect", 2, ())


def test_enumerating_from_calls_alone():
    explainer = Explainer(both, AT)
    assert sorted(why.variables[:2] for why in explainer.all_why()) == [(3, 20), (10, 11)]
    first, second = itertools.islice(explainer.all_why_not(), 2)
    assert set(first.variables).isdisjoint(second.variables)
    assert explainer.without([3]).why.variables == (10, 11, 12)
    assert explainer.without([3, 10]).why_not.variables == (3, 10)


def test_enumeration_is_lazy_and_says_when_it_is_cut_short():
    rows = np.random.default_rng(0).random((3000, 24)) < 0.5
    forest = RandomForestClassifier(10, max_depth=5, random_state=0).fit(rows, rows.sum(axis=1) > 11)
    whys = list(Explainer(forest, Bits(24, at=np.ones(24)), max_calls=150).all_why())
    assert [why.evidence.kind for why in whys] == ["proved"] * (len(whys) - 1) + ["partial"]
    assert len(whys) > 2
    assert "there may be more" in whys[-1].evidence.reason


@pytest.mark.parametrize("options", [None, {"seed": 1}])
def test_the_counters_match_brute_force(options):
    rng, rows = np.random.default_rng(0), all_rows(7)
    for _ in range(150):
        sizes = rng.integers(1, 5, rng.integers(1, 7))
        clauses = [
            ((rng.choice(7, size, replace=False) + 1) * rng.choice([-1, 1], size)).tolist() for size in sizes
        ]
        met = np.all(
            [(rows[:, np.abs(clause) - 1] == (np.array(clause) > 0)).any(axis=1) for clause in clauses],
            axis=0,
        )
        assert _count(clauses, [1, 2, 3, 4, 5], options) == len(np.unique(rows[met, :5], axis=0))


def test_a_planner_is_not_taken_for_proved_beyond_its_smallest_changes():
    blocked = np.zeros((7, 9), bool)
    blocked[[0, 2, 3, 4, 6], 4] = True
    explainer = Explainer(AStar((0, 3), (8, 3)), Grid(blocked), target=reaches_goal())
    assert explainer.without([(4, 1), (4, 5)]).avoidable is False
    assert explainer.audit([(0, 3), (8, 3)]).evidence.kind != "proved"
    with pytest.raises(ValueError, match="can be read"):
        explainer.roles()


@pytest.mark.parametrize("white_box", [True, False])
def test_near_ties_are_neither_counted_nor_compiled_as_known(white_box):
    network = torch.nn.Linear(10, 2, bias=False)
    network.weight.data = torch.tensor(
        [[0.1, 0.2, 0.3, 0.7, 0.1, *[0] * 5], [*[0] * 5, 0.3, 0.1, 0.6, 0.2, 0.2]]
    )
    explainer, rows = Explainer(network, Bits(10, at=np.arange(10) < 5), white_box=white_box), all_rows(10)
    leads = rows @ [1, 2, 3, 7, 1, -3, -1, -6, -2, -2]
    count = explainer.count([])
    assert (count.low, count.high) == ((leads > 0).mean(), (leads >= 0).mean())
    with pytest.raises(ValueError, match="within rounding"):
        explainer.compile()


def test_a_count_leaves_out_what_the_users_clauses_rule_out():
    encoding = Encoding(
        [[31, -1, -2], [-31, 1], [-31, 2], list(range(2, 11))], inputs=range(1, 31), output=31
    )
    explainer = Explainer(lambda rows: rows[:, 0] & rows[:, 1], Bits(30, at=np.ones(30)), white_box=encoding)
    assert explainer.count([0]).precision == pytest.approx(256 / 511)


def test_what_cannot_be_judged_is_not():
    assert Explainer(both, AT, max_calls=5).audit(np.arange(40.0)).verdict is None
    with pytest.raises(ValueError, match="another instance"):
        Explainer(both, Bits(40, at=np.zeros(40))).audit(Explainer(both, AT).why())
    with pytest.raises(ValueError, match="unknown label"):
        small("tree", 0).explainer().compile().why_nots(all_rows(6)[:1], 7)
