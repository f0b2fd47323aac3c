import itertools

import numpy as np

from activexai.learn.fit import fit
from activexai.learn.prune import pruned
from activexai.learn.sample import Sample
from activexai.logic.formula import Literal
from activexai.vocab import Distribution
from experiments.formulas import random_mixture
from tests.helpers import all_rows, random_formula


def smallest_dnf(rows, labels):
    """The fewest literals in any DNF, by trying sets of prime implicants."""
    covers = {}
    for signs in itertools.product((None, False, True), repeat=rows.shape[1]):
        fixed = [(i, sign) for i, sign in enumerate(signs) if sign is not None]
        inside = (
            np.all([rows[:, i] == sign for i, sign in fixed], axis=0) if fixed else np.ones(len(rows), bool)
        )
        if labels[inside].all():
            covers[frozenset(fixed)] = frozenset(np.flatnonzero(inside).tolist())
    primes = [term for term in covers if not any(other < term for other in covers)]
    return min(
        sum(map(len, terms))
        for count in range(1, len(primes) + 1)
        for terms in itertools.combinations(primes, count)
        if len(frozenset().union(*(covers[term] for term in terms))) == labels.sum()
    )


def test_no_larger_than_the_smallest_dnf_or_cnf():
    rng, rows = np.random.default_rng(0), all_rows(4)
    for _ in range(120):
        labels = rng.random(16) < 0.5
        candidates = fit(Sample.over(range(4), rows, labels), 64)
        assert all((formula(rows) == labels).all() for formula in candidates)
        assert candidates[0].size <= min(smallest_dnf(rows, labels), smallest_dnf(rows, ~labels))


def test_mixtures_come_back_with_each_variable_once():
    rng, rows = np.random.default_rng(1), all_rows(7)
    for _ in range(60):
        planted = random_mixture([Literal(i, bool(rng.integers(2))) for i in range(7)], rng)
        best = fit(Sample.over(range(7), rows, planted(rows)), 64)[0]
        assert (best(rows) == planted(rows)).all()
        assert best.size == 7, planted


def test_every_candidate_matches_a_partial_sample():
    rng = np.random.default_rng(2)
    for _ in range(80):
        rows = rng.random((rng.integers(2, 60), 7)) < 0.5
        labels = random_formula(rng, 7)(rows)
        candidates = fit(Sample.over(range(7), rows, labels), 200)
        assert candidates
        assert all((formula(rows) == labels).all() for formula in candidates)


def test_pruning_stays_within_its_tolerance():
    rng, rows, rate = np.random.default_rng(3), all_rows(7), 0.01
    chances = np.where(rows, rate, 1 - rate).prod(axis=1)
    distribution = Distribution(np.zeros(7, bool), np.ones(7, bool), np.array([rate]))
    saved = 0
    for _ in range(100):
        formula = random_formula(rng, 7)
        if len(set(formula(rows))) == 2:
            shorter = pruned(formula, distribution, 0.03, rows[:1])
            saved += formula.size - shorter.size
            for side in (shorter(rows), ~shorter(rows)):
                assert (
                    chances[side & (shorter(rows) != formula(rows))].sum()
                    <= 0.03 * chances[side].sum() + 1e-12
                )
    assert saved > 50
