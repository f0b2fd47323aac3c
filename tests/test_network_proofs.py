"""Small random networks with each kind of layer, against every way to hide their tiles."""

import numpy as np
import pytest
import torch
from torch import nn

from activexai import Explainer
from activexai.logic.circuit import Circuit
from activexai.logic.sat import Solver
from activexai.oracles import TorchVideo
from activexai.vocab import Bits, Frames, Pixels, Table, VideoTiles
from activexai.whitebox.cnf.fixed_point import quantise
from activexai.whitebox.cnf.networks import wire
from activexai.whitebox.networks import prover
from activexai.whitebox.networks.activations import ACTIVATIONS
from activexai.whitebox.networks.bounds import Bounds
from experiments.soundness.networks import Do
from tests.helpers import all_rows, random_formula
from tests.twins import check_proofs

ROWS = all_rows(8)


def recurrent(kind, **options):
    return [Do(lambda x, net: net(x.flatten(2))[0][:, -1], kind(16, 3, batch_first=True, **options))]


def straight_through_sign(x):
    return x + (x.sign() - x).detach()


# Each gets clips (m, 2, 4, 4).
LAYERS = {
    "linear": lambda: [nn.Flatten(), nn.Linear(32, 6), nn.ReLU(inplace=True), nn.Dropout()],
    "conv1d": lambda: [
        nn.Flatten(2),
        nn.Conv1d(2, 4, 3, 2, 1, 2, groups=2),
        nn.BatchNorm1d(4),
        nn.LeakyReLU(),
        nn.MaxPool1d(2),
        nn.AvgPool1d(2),
    ],
    "conv2d": lambda: [
        nn.Conv2d(2, 2, 3, padding="same"),
        nn.BatchNorm2d(2),
        nn.ReLU6(),
        nn.MaxPool2d(3, 2, 1),
        nn.AvgPool2d(2, 1, 1),
    ],
    "conv3d": lambda: [
        nn.Unflatten(1, (1, 2)),
        nn.Conv3d(1, 2, 2, padding=(1, 0, 0)),
        nn.BatchNorm3d(2),
        nn.ReLU(),
        nn.MaxPool3d((1, 2, 2)),
        nn.AdaptiveAvgPool3d(1),
    ],
    "whole kernel": lambda: [nn.Unflatten(1, (1, 2)), nn.Conv3d(1, 5, (2, 4, 4)), nn.Tanh()],
    "residual": lambda: [
        Do(
            lambda x, conv: torch.cat([x + conv(x).relu(), x[:, :1].transpose(2, 3)], 1).mean(2),
            nn.Conv2d(2, 2, 1),
        )
    ],
    "sigmoid and gelu": lambda: [
        nn.Flatten(),
        nn.Linear(32, 4),
        nn.GELU(),
        nn.Linear(4, 4),
        nn.Sigmoid(),
        nn.GELU("tanh"),
    ],
    "layer norm": lambda: [nn.Flatten(), nn.Linear(32, 4), nn.LayerNorm(4)],
    "sign": lambda: [
        nn.Flatten(),
        nn.Linear(32, 9),
        Do(straight_through_sign),
        nn.Linear(9, 7),
        Do(lambda x: torch.where(x >= 0, 1.0, -1.0)),
    ],
    "causal attention": lambda: [
        nn.Flatten(2),
        nn.Linear(16, 4),
        Do(
            lambda x, net: net(x, nn.Transformer.generate_square_subsequent_mask(2), is_causal=True),
            nn.TransformerEncoderLayer(4, 1, 4, batch_first=True),
        ),
    ],
    "rnn": lambda: recurrent(nn.RNN, bidirectional=True),
    "lstm": lambda: recurrent(nn.LSTM),
    "gru": lambda: recurrent(nn.GRU, num_layers=2),
    "transformer": lambda: [
        nn.Flatten(2),
        nn.Linear(16, 4),
        nn.TransformerEncoderLayer(4, 2, 4, batch_first=True),
        Do(lambda x: x.amax(1)),
    ],
}


def centred(layers, inputs, *tail):
    """A head whose scores are standardised over the inputs, so that all three labels occur."""
    body = nn.Sequential(*layers, nn.Flatten())
    body(inputs)  # gives batch norms their statistics
    features = body.eval()(inputs).detach()
    head = nn.Linear(features.shape[1], 3)
    with torch.no_grad():
        head.weight /= head(features).std(dim=0)[:, None]
        head.bias -= head(features).mean(dim=0)
    return nn.Sequential(body, head, *tail).eval()


