"""A short run of the soundness experiment, and broken provers that it must catch."""

import dataclasses

import pytest

from activexai.whitebox import reading
from activexai.whitebox.networks.prover import NetworkProver
from activexai.whitebox.planner import PlannerProver
from activexai.whitebox.trees import readers
from experiments.soundness.__main__ import FAMILIES, main, run


@pytest.mark.parametrize("family", FAMILIES)
def test_no_proof_is_wrong(family):
    tally = run((family, seed) for seed in range(2 if "torch" in family else 6))[family]
    assert (tally["wrong"], tally["failed"]) == (0, 0)
    assert tally["proved"]


def compare_in_float64(monkeypatch):
    """The reader's own check against the model is turned off too, or it would refuse the reading."""
    flatten = reading.flatten

    def unchecked(ensemble):
        [tree] = ensemble.trees

        def leaf(row):
            node = 0
            while tree.left[node] >= 0:
                node = (tree.left if tree.goes_left(node, row[tree.feature[[node]]]) else tree.right)[node]
            return node

        return flatten(
            dataclasses.replace(ensemble, own_scores=lambda rows: tree.scores[list(map(leaf, rows))])
        )

    monkeypatch.setattr(readers, "_as_float32", readers.dense)
    monkeypatch.setattr(reading, "flatten", unchecked)


def give_up_quietly(monkeypatch):
    monkeypatch.setattr(NetworkProver, "_search", lambda *_: None)


def never_open_a_wall(monkeypatch):
    options = PlannerProver._options
    monkeypatch.setattr(PlannerProver, "_options", lambda self, row, *rest: options(self, row, *rest) & ~row)


@pytest.mark.parametrize(
    ("family", "models", "sabotage"),
    [
        ("single trees", 40, compare_in_float64),
        ("linear models", 3, give_up_quietly),
        ("A*", 6, never_open_a_wall),
    ],
)
def test_a_broken_prover_is_caught(family, models, sabotage, monkeypatch, capsys):
    sabotage(monkeypatch)
    assert main(["--family", family, "--models", str(models)]) == 1
    assert f"wrong: {family}" in capsys.readouterr().err


def test_changes_are_counted_where_rounding_is_far_above_the_instances_lead():
    tally = run([("gradient boosting", 7587)])["gradient boosting"]  # its leaves reach 1e40
    assert (tally["wrong"], tally["proved"]) == (0, 6)
