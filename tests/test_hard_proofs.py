"""Models that behave on nearly all inputs as they seem to, and otherwise on a few that no draw finds."""

import numpy as np
import pandas as pd
import pytest
import torch
from lightgbm import LGBMClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from torch import nn
from xgboost import XGBClassifier

from activexai import Explainer, Formula
from activexai.oracles import TorchImage, above
from activexai.vocab import Bits, ImageTiles, Ranges, Table
from experiments.soundness.networks import Do

COUNT = 11


def linear(weights, bias):
    layer = nn.Linear(len(weights[0]), len(weights))
    layer.weight.data, layer.bias.data = torch.tensor(weights), torch.tensor(bias)
    return layer


def rarely(score):
    """Label 1 while the score is above ½. It gets two equal units, which are 1 if all bits are set and else 0."""
    scores = Do(lambda units: torch.stack([0 * units[:, 0] + 0.5, score(*units.T)], 1))
    return nn.Sequential(linear([[1.0] * COUNT] * 2, [1.0 - COUNT] * 2), nn.ReLU(), scores)


RARE_SCORES = {
    "twin units cancel": lambda a, b: (1 + 1e9 * a) - 1e9 * b,
    "a unit cancels itself": lambda a, b: (1 + 1e9 * a) - 1e9 * a,
    "before a relu": lambda a, b: ((1 + 1e9 * a) - 1e9 * a).relu(),
    "before a tanh": lambda a, b: ((1 + (1e9 * a).relu()) - (1e9 * b).relu()).tanh(),
    "limits cross": lambda a, b: (0 * a).clamp(1 + 0 * a, 2 - 2 * b),
}


@pytest.mark.parametrize("name", RARE_SCORES)
def test_a_label_lost_on_one_input_is_not_proved_constant(name):
    module, everything = rarely(RARE_SCORES[name]), np.ones((1, COUNT), bool)
    assert module(torch.ones(1, COUNT)).argmax() == 0
    why = Explainer(module, Bits(COUNT, at=np.zeros(COUNT)), white_box=True).why()
    assert why.label == 1
    assert not why.applies(everything).any()


def test_a_near_tie_does_not_refute_a_formula():
    module = linear([[0.0] * COUNT, [1.0] + [0.0] * (COUNT - 1)], [0.3, 0.3 - 1e-7])
    explainer = Explainer(module, Bits(COUNT, at=np.ones(COUNT)))
    assert explainer.validate(~Formula.variable(0), implies=True).holds is None


@pytest.mark.filterwarnings("ignore:X has feature names")
def test_a_frame_of_float32_stays_so_for_a_model_fitted_on_an_array():
    data = pd.DataFrame({"x": np.float32(np.arange(99) / 7)})
    model = make_pipeline(StandardScaler(), DecisionTreeClassifier()).fit(data.to_numpy(), data.x > 3)
    oracle = Explainer(model, Table(data, 0))._inquiry.aim.caller.oracle
    assert (model[0].transform(oracle.table(data)) == model[0].transform(data)).all()


def test_a_network_that_may_overflow_is_not_read():
    with pytest.raises(ValueError, match="overflow"):
        Explainer(rarely(lambda a, b: 1 + (1e30 * a).relu() * 1e30), Bits(COUNT), white_box=True)


def test_rounding_that_spares_the_ends_of_a_range_is_seen():
    module = nn.Sequential(Do(lambda x: (x + 1e8) - 1e8 - x), linear([[0.0], [-1.0]], [1.0, 0.0]))
    assert module(torch.tensor([[0.0], [3], [8]])).argmax(dim=1).tolist() == [0, 1, 0]
    assert Explainer(module, Ranges(np.zeros(1, np.float32), 0, 8)).why().evidence.kind != "proved"


def test_a_large_negative_attention_mask_leaves_proofs_possible():
    def attend(x, query):
        h = query(x.reshape(-1, 3, 3))
        return ((h @ h.mT + torch.full((3, 3), -1e9).triu(1)).softmax(-1) @ h).mean(1)

    torch.manual_seed(0)
    explainer = Explainer(Do(attend, nn.Linear(3, 3)), Bits(9, at=np.ones(9)), white_box=True)
    assert explainer.why().evidence.kind == "proved"


def test_an_images_preprocessing_is_checked_between_the_ends_and_named():
    module, image = linear([[0.0], [1.0]], [0.5, 0.0]), np.zeros((1, 1), np.float32)
    arched = TorchImage(module, preprocess=lambda image: (4 * image * (1 - image)).ravel())
    with pytest.raises(ValueError, match="preprocessing"):
        Explainer(arched, Ranges(image, 0, 1), white_box=True)
    why = Explainer(TorchImage(module, preprocess=np.ravel), ImageTiles(image + 1, fill=0)).why()
    assert str(why.evidence).startswith("proved for the encoding")


