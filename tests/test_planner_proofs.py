"""Proofs about A*, against every map within two changed cells."""

import itertools

import numpy as np
import pytest

from activexai import Explainer
from activexai.oracles import AStar, costs_at_most, passes_through, reaches_goal
from activexai.vocab import Grid

ENDS = [(0, 1), (5, 3)]
TARGETS = {
    "goal": reaches_goal(),
    "cost": costs_at_most(7),
    "some": passes_through((2, 3), paths="some"),
    "every": passes_through((3, 2), paths="every"),
}


def setting(target, moves, seed):
    blocked = np.random.default_rng(seed).random((5, 6)) < 0.3
    blocked[1, 0] = blocked[3, 5] = False
    grid = Grid(blocked, fixed=ENDS, flip=0.005)
    explainer = Explainer(AStar(*ENDS, moves=moves), grid, target=TARGETS[target], white_box=True, seed=seed)
    changes = [
        change
        for size in range(3)
        for change in itertools.combinations(np.flatnonzero(grid.distribution.free), size)
    ]
    rows = np.array([grid.distribution.flipped(change) for change in changes])
    return explainer, rows, np.array(list(map(len, changes)))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("moves", [4, 8])
@pytest.mark.parametrize("seed", range(5))
def test_against_every_nearby_map(target, moves, seed):
    explainer, rows, sizes = setting(target, moves, seed)
    twin = setting(target, moves, seed)[0]._inquiry.aim.probe
    truth, rule = twin(rows), explainer.rule()
    for implies in (False, True):
        claimed = rule.formula(rows)
        wrong = sizes[claimed & ~truth if implies else claimed != truth]
        validation = explainer.validate(rule.formula, implies=implies, radius=2)
        assert (validation.holds, validation.radius) == (not len(wrong), wrong.min(initial=3) - 1)
    assert min(rule.radius, 2) == sizes[rule.formula(rows) != truth].min(initial=3) - 1
    if rule.counterexample is not None:
        assert (rule.counterexample.ravel() != rows[0]).sum() == rule.radius + 1
        assert rule.formula(rule.counterexample[None]) != twin(rule.counterexample.reshape(1, -1))
    if (changed := truth != truth[0]).any():
        nearest, why, why_not = sizes[changed].min(), explainer.why(), explainer.why_not()
        assert (why_not.evidence.kind, why_not.smallest, len(why_not.variables)) == ("proved", True, nearest)
        assert why.evidence.scope.startswith(f"every map within {nearest} changed")
        assert not why.applies(rows[changed & (sizes == nearest)]).any()


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("moves", [4, 8])
def test_the_cnf_matches_the_planner(target, moves):
    explainer, rows, _ = setting(target, moves, 0)
    rows = (
        rows[0] ^ (np.random.default_rng(0).random((150, 30)) < 0.2) & explainer.vocabulary.distribution.free
    )
    truth = explainer._inquiry.aim.probe(rows)
    assert 0 < truth.mean() < 1
    assert list(explainer.cnf(horizon=15).labels(rows)) == truth.tolist()


def test_the_planners_own_ties_are_not_proved():
    planner, grid = AStar(*ENDS), Grid(np.zeros((5, 6)), fixed=ENDS)
    with pytest.raises(ValueError, match="tie-breaking"):
        Explainer(planner, grid, target=passes_through((2, 2)), white_box=True)
    rule = Explainer(planner, grid, target=passes_through((2, 2))).rule()
    assert rule.radius is None
    assert "tie-breaking" in str(rule)
