import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from activexai import Explainer, load
from activexai.vocab import Table
from tests.helpers import Counted

RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "age": RNG.integers(18, 80, 600),
        "status": pd.Categorical(RNG.choice(["Married", "None", "NA"], 600)),
        "pay": np.where(RNG.random(600) < 0.2, np.nan, RNG.random(600)).astype(np.float32),
        "town": RNG.choice(["Oslo", "Lima"], 600),
        "owner": RNG.random(600) < 0.5,
    }
)
PEOPLE["worked"] = (PEOPLE.age - 18) * 3 // 4


def approve(rows):
    return np.where((rows.age > 48) & (rows.status == "Married") | rows.pay.isna() & rows.owner, "yes", "no")


def first(mask):
    return int(np.argmax(mask))


SENIOR = first((PEOPLE.age > 60) & (PEOPLE.status == "Married") & ~PEOPLE.owner)


def test_a_why_reads_as_conditions_and_applies_to_new_rows(tmp_path):
    why = Explainer(model := Counted(approve), Table(PEOPLE, SENIOR)).why()
    assert why.sentence == 'The label is "yes" because age ≥ 49 and status is Married.'
    assert all(batch.dtypes.equals(PEOPLE.dtypes) for batch in model.batches)
    expected = (PEOPLE.age > 48) & (PEOPLE.status == "Married")
    assert (why.coverage, why.precision) == (expected.mean(), 1)
    why.save(tmp_path / "why.json")
    assert (load(tmp_path / "why.json").applies(PEOPLE[::-1]) == expected[::-1]).all()


def test_missing_is_a_condition():
    why = Explainer(approve, Table(PEOPLE, first(PEOPLE.pay.isna() & PEOPLE.owner & (PEOPLE.age < 30)))).why()
    assert list(map(str, why.conditions)) == ["pay is missing", "owner is True"]


def test_a_realistic_why_is_shorter_where_columns_go_together():
    def senior(rows):
        return (rows.age > 48) & (rows.worked > 22)

    table = Table(PEOPLE, SENIOR)
    plain, realistic = Explainer(senior, table).why(), Explainer(senior, table).why(realistic=True)
    assert (len(plain.variables), len(realistic.variables)) == (2, 1)
    assert senior(PEOPLE[realistic.applies(PEOPLE)]).mean() >= 0.95
    assert realistic.coverage == realistic.applies(PEOPLE).mean() > 0.4


@pytest.mark.parametrize("seed", range(3))
def test_a_rule_for_a_class(seed):
    explainer = Explainer(approve, Table(PEOPLE), target="yes", seed=seed)
    rule = explainer.rule()
    assert (rule.evidence.kind, rule.formula.size) == ("tested", 4)
    assert (rule.applies(PEOPLE) == (approve(PEOPLE) == "yes")).all()
    assert explainer.validate(rule).holds
    assert explainer.relevant().features == ("age", "status", "pay", "owner")
    assert Explainer(lambda rows: rows.age > 30, Table(PEOPLE)).validate(rule).holds is False


def test_whys_combine_into_a_rule():
    table, approved = Table(PEOPLE), approve(PEOPLE) == "yes"
    whys = [Explainer(approve, table.at(row)).why() for row in np.flatnonzero(approved)[:8]]
    rule = Explainer(approve, table).combine(whys)
    assert rule.evidence.kind == "tested"
    assert (rule.applies(PEOPLE) == approved).mean() > 0.98
    assert Explainer(lambda rows: approve(rows.assign(age=0)), table).combine(whys).evidence.kind == "partial"


@pytest.mark.parametrize("constraint", ["worked <= age - 18", lambda rows: rows.worked <= rows.age - 18])
def test_no_question_breaks_a_constraint(constraint):
    explainer = Explainer(model := Counted(approve), Table(PEOPLE, SENIOR, constraints=constraint))
    results = (
        explainer.why(),
        explainer.why(realistic=True),
        explainer.why_not(),
        explainer.rule(),
        explainer.relevant(),
    )
    asked = pd.concat(model.batches)
    assert (asked.worked <= asked.age - 18).all()
    assert approve(results[2].input) == "no"


@pytest.mark.parametrize("white_box", [False, True])
@pytest.mark.parametrize("drop_first", [False, True])
def test_one_hot_columns_change_together(white_box, drop_first):
    plain = PEOPLE[["status", "town", "owner"]].assign(town=RNG.choice(list("abcd"), 600))
    data = pd.get_dummies(plain, drop_first=drop_first)
    labels = (plain.status == "NA") & (plain.town != "b") | plain.owner & (plain.town == "a")
    forest = RandomForestClassifier(10, random_state=0).fit(data, labels)
    every = data.drop_duplicates()
    for row in range(6):
        model = forest if white_box else Counted(forest.predict)
        explainer = Explainer(model, Table(data, row), white_box=white_box)
        why, why_not = explainer.why(), explainer.why_not()
        assert why.evidence.kind == ("proved" if white_box else "tested")
        assert why.applies(data)[row]
        assert (forest.predict(every[why.applies(every)]) == labels[row]).mean() >= (1 if white_box else 0.9)
        asked = pd.concat([why_not.input, why.witnesses] if white_box else model.batches)
        assert len(pd.concat([every, asked]).drop_duplicates()) == len(every)


def test_calls_grow_with_the_logarithm_of_the_width():
    calls = {}
    for width, seed in itertools.product((180, 1800), range(3)):
        data = np.random.default_rng(seed).random((300, width))
        data[0, [7, 99, 150]] = 0.9
        why = Explainer(lambda rows: (rows[:, [7, 99, 150]] > 0.4).all(axis=1), Table(data, 0)).why(
            widen=False
        )
        assert why.variables == (7, 99, 150)
        calls[width] = calls.get(width, 0) + why.calls
    assert calls[1800] < 1.5 * calls[180]


def test_an_equation_among_columns():
    data = pd.DataFrame(np.random.default_rng(0).integers(10**6, size=(400, 2)), columns=["a", "b"]).eval(
        "total = a + b"
    )
    explainer = Explainer(
        lambda rows: rows.total > 10**6, Table(data, int(data.total.argmax()), constraints="total == a + b")
    )
    assert explainer.why().evidence.kind == "partial"
    why = explainer.why(realistic=True)
    assert (why.evidence.kind, why.features) == ("tested", ("total",))
    assert explainer.rule().features == ("total",)


@pytest.mark.parametrize("dtype", ["float64", "Float64"])
def test_a_missing_value_breaks_no_constraint(dtype):
    table = Table(PEOPLE.astype({"pay": dtype}), first(PEOPLE.pay.isna()), constraints="pay < 0.9")
    assert len(table.distribution.rows) == 600 - (PEOPLE.pay >= 0.9).sum()
    assert f"{(PEOPLE.pay >= 0.9).sum()} rows" in table.remarks()[0]


def test_rare_dummies_are_a_group_and_rare_flags_are_not():
    dummies = pd.get_dummies(
        pd.DataFrame({"colour": ["blue"] * 160 + ["green", "red"] * 20}), drop_first=True
    )
    assert Table(dummies).owners.tolist() == [0, 0]
    assert Table(dummies.set_axis(["is_smoker", "is_pregnant"], axis=1)).owners.tolist() == [0, 1]
