"""Why and why not from calls alone."""

import numpy as np
import pytest

from activexai import Explainer
from activexai.vocab import Bits, ImageTiles, VideoTiles
from experiments.formulas import OTHERS, PLANTED
from tests.helpers import all_rows, bright_clip, keeps, shown


@pytest.mark.parametrize("shape", [*PLANTED[:4], *OTHERS[:4]], ids=lambda shape: shape.name)
@pytest.mark.parametrize("seed", range(3))
def test_planted_formulas(shape, seed):
    planted, instance = shape.plant(seed), np.random.default_rng(seed).random(2500) < 0.5
    explainer = Explainer(planted, Bits(2500, at=instance), seed=seed)
    why, why_not = explainer.why(), explainer.why_not()
    rows = np.repeat(instance[None], 2**shape.relevant, axis=0)
    rows[:, planted.variables] = all_rows(shape.relevant)
    assert why.evidence.kind == "tested"
    assert (planted(rows)[why.formula(rows)] == why.label).mean() >= 0.95
    assert not any(keeps(rows, planted(rows), instance, set(why.variables) - {v}) for v in why.variables)
    assert planted(why_not.input[None])[0] == why_not.label != why.label
    assert np.flatnonzero(why_not.input != instance).tolist() == list(why_not.variables)
    undone = why_not.input ^ np.eye(2500, dtype=bool)[list(why_not.variables)]
    assert (planted(undone) == why.label).all()


def test_a_wide_or_gets_one_tile_not_none():
    explainer = Explainer(lambda batch: shown(batch)[:, 4:].any(axis=1), VideoTiles(bright_clip()))
    why, why_not = explainer.why(), explainer.why_not()
    assert (len(why.variables), why.evidence.kind, why.survives_hiding) == (1, "tested", True)
    assert why_not.variables == tuple(range(4, 32))
    assert why.calls + why_not.calls < 150


def test_scores_lead_to_the_shorter_why():
    def scores(batch):
        tiles = shown(batch)
        return np.c_[np.full(len(batch), 4.5), tiles.sum(axis=1) / 2 + 5 * tiles[:, 20]]

    assert Explainer(scores, VideoTiles(bright_clip())).why().variables == (20,)
    assert (
        len(Explainer(lambda batch: scores(batch).argmax(axis=1), VideoTiles(bright_clip())).why().variables)
        > 1
    )


def test_scores_lead_to_a_label_that_draws_would_miss():
    def scores(batch):
        tiles = shown(batch).astype(float)
        return np.c_[np.zeros(len(batch)), tiles[:, :16].sum(axis=1) - tiles[:, 16:].sum(axis=1) - 12.5]

    why_not = Explainer(scores, VideoTiles(bright_clip())).why_not(1)
    assert (why_not.label, len(why_not.variables)) == (1, 13)


def test_a_blank_with_the_same_label_is_explained_against_the_runner_up():
    why = Explainer(
        lambda b: np.c_[1 + 4 * shown(b)[:, 9], np.zeros(len(b))], VideoTiles(bright_clip())
    ).why()
    assert (why.variables, why.evidence.kind, why.survives_hiding) == ((9,), "tested", True)
    assert "Even with everything hidden" in str(why)
    assert "runner-up" in str(why)


def test_a_blank_with_the_same_label_and_no_scores_gets_another_fill():
    why = Explainer(lambda batch: batch[:, 0, 0, 0] > 100, VideoTiles(bright_clip())).why()
    assert (why.variables, why.evidence.kind) == ((0,), "tested")
    assert "black fill" in why.evidence.scope
    assert "Even with everything hidden" in str(why)


def test_an_unreachable_label_is_partial():
    why_not = Explainer(lambda batch: batch[:, 0].astype(int), Bits(40, at=np.ones(40))).why_not(2)
    assert (why_not.input, why_not.label, why_not.evidence.kind) == (None, 2, "partial")


def test_questions_that_make_no_sense():
    explainer = Explainer(lambda batch: batch[:, 0], Bits(40, at=np.ones(40)))
    with pytest.raises(ValueError, match="already"):
        explainer.why_not(True)
    with pytest.raises(ValueError, match="smallest"):
        explainer.why(smallest=True)
    with pytest.raises(ValueError, match="instance"):
        Explainer(lambda batch: batch[:, 0], Bits(40)).why()


def test_labels_known_only_from_answers():
    def model(batch):
        return np.where(batch[:, 0], "cat", "dog")

    with pytest.raises(ValueError, match='spells it "dog"'):
        Explainer(model, Bits(6, at=np.ones(6))).why_not("Dog")
    assert '"cat" and "dog"' in str(Explainer(model, Bits(6, at=np.ones(6))).why_not("owl"))
    with pytest.raises(ValueError, match="give one as the target"):
        Explainer(model, Bits(30)).rule()


def test_a_why_not_that_no_hiding_gives_points_to_the_fill():
    tiles = ImageTiles(np.full((8, 8), 200, np.uint8), tiles=(4, 4))
    why_not = Explainer(lambda images: images.min(axis=(1, 2)) > 50, tiles).why_not()
    assert why_not.input is None
    assert "another fill may" in str(why_not)
