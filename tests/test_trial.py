"""The test may pass a claim whose error is over the limit no more often than the confidence allows."""

import numpy as np
import pytest

from activexai.learn import trial
from activexai.learn.trial import BRISK, PATIENT, STRICT, Side


def coin(rng, error):
    return Side(lambda count: rng.random((count, 1)) < error, lambda rows: rows[:, 0], 0.05)


@pytest.mark.parametrize("patience", [STRICT, BRISK, PATIENT])
def test_retrying_a_bad_claim_stays_within_the_confidence(patience):
    rng, runs, passed = np.random.default_rng(0), 1000, 0
    for _ in range(runs):
        tester = trial.Tester(0.05, 0.95, "")
        passed += any(tester.test([coin(rng, 0.051), coin(rng, 0)], patience) for _ in range(6))
    assert 0 < passed <= 0.05 * runs


def test_a_clean_claim_costs_close_to_the_least_possible():
    side = coin(np.random.default_rng(0), 0)
    assert trial.Tester(0.05, 0.95, "").test([side], STRICT)
    assert 59 <= side.draws <= 70


def test_patience_lets_a_small_error_pass():
    rng = np.random.default_rng(0)
    assert sum(trial.Tester(0.05, 0.95, "").test([coin(rng, 0.01)], PATIENT) for _ in range(100)) >= 95
