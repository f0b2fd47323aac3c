"""Draws that a test counts, and figures that a result reports, where they could flatter an answer."""

import numpy as np
import pytest

from activexai import Explainer, Formula
from activexai.learn import trial
from activexai.learn.sides import TwoSides
from activexai.vocab import Bits, Concepts, Ranges, Table


def anchor(conditions, width):
    raw = {"feature": list(conditions), "names": list(conditions.values()), "instance": [0] * width}
    return {"anchor": raw["names"], "raw": raw, "precision": 1}


def rare_group():
    """Twelve of many rows are in the first one's group, and three of those have a low score."""
    data = np.ones((300_000, 3))
    data[:12] = 0, 0, 0.9
    data[9:12, 2] = 0.1
    return Table(data, 0, one_hot=False, constraints=lambda rows: rows[:, 0] == rows[:, 1])


def test_the_few_donors_that_a_constraint_leaves_are_all_drawn():
    donors, rng = rare_group().distribution.keeping(np.array([True, False, False])), np.random.default_rng(0)
    low = np.array([(donors.draw(rng, 24)[:, 2] < 0.5).mean() for _ in range(30)])
    assert low.mean() == pytest.approx(0.25, abs=0.05)
    assert low.std() < 1.5 * np.sqrt(0.25 * 0.75 / 24)


def test_intervals_that_a_constraint_leaves_no_draws_for_are_not_tested():
    explainer = Explainer(lambda rows: (rows[:, 0] < 0.5) & (rows[:, 2] > 0.5), rare_group())
    audit = explainer.audit(anchor({0: "x0 = 0", 2: "0.05 < x2 <= 0.95"}, 3))
    assert (audit.verdict, audit.evidence.kind) == (None, "partial")
    assert "too few rows" in audit.evidence.reason


def test_impossible_mixes_do_not_count_as_unchanged_outcomes():
    data = np.random.default_rng(7).random((2000, 3))
    data[:, 1] = data[:, 0]
    data[:40, 1] = 2
    table = Table(data, constraints=lambda rows: (rows[:, 1] == rows[:, 0]) | (rows[:, 1] == 2))
    results = [
        Explainer(lambda rows: (rows[:, 0] > 0.5) ^ (rows[:, 2] > 0.5), table, seed=seed).relevant()
        for seed in range(30)
    ]
    assert {result.variables for result in results if result.evidence.kind == "tested"} == {(0, 2)}


def test_coverage_is_not_taken_from_the_rows_that_chose_the_rule():
    """Many concepts hold of one input each, so a rule can list the very inputs that were asked about."""
    rng = np.random.default_rng(7)
    scores = rng.random((4000, 40)) < np.r_[0.1, np.full(39, 0.002)]
    labels = scores[:, 0] | scores[:, 1:].any(axis=1) & (rng.random(4000) < 0.5)
    concepts = Concepts.over(np.arange(4000), lambda numbers: scores[numbers])
    rules = [Explainer(labels.__getitem__, concepts, seed=seed).rule(implies=True) for seed in range(40)]
    excess = [rule.coverage - rule.applies(scores)[labels].mean() for rule in rules]
    assert abs(np.mean(excess)) < 0.06


def test_a_partial_rules_error_includes_the_exceptions_that_it_leaves_out():
    x = [Formula.variable(index) for index in range(7)]
    fuller = x[0] & ~(x[1] & x[2] & x[3] & x[4] & x[5] & x[6])
    sides = TwoSides(
        x[0],
        lambda rows, value: fuller(rows) != value,
        Bits(7).distribution,
        np.random.default_rng(0),
        0.05,
        fuller,
    ).sides
    trial.measure(sides)
    assert trial.Tester(0.05, 0.95, "").partial("stopped", sides).error == pytest.approx(1 / 64)


def test_retries_do_not_pass_a_rule_that_lacks_a_quarter_of_its_outcome():
    rng = np.random.default_rng(7)
    scores = rng.random((6000, 3)) < 0.03
    labels = scores[:, 0] | (rng.random(6000) < 0.01)
    concepts = Concepts.over(np.arange(6000), lambda numbers: scores[numbers])
    rules = [Explainer(labels.__getitem__, concepts, seed=seed).rule() for seed in range(60)]
    assert sum(rule.evidence.kind == "tested" for rule in rules) <= 7


def test_a_claimed_interval_of_a_range_is_put_to_the_test():
    explainer = Explainer(lambda rows: rows[:, 0] > 0.4, Ranges(np.full(12, 0.5), 0, 1))
    assert explainer.audit(anchor({0: "x0 > 0.45"}, 12)).verdict == "minimal"
    audit = explainer.audit(anchor({0: "x0 > 0.10"}, 12))
    assert audit.verdict == "incorrect"
    assert 0.1 < audit.counterexample[0] <= 0.4
    assert audit.precision < 0.8
