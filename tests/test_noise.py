import numpy as np
import pytest

from activexai import Explainer, Formula
from activexai.vocab import Bits, Table
from tests.helpers import Counted, all_rows, keeps

BITS = Bits(200, at=np.ones(200))


def clean(rows):
    return rows[:, 3] & rows[:, 70] | rows[:, 150] & ~rows[:, 9]


def noisy(function, rate, seed):
    rng = np.random.default_rng(seed)
    return lambda rows: function(rows) ^ (rng.random(len(rows)) < rate)


@pytest.mark.parametrize("seed", range(6))
def test_noise_is_noticed_and_voted_away(seed):
    rule = Explainer(noisy(clean, 0.05, seed), BITS, seed=seed).rule()
    rows = np.random.default_rng(0).random((2000, 200)) < 0.5
    assert (rule.formula(rows) == clean(rows)).all()
    assert rule.evidence.kind == "tested"
    assert 0.01 < rule.evidence.noise < 0.12
    assert rule.calls < 1500
    why = Explainer(noisy(clean, 0.05, seed), BITS, seed=seed, noisy=True).why()
    assert why.variables == (3, 70)


def test_a_deterministic_model_is_seldom_asked_twice():
    rule = Explainer(model := Counted(clean), BITS).rule()
    assert rule.evidence.noise is None
    assert model.calls - len(np.unique(np.vstack(model.batches), axis=0)) <= 0.1 * model.calls


@pytest.mark.parametrize("seed", range(5))
def test_a_coin_is_not_explained(seed):
    assert Explainer(noisy(clean, 0.5, seed), BITS).rule().evidence.kind == "partial"


def test_known_irrelevant_variables_save_calls():
    others = set(range(200)) - {3, 9, 70, 150, 151}
    plain, informed = (Explainer(clean, BITS, irrelevant=known).rule() for known in ((), others))
    assert informed.variables == plain.variables
    assert informed.calls < plain.calls / 3
    assert "ignores 195 variables" in str(informed.evidence)


@pytest.mark.parametrize("seed", range(25))
def test_monotone_answers_match_brute_force(seed):
    rng, rows = np.random.default_rng(seed), all_rows(10)
    weights, at = rng.normal(size=10), rng.random(10) < 0.5

    def model(rows):
        return rows @ weights > weights.sum() / 2

    directions = dict(enumerate(np.sign(weights).astype(int).tolist()))
    explainer = Explainer(model, Bits(10, at=at), target=True, monotone=directions)
    why, why_not = explainer.why(), explainer.why_not()
    assert why.evidence.kind == "proved"
    assert why.evidence.assumption
    assert why.calls < 40
    assert keeps(rows, model(rows), at, why.variables)
    assert not any(keeps(rows, model(rows), at, set(why.variables) - {one}) for one in why.variables)
    assert len(why_not.variables) == (rows != at)[model(rows) != model(at[None])].sum(axis=1).min()


def test_monotone_columns_are_widened_soundly():
    data = np.random.default_rng(0).random((100, 5))
    why = Explainer(
        lambda rows: rows[:, 1] + rows[:, 3] > 0.8, Table(data, [0.5, 0.9, 0.5, 0.7, 0.5]), monotone=1
    ).why()
    rows = np.random.default_rng(1).random((5000, 5))
    assert why.evidence.kind == "proved"
    assert why.applies(rows).any()
    assert (rows[:, 1] + rows[:, 3] > 0.8)[why.applies(rows)].all()


def test_a_false_claim_of_monotony_is_caught():
    with pytest.raises(ValueError, match="not monotone"):
        Explainer(
            lambda rows: rows[:, 0] & (rows[:, 1:6] <= rows[:, 6:11]).all(axis=1),
            Bits(12, at=np.ones(12)),
            monotone=1,
        ).why()


def test_directions_do_not_turn_with_the_instance():
    why = Explainer(lambda rows: rows[:, :6].all(axis=1), Bits(30, at=np.zeros(30)), monotone=1).why()
    assert (why.label, len(why.variables)) == (False, 1)
    with pytest.raises(ValueError, match="needs a target"):
        Explainer(lambda rows: np.where(rows[:, 0], "a", "b"), BITS, monotone=1).why()


@pytest.mark.parametrize("width", [6, 30])
@pytest.mark.parametrize("question", ["why", "why_not"])
def test_a_stray_answer_for_the_instance_is_caught(width, question):
    model = Counted(lambda rows: (rows[:, 0] & rows[:, 1]) ^ (len(model.batches) == 1))
    result = getattr(Explainer(model, Bits(width, at=np.ones(width))), question)()
    assert result.label == (question == "why")
    assert result.evidence.kind == "tested"


def test_a_stray_answer_that_comes_twice_refutes_no_formula():
    results = [
        Explainer(noisy(lambda rows: rows[:, 0], 0.2, 1000 + seed), Bits(30), seed=seed).validate(
            Formula.variable(0)
        )
        for seed in range(60)
    ]
    assert all(result.holds for result in results)
