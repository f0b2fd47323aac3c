"""The wrapper round the model: budgets, interruptions, batches, workers and bad outputs."""

import os
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from activexai import Explainer, Formula
from activexai.vocab import Bits, Grid, VideoTiles
from tests.helpers import Counted, bright_clip, shown

x = [Formula.variable(i) for i in range(100)]
PLANTED = x[1] & x[2] & x[3] | x[14] & x[15]
SETUPS = {
    "bits": (PLANTED, Bits(100, at=np.arange(100) < 10)),
    "grid": (PLANTED, Grid((np.arange(100) < 10).reshape(10, 10), flip=0.01)),
    "tiles": (lambda batch: np.c_[~PLANTED(shown(batch)), PLANTED(shown(batch))], VideoTiles(bright_clip())),
    "tiny": (x[1] & x[2] | x[3], Bits(6, at=np.ones(6))),
}
QUESTIONS = {
    "rule": lambda explainer: explainer.rule(),
    "implies": lambda explainer: explainer.rule(implies=True),
    "relevant": lambda explainer: explainer.relevant(),
    "why": lambda explainer: explainer.why(),
    "why_not": lambda explainer: explainer.why_not(),
    "validate": lambda explainer: explainer.validate(x[1] & x[2] & x[3], implies=True),
}


@pytest.mark.parametrize("setup", SETUPS)
@pytest.mark.parametrize("question", QUESTIONS)
def test_stopping_anywhere_gives_a_result(setup, question):
    function, vocabulary = SETUPS[setup]
    needed = QUESTIONS[question](Explainer(function, vocabulary)).calls
    for limit in sorted({1, 2, 3, needed // 4, needed // 2, needed - 1} - {0}):
        model = Counted(function)
        explainer = Explainer(model, vocabulary, max_calls=limit)
        first = QUESTIONS[question](explainer)
        results = [first, *(ask(explainer) for ask in QUESTIONS.values())]
        assert sum(result.calls for result in results) == model.calls <= limit
        assert limit > 3 or question == "why_not" or first.evidence.kind == "partial"

        model = Counted(function, interrupt_at=limit)
        explainer = Explainer(model, vocabulary)
        result = QUESTIONS[question](explainer)
        if model.interrupt_at is None and result.evidence.kind == "partial":
            assert result.evidence.reason.startswith("interrupted")
        model.interrupt_at = None
        assert QUESTIONS[question](explainer).evidence.kind != "partial"


def test_a_rule_cut_short_keeps_what_is_known_and_measures_it():
    rule = Explainer(PLANTED, Bits(100), max_calls=150).rule()
    assert (rule.evidence.kind, rule.formula, rule.evidence.error) == ("partial", PLANTED, 0)
    assert "150 calls" in rule.evidence.reason
    assert Explainer(Counted(PLANTED, interrupt_at=150), Bits(100)).rule().formula == PLANTED


def test_max_seconds_stops_a_slow_model():
    model = Counted(lambda batch: time.sleep(0.02 * len(batch)) or PLANTED(batch))
    rule = Explainer(model, Bits(100), max_seconds=0.3).rule()
    assert "0.3 s" in rule.evidence.reason
    assert model.calls <= 17


def test_batches_are_bounded_by_memory():
    sizes = []

    def model(batch):
        sizes.append(batch.nbytes)
        return batch[:, 0, 0, 0] == 255

    Explainer(model, VideoTiles(bright_clip((8, 1000, 1000)))).why()
    assert 8_000_000 < max(sizes) <= 32 * 2**20


def test_workers_share_the_calls_and_leave_the_answer_alone(tmp_path):
    def model(batch):
        (tmp_path / str(os.getpid())).touch()
        time.sleep(0.003 * len(batch))
        return batch[:, 1] & batch[:, 2]

    serial, parallel = (Explainer(model, Bits(100), n_jobs=jobs).rule() for jobs in (1, 2))
    assert (serial.formula, serial.calls) == (parallel.formula, parallel.calls)
    assert len(list(tmp_path.iterdir())) > 1


def test_a_model_that_changes_its_input_or_reuses_its_output_does_no_harm():
    buffer = np.zeros((10_000, 2))

    def model(batch):
        buffer[: len(batch)] = np.c_[~PLANTED(batch), PLANTED(batch)]
        batch[:] = False
        return buffer[: len(batch)]

    assert Explainer(model, Bits(100), target=lambda scores: scores[1] > 0).rule().formula == PLANTED


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda batch: np.zeros(len(batch) + 1), "shape"),
        (lambda batch: True, "shape"),
        (lambda batch: None, "shape"),
        (lambda batch: np.zeros((len(batch), 2, 2)), "shape"),
        (lambda batch: np.zeros((len(batch), 1)), "predicate"),
        (lambda batch: np.full(len(batch), 0.3), "predicate"),
        (lambda batch: np.full((len(batch), 2), np.nan), "NaN"),
        (lambda batch: [np.nan if row[0] else 1 for row in batch], "NaN"),
    ],
)
def test_bad_outputs_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        Explainer(model, Bits(20)).rule()


def test_a_predicate_takes_any_output():
    def caption(batch):
        return [{"words": ["dog"] * int(row[4] and row[7])} for row in batch]

    assert (
        Explainer(caption, Bits(20), target=lambda output: "dog" in output["words"]).rule().formula
        == x[4] & x[7]
    )


def test_estimators_answer_in_their_own_labels():
    rows = pd.DataFrame(np.random.default_rng(0).integers(2, size=(2000, 12)), columns=list("abcdefghijkl"))
    labels = np.where(rows.a & rows.c, "spam", "ham")
    for model in (
        LogisticRegression().fit(rows, labels),
        RandomForestClassifier(10, random_state=0).fit(rows, labels),
    ):
        explainer = Explainer(model, Bits(12, at=np.ones(12), names=rows.columns))
        assert explainer.why().sentence == 'The label is "spam" because a and c.'
        assert explainer.why_not("HAM").label == "ham"
    with pytest.raises(ValueError, match='unknown label "eggs"; the labels are "ham" and "spam"'):
        Explainer(model, Bits(12), target="eggs")
    with pytest.raises(ValueError, match="unknown label True"):
        Explainer(model, Bits(12)).rule()
    with pytest.raises(ValueError, match="another order"):
        Explainer(model, Bits(12, names=rows.columns[::-1]))
    with pytest.raises(ValueError, match="12 features"):
        Explainer(model, Bits(13))


@pytest.mark.parametrize("option", [{"error": 0}, {"confidence": 95}, {"max_calls": 0}, {"white_box": "yes"}])
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        Explainer(PLANTED, Bits(20), **option)
