"""Other tools' explanations, as stand-ins with the fields that those packages' objects have."""

from types import SimpleNamespace as Fields

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.tree import DecisionTreeClassifier

from activexai import Explainer
from activexai.vocab import ImageTiles, Table, VideoTiles, Words
from tests.helpers import bright_clip, shown

DATA = np.array([[a, b, c] for a in np.arange(0, 10, 0.5) for b in range(10) for c in (0, 1)], float)
TREE = DecisionTreeClassifier(random_state=0).fit(DATA, (DATA[:, 0] > 6) & (DATA[:, 1] < 3))
TABLE = Table(DATA, [8, 1, 0], categorical=[2])


def anchor(features, names):
    raw = {"feature": features, "names": names, "instance": np.array([8, 1, 0])}
    return Fields(exp_map=raw, precision=lambda: 0.97)


def alibi(features, names):
    return {"data": {"anchor": names, "raw": anchor(features, names).exp_map, "precision": 0.97}}


def lime(features, names):
    plain, worded = ["x0", "x1", "x2=0"], dict(zip(dict.fromkeys(features), names, strict=True))
    mapper = Fields(feature_names=plain, discretized_feature_names=[worded.get(i, "") for i in range(3)])
    mapper.feature_names[2] = mapper.discretized_feature_names[2]
    return Fields(local_exp={1: [(i, 0.1) for i in worded]}, domain_mapper=mapper, predict_proba=[0, 1])


@pytest.mark.parametrize("tool", [anchor, alibi, lime])
@pytest.mark.parametrize("white_box", [True, False])
@pytest.mark.parametrize(
    ("features", "names", "verdict"),
    [
        ([0, 1, 0], ["6.50 < x0 <= 9.00", "x1 <= 2.00"], "minimal"),
        ([0, 1], ["x0 > 4.00", "x1 <= 2.00"], "incorrect"),
        ([2, 0, 1], ["x2 = 0", "x0 > 6.50", "x1 <= 2.00"], "redundant"),
    ],
)
def test_intervals_are_part_of_the_claim(tool, white_box, features, names, verdict):
    audit = Explainer(TREE, TABLE, white_box=white_box).audit(tool(features, names))
    assert (audit.verdict, audit.repaired.variables) == (verdict, (0, 1))
    assert TREE.predict(DATA[audit.repaired.applies(DATA)]).mean() >= (1 if white_box else 0.95)
    if verdict == "incorrect":
        assert "x0 > 4 and x1 ≤ 2" in audit.sentence
        assert 4 < audit.counterexample[0] < 6.3
        assert audit.precision == pytest.approx(7 / 11, abs=0.15)


def test_a_claim_about_another_row():
    with pytest.raises(ValueError, match="the row has 8"):
        Explainer(TREE, TABLE).audit(anchor([0], ["x0 <= 2.00"]))
    with pytest.raises(TypeError, match="a claim is"):
        Explainer(TREE, TABLE).audit({"x0": 1}.values)


def test_shap_gets_as_many_features_as_a_why_has():
    explainer, values = Explainer(TREE, TABLE), np.array([0.3, -0.01, 0.2])
    for explanation in (
        Fields(values=values, base_values=0.1, data=np.ones(3), feature_names=None),
        Fields(values=values[::-1], base_values=0.1, data=np.ones(3), feature_names=["x2", "x1", "x0"]),
        Fields(
            values=np.c_[-np.ones(3), values][None],
            base_values=[[0, 0]],
            data=np.ones((1, 3)),
            feature_names=None,
        ),
    ):
        audit = explainer.audit(explanation)
        assert (audit.verdict, audit.features, audit.spare, audit.added) == (
            "incorrect",
            ("x0", "x2"),
            ("x2",),
            ("x1",),
        )
    assert explainer.audit(values, size=3).verdict == "redundant"
    with pytest.raises(ValueError, match="one instance"):
        explainer.audit(Fields(values=np.ones((5, 3)), base_values=np.ones(5), data=np.ones((5, 3))))


def test_attribution_maps():
    explainer = Explainer(lambda clips: shown(clips)[:, 21], VideoTiles(bright_clip()))
    heat = torch.zeros(1, 3, 8, 16, 16)
    heat[0, 1, 5, 6, 7], heat[0, 0, 0, 0, 0] = 1, -5
    assert (explainer.audit(heat).verdict, explainer.audit(heat).variables) == ("minimal", (21,))
    with pytest.raises(ValueError, match="does not fit"):
        explainer.audit(torch.ones(3, 224, 224))


def test_segments_and_words():
    segments = np.arange(16).reshape(4, 4) // 8
    explainer = Explainer(lambda images: images[:, 0, 0] == 1, ImageTiles(np.ones((4, 4)), tiles=(4, 1)))
    audit = explainer.audit(Fields(local_exp={0: [(1, -0.9), (0, 0.2)]}, segments=segments, top_labels=[0]))
    assert (audit.verdict, audit.variables) == ("redundant", (0, 1))
    text = "a dull, dull film"
    explainer = Explainer(lambda texts: ["film" in one for one in texts], Words(text))
    raw = {"feature": [3], "names": ["dull"], "positions": [8], "instance": text}
    audit = explainer.audit(Fields(anchor=["dull"], raw=raw, precision=1.0))
    assert (audit.verdict, audit.variables, audit.repaired.features) == ("incorrect", (2,), ("film",))


@pytest.mark.parametrize(
    "claim",
    [
        {"x2": 0, "X1": 0, "x0": 1},
        pd.Series({"x1": 0, "x0": 1}),
        pd.DataFrame({"x2": [0.0], "x0": [0.5]}),
        [0.9, 0, 0],
        Fields(
            values=np.array([0, 0, 1.0]), base_values=0, data=None, feature_names=["s__x2", "s__x1", "s__x0"]
        ),
        Fields(
            local_exp={1: [(2, 1)]},
            domain_mapper=Fields(feature_names=["x2=0", "x1", "x0"], discretized_feature_names=None),
        ),
    ],
)
def test_columns_go_by_their_names(claim):
    assert Explainer(TREE, TABLE).audit(claim, size=1).features == ("x0",)
    with pytest.raises(ValueError, match="'x9'"):
        Explainer(TREE, TABLE).audit({"x1": 1, "x9": 0, "x0": 0})


def test_a_verdict_that_turns_on_rounding_is_not_given():
    data = DATA * [0.001, 1, 1]
    explainer = Explainer(DecisionTreeClassifier().fit(data, data[:, 0] > 0.004), Table(data, [0.008, 1, 0]))
    assert explainer.audit(anchor([0], ["x0 > 0.00"])).verdict is None


def test_one_output_that_fell():
    explainer = Explainer(lambda texts: ["awful" not in one for one in texts], Words("good but awful"))
    values = Fields(
        values=np.array([0.2, 0, -0.6]), base_values=0.6, data=np.array(["good ", "but ", "awful"])
    )
    assert explainer.audit(values).features == ("awful",)