def network(kind, seed=0):
    torch.manual_seed(seed)
    tiles = VideoTiles(torch.randn(2, 4, 4).numpy(), tiles=(2, 2, 2), fill=0)
    module = centred(LAYERS[kind](), torch.tensor(tiles.inputs(ROWS)), *[nn.Softmax(1)] * (kind == "conv2d"))
    return module, tiles, lambda batch: module(torch.as_tensor(batch)).argmax(dim=1).numpy()


@pytest.fixture(scope="module", params=LAYERS)
def read(request):
    module, tiles, predict = network(request.param)
    return Explainer(module, tiles, white_box=True), module, predict


def test_against_every_input(read, monkeypatch):
    monkeypatch.setattr(prover, "_MAX_LISTED", 1)  # so that bounds, not listing, do the work
    explainer, _, predict = read
    labels, rng = predict(explainer.vocabulary.inputs(ROWS)), np.random.default_rng(0)
    why = check_proofs(explainer, ROWS, labels, np.ones(8, bool), predict)
    for formula in (why.formula, why.formula | random_formula(rng, 8), random_formula(rng, 8)):
        assert explainer.validate(formula, implies=True).holds == (labels[formula(ROWS)] == why.label).all()


def test_bounds_enclose_the_scores(read):
    explainer, _, _ = read
    form, rng = explainer._inquiry.white_box.form, np.random.default_rng(0)
    bounds, scores = Bounds(form.graph, form.inputs, form.epsilon), form.graph.scores(ROWS.astype(float))
    for _ in range(30):
        low, high = np.sort(rng.integers(2, size=(2, 8)), axis=0)
        bounds.propagate(low.astype(float), high.astype(float))
        below, above = bounds.extent(form.graph.outputs.toarray())
        inside = scores[((low <= ROWS) & (high >= ROWS)).all(axis=1)]
        assert ((below <= inside + 1e-9) & (inside <= above + 1e-9)).all()


def test_the_cnf_is_the_fixed_point_pass_bit_for_bit(read):
    form = read[0]._inquiry.white_box.form
    fixed, circuit, rows = quantise(form, 5), Circuit(), ROWS[::11]
    inputs, scores = wire(circuit, fixed)
    with Solver(circuit.clauses, top=circuit.top) as solver:
        for row, expected in zip(rows, fixed.forward(rows).tolist(), strict=True):
            assert solver.solve(
                [literal for part, bit in zip(inputs, row, strict=True) for literal in part.setting(int(bit))]
            )
            assert [
                sum(weight for literal, weight in score.items() if solver.value(literal)) for score in scores
            ] == expected
    wide = quantise(form, 16).forward(ROWS).argmax(axis=1)
    assert (wide == form.graph.scores(ROWS.astype(float)).argmax(axis=1)).mean() > 0.85


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_lie_within_their_enclosures(name):
    rng, function = np.random.default_rng(0), ACTIVATIONS[name]
    low, high = np.sort(
        rng.normal(size=(2, 3000)) * 10.0 ** rng.uniform(-3, 1.3, 3000) + rng.normal(size=3000), axis=0
    )
    low, high = (
        np.sort(np.abs([low, high]) + 1e-5, axis=0) if name in ("rsqrt", "reciprocal") else (low, high)
    )
    enclosure, x = function.enclose(low, high), np.linspace(low, high, 301)
    y = function.value(x)
    slack = 1e-9 * (1 + np.abs(y).max(axis=0))
    assert (
        (enclosure.below - slack <= y - enclosure.slope * x)
        & (y - enclosure.slope * x <= enclosure.above + slack)
    ).all()
    assert ((enclosure.low - slack <= y) & (y <= enclosure.high + slack)).all()


def test_frame_features_with_listing():
    torch.manual_seed(1)
    frames, rows = Frames(torch.randn(10, 16).numpy()), all_rows(10)
    module = centred(recurrent(nn.GRU), torch.tensor(frames.inputs(rows)))

    def predict(batch):
        return module(torch.as_tensor(batch)).argmax(dim=1).numpy()

    check_proofs(
        Explainer(module, frames, white_box=True), rows, predict(frames.inputs(rows)), rows[-1], predict
    )


