import zlib
from statistics import median

import numpy as np
import pytest

from activexai import Explainer, Formula
from activexai.vocab import Bits
from experiments.formulas import OTHERS, PLANTED, equivalent
from tests.helpers import Counted

CALL_LIMITS = {"and4": 300, "dnf8": 380, "parity12": 440, "majority9": 400, "dnf27": 2000}
x = [Formula.variable(i) for i in range(40)]


def scrambled(batch):
    return np.array([zlib.crc32(zlib.compress(row.tobytes())) % 1000 for row in batch])


def learned(shape, seeds):
    calls = []
    for seed in range(100, 100 + seeds):
        planted = shape.plant(seed)
        rule = Explainer(planted, Bits(shape.variables), error=shape.error, seed=seed).rule()
        assert rule.evidence.kind == "tested"
        assert equivalent(rule.formula, planted)
        assert rule.formula.size <= planted.size
        calls.append(rule.calls)
    return median(calls)


@pytest.mark.parametrize("shape", PLANTED, ids=lambda shape: shape.name)
def test_planted_formulas_within_their_call_limits(shape):
    assert learned(shape, 3 if shape.relevant > 20 else 9) <= CALL_LIMITS[shape.name]


@pytest.mark.parametrize("shape", OTHERS, ids=lambda shape: shape.name)
def test_other_short_formulas_cost_about_the_same(shape):
    assert learned(shape, 3) <= 600


def test_every_cause_of_a_rare_outcome_is_found():
    def model(batch):
        return batch[:, :18].reshape(-1, 3, 6).all(axis=2).any(axis=1)

    rule = Explainer(model, Bits(300)).rule()
    assert rule.variables == tuple(range(18))
    assert rule.coverage == 1


def test_a_little_noise_leaves_the_short_rule():
    rule = Explainer(lambda b: (b[:, 3] & b[:, 9]) ^ (scrambled(b) < 5), Bits(200)).rule()
    assert (rule.formula, rule.evidence.kind) == (x[3] & x[9], "tested")


@pytest.mark.parametrize("implies", [False, True])
def test_no_short_formula_is_partial_with_its_measured_error(implies):
    rule = Explainer(lambda b: scrambled(b) < 500, Bits(200)).rule(implies=implies)
    assert rule.evidence.kind == "partial"
    assert "no formula of at most" in rule.evidence.reason
    assert 0.3 < rule.evidence.error < 0.75
    assert rule.calls < 1500


def test_an_implication_reports_its_true_coverage():
    planted = PLANTED[4].plant(0)
    rule = Explainer(planted, Bits(784)).rule(implies=True, max_size=9)
    rows = np.random.default_rng(1).random((20_000, 784)) < 0.5
    assert rule.evidence.kind == "tested"
    assert rule.formula.size <= 9
    assert planted(rows)[rule.formula(rows)].mean() >= 0.95
    assert rule.coverage == pytest.approx(rule.formula(rows)[planted(rows)].mean(), abs=0.1)
    assert rule.coverage > 0.3


def test_a_constant_is_proved_or_partial_never_tested():
    def never(batch):
        return np.zeros(len(batch), bool)

    wide = Explainer(never, Bits(50, at=np.zeros(50)), target=True)
    for result in (wide.rule(), wide.why(), wide.relevant(), wide.validate(x[0] & ~x[0])):
        assert (result.evidence.kind, result.evidence.reason) == (
            "partial",
            "nothing tried changed the outcome",
        )
    assert Explainer(never, Bits(6)).rule().evidence.kind == "proved"


def test_relevant_variables_come_with_witnesses():
    planted = PLANTED[1].plant(0)
    relevant = Explainer(planted, Bits(2500)).relevant()
    assert relevant.variables == planted.variables
    assert (relevant.evidence.kind, relevant.missed, relevant.evidence.confidence) == ("tested", 0.05, 0.95)
    for variable, pair in zip(relevant.variables, relevant.pairs, strict=True):
        assert np.flatnonzero(pair[0] != pair[1]).tolist() == [variable]
        assert planted(pair).tolist() == [False, True]


def test_questions_share_their_calls():
    planted = PLANTED[2].plant(0)
    model = Counted(planted)
    explainer = Explainer(model, Bits(2500), noisy=False)
    assert model.calls == 0
    first, second = explainer.relevant(), explainer.rule()
    assert first.calls + second.calls == model.calls == len(np.unique(np.vstack(model.batches), axis=0))
    assert second.calls < Explainer(planted, Bits(2500)).rule().calls - 100


def test_validation_without_a_white_box_is_a_test():
    planted = x[1] & x[2] | x[3]
    assert Explainer(planted, Bits(40)).validate(planted).evidence.kind == "tested"
    assert Explainer(planted, Bits(40)).validate(x[3], implies=True).holds
    refuted = Explainer(planted, Bits(40)).validate(x[3])
    assert refuted.holds is False
    assert planted(refuted.counterexample[None]) != x[3](refuted.counterexample[None])
    assert Explainer(planted, Bits(40), max_calls=20).validate(planted).holds is None


def test_the_seed_fixes_the_answer():
    first, second = (
        Explainer(lambda b: b[:, :30].sum(axis=1) > 15, Bits(60), seed=7).rule() for _ in range(2)
    )
    assert (first.formula, first.calls) == (second.formula, second.calls)


def test_draws_are_not_the_data_that_a_user_made_with_the_same_seed():
    training = np.random.default_rng(0).random((1000, 40)) < 0.5
    Explainer(model := Counted(x[0]), Bits(40, at=np.zeros(40)), seed=0).why()
    assert not set(map(bytes, training)) & set(map(bytes, np.vstack(model.batches)))