def test_a_module_that_counts_its_calls_is_not_read():
    module = nn.Sequential(nn.Linear(9, 2), Do(lambda x: x + (module.calls.add_(1) > 99) * x.flip(1)))
    module.register_buffer("calls", torch.zeros(1))
    with pytest.raises(ValueError, match="its own buffers"):
        Explainer(module, Bits(9), white_box=True)


def test_a_threshold_on_a_networks_score_is_proved_by_trying_every_input():
    explainer = Explainer(linear([[1.0, 0, 0]], [0.0]), Bits(3, at=np.ones(3)), target=above(0.5))
    assert (explainer.why().evidence.kind, explainer.why().variables) == ("proved", (0,))


def test_a_range_beyond_its_dtype_does_not_wrap_round():
    explainer = Explainer(DecisionTreeClassifier().fit([[0], [200]], [0, 1]), Ranges(np.uint8([3]), 0, 300))
    assert explainer.why_not().input == [101]


def test_lightgbm_compares_an_array_of_objects_in_float64():
    data = (1 + np.arange(100)[:, None] * 1e-9).astype(object)
    model = LGBMClassifier(n_jobs=1, verbose=-1).fit(data, np.arange(100) > 40)
    changed = Explainer(model, Table(data, 0), white_box=True).why_not().input
    assert model.predict(changed[None]) != model.predict(data[:1])


def overruled():
    model = DecisionTreeClassifier()
    model.predict = lambda rows: rows[:, 0] > 2
    return model


QUIET = {"n_estimators": 3, "n_jobs": 1, "verbose": -1}


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (LGBMClassifier(pred_early_stop=True, **QUIET), "pred_early_stop"),
        (LGBMClassifier(linear_trees=True, **QUIET), "linear leaves"),
        (LGBMClassifier(objective="multiclass", num_class=2, **QUIET), "multi-class"),
        (XGBClassifier(objective="multi:softmax", num_class=2, n_estimators=3, n_jobs=1), "multi-class"),
        (make_pipeline(SimpleImputer(missing_values=np.int64(0)), DecisionTreeClassifier()), "SimpleImputer"),
        (overruled(), "predict was replaced"),
    ],
)
def test_settings_that_change_predict_are_refused(model, name):
    data = np.random.default_rng(0).integers(-3, 4, (100, 2)).astype(float)
    with pytest.raises(ValueError, match=name):
        Explainer(model.fit(data, data.sum(axis=1) > 0), Table(data, 0), white_box=True)


def test_a_step_is_unsure_of_a_zero_from_an_earlier_layer():
    """Adding 1e-9 to 1 leaves 1 in float32, so the step sees exactly zero where the first ten bits are set."""
    first = linear([[1.0] * (COUNT - 1) + [0.0]], [2.0 - COUNT])
    step = Do(lambda x: ((x + 1e-9 - 1).tanh().abs() > 0).float())
    module = nn.Sequential(first, step, linear([[0.0], [1.0]], [0.5, 0.0]))
    assert module(torch.ones(1, COUNT)).argmax() == 0
    why = Explainer(module, Bits(COUNT, at=np.zeros(COUNT)), white_box=True).why()
    assert not why.applies(np.ones((1, COUNT), bool)).any()


@pytest.mark.parametrize(("lead", "avoidable"), [(2.0**-20, None), (0.5, False)])
def test_a_sampled_near_tie_does_not_show_that_a_variable_is_needed(lead, avoidable):
    module = linear([[1.0] + [0.0] * (COUNT - 1), [0.0] * COUNT], [1.0, 1.0 + lead])
    found = Explainer(module, Bits(COUNT, at=np.ones(COUNT)), white_box=False).without([0])
    assert found.avoidable is avoidable


@pytest.mark.parametrize(("gap", "size"), [(1e-7, 0), (-1e-7, 1)])
def test_a_lead_within_the_solvers_tolerance_is_settled(gap, size):
    """The rival's score is |s| - s / 2 for the sum s, at most 18, where bounds alone cannot see that."""
    first = linear([[1.0] * 12, [-1.0] * 12, [1.0] * 12], [0.0] * 3)
    last = linear([[0.0] * 3, [2.0, 1.5, -1.5]], [0.0, 0.0])
    module = nn.Sequential(first, nn.ReLU(), last).double()
    module[2].bias.data[0] = 18 + gap
    why = Explainer(module, Ranges(np.zeros(12), -1, 1), white_box=True).why()
    assert (why.evidence.kind, len(why.variables)) == ("proved", size)