@pytest.mark.parametrize("activation", [nn.ReLU, nn.Tanh])
def test_pixels_within_epsilon(activation):
    torch.manual_seed(0)
    image = torch.rand(3, 3)
    corners = (image + 0.2 * torch.tensor(2 * all_rows(9) - 1.0).reshape(-1, 3, 3).float()).clamp(0, 1)
    module = centred([nn.Flatten(), nn.Linear(9, 12), activation(), nn.Linear(12, 8), activation()], corners)
    why = Explainer(module, Pixels(image.numpy(), epsilon=0.2), white_box=True).why()
    assert why.evidence.kind == "proved"
    inputs = torch.cat([corners, (image + 0.4 * torch.rand(20_000, 3, 3) - 0.2).clamp(0, 1)]).flatten(1)
    inputs[:, why.variables] = image.flatten()[list(why.variables)]
    assert (module(inputs).argmax(dim=1) == why.label).all()
    witnesses = torch.tensor(why.witnesses)
    assert (module(witnesses).argmax(dim=1) != why.label).all()
    assert (witnesses - image).abs().max() <= 0.2 + 1e-6
    assert 0 <= witnesses.min() <= witnesses.max() <= 1


def test_a_why_over_hidden_units():
    module, tiles, _ = network("linear")
    explainer = Explainer(module, tiles, white_box=True)
    why = explainer.why(layer="0.2")
    units = module[0](torch.tensor(tiles.inputs(ROWS))).detach()
    assert (why.evidence.kind, why.features[0][:4]) == ("proved", "unit")
    mixed = units[torch.randint(256, (5000, 6)), torch.arange(6)]
    mixed[:, why.variables] = units[-1, list(why.variables)]
    assert (module[1](mixed).argmax(dim=1) == why.label).all()
    assert (module[1](torch.tensor(why.witnesses)).argmax(dim=1) != why.label).all()
    with pytest.raises(ValueError, match="no layer 'fc'"):
        explainer.why(layer="fc")


@pytest.mark.parametrize("white_box", [True, False])
def test_a_margin_within_rounding_is_never_proved(white_box):
    linear = nn.Linear(6, 2)
    with torch.no_grad():
        linear.weight.copy_(torch.tensor([[0.1] * 6, [0.0] * 6]))
        linear.bias.copy_(torch.tensor([0.3, 0.3 - 1e-8]))  # with no bit set, the scores all but tie
    explainer = Explainer(linear, Bits(6, at=np.ones(6)), white_box=white_box)
    why, why_not = explainer.why(), explainer.why_not()
    assert "proved" not in (why.evidence.kind, why_not.evidence.kind)


def test_exact_ties_in_a_binarised_network_are_settled():
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(8, 6), Do(torch.sign), nn.Linear(6, 3))
    for weights in module.parameters():
        weights.data = weights.data.sign()

    def predict(batch):
        return module(torch.as_tensor(batch).float()).argmax(dim=1).numpy()

    check_proofs(
        Explainer(module, Bits(8, at=ROWS[77]), white_box=True), ROWS, predict(ROWS), ROWS[77], predict
    )


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (torch.cos, "cos"),
        (lambda x: x if x.sum() > 0 else -x, "cannot export"),
        (lambda x: x / (1 + x * x), "division"),
    ],
)
def test_what_cannot_be_read_is_named_or_tested(function, name):
    module = nn.Sequential(Do(function), nn.Linear(12, 2))
    with pytest.raises(ValueError, match=name):
        Explainer(module, Bits(12), white_box=True)
    why = Explainer(module, Bits(12, at=np.ones(12))).why()
    assert why.evidence.kind != "proved"
    assert name in str(why)


def test_preprocessing_is_checked_but_not_read():
    module, tiles, _ = network("linear")
    scaled = Explainer(TorchVideo(module, preprocess=lambda clip: clip * 2, frames=2), tiles).why()
    assert str(scaled.evidence).startswith("proved for the encoding")
    with pytest.raises(ValueError, match="preprocessing"):
        Explainer(
            TorchVideo(module, preprocess=lambda clip: clip / (1 + clip.std()), frames=2),
            tiles,
            white_box=True,
        )


def test_arithmetic_that_wraps_round_is_not_read():
    module = Do(lambda x: torch.stack([x[:, 0] * 0.0 + 100.5, (x[:, 0] - x[:, 1]).float()], 1))
    with pytest.raises(ValueError, match="uint8"):
        Explainer(module, Table(np.array([[50, 45], [45, 10], [90, 46]], np.uint8), 0), white_box=True)


def test_a_layer_that_a_skip_connection_goes_round_is_refused():
    module, tiles, _ = network("residual")
    with pytest.raises(ValueError, match="skip connection"):
        Explainer(module, tiles).why(layer="0.0.parts.0")
