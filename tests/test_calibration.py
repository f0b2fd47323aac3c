"""A quick run of `python -m experiments.calibration`."""

import numpy as np
import pytest

from activexai import vocab
from experiments.calibration import worlds
from experiments.calibration.cases import CASES, CONTROL, Tally, tally

SEEDS = 6


def total(tallies):
    counts = np.sum([(one.runs, one.tested, one.wrong) for one in tallies], axis=0)
    return Tally(*counts.tolist())


def test_every_vocabulary_has_a_case():
    public = {getattr(vocab, name) for name in vocab.__all__} - {vocab.Distribution, vocab.Vocabulary}
    assert public <= {type(world.vocabulary) for world, _ in CASES}


def test_tested_answers_are_wrong_no_more_often_than_the_confidence_allows():
    counts = total(tally(world, question, SEEDS, question.trap) for world, question in CASES)
    assert counts.wrong <= 0.05 * counts.runs


def test_a_weakened_test_is_caught():
    counts = total(tally(world, question, 2, question.trap, question.lax) for world, question in CASES)
    assert counts.too_often
    assert counts.wrong > counts.runs / 2


def test_a_sound_short_answer_is_mostly_tested():
    counts = total(tally(world, question, 2, CONTROL) for world, question in CASES)
    assert counts.tested > 0.8 * counts.runs
    assert not counts.wrong


@pytest.mark.parametrize(
    "world",
    {id(world): world for world, _ in CASES if world is not worlds.REFINED}.values(),
    ids=lambda world: world.name,
)
def test_draws_have_the_chances_that_the_docs_state(world):
    vocabulary, count = world.vocabulary, 4000
    drawn = world.read(vocabulary.inputs(vocabulary.distribution.draw(np.random.default_rng(0), count)))
    seen = np.bincount(np.bitwise_count(drawn), minlength=16) / count
    assert seen == pytest.approx(np.bincount(np.bitwise_count(world.codes), world.chances, 16), abs=0.02)
