"""Torch networks over bits, tiles, tables and boxes of real numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

from activexai.vocab import Ranges, VideoTiles
from experiments.soundness.columns import Data, columns
from experiments.soundness.truth import Case, product, unchanged
from experiments.soundness.weights import extreme, pick

Generator = np.random.Generator


class Do(nn.Module):
    def __init__(self, function: Callable[..., Any], *parts: nn.Module) -> None:
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x: torch.Tensor) -> Any:
        return self.function(x, *self.parts)


def dense(rng: Generator, rows: np.ndarray, depth: int, *activations: str) -> nn.Module:
    activation, parts = pick(rng, *activations), []
    widths = [*rng.integers(3, 11, size=depth).tolist(), pick(rng, 2, 3)]
    dtype = pick(rng, torch.float32, torch.float32, torch.float64)
    for weights, bias in extreme(rng, rows, widths, activation):
        linear = nn.Linear(*weights.shape[::-1])
        linear.weight.data, linear.bias.data = (torch.tensor(part, dtype=dtype) for part in (weights, bias))
        kinds = {"relu": nn.ReLU(inplace=True), "tanh": nn.Tanh(), "sign": Do(torch.sign)}
        parts += [linear, kinds.get(activation, nn.Identity())]
    return nn.Sequential(*parts[:-1], *pick(rng, [], [], [nn.Softmax(1)], [nn.LogSoftmax(1)])).eval()


def predictor(module: nn.Module) -> Callable[[Any], np.ndarray]:
    def predict(batch: Any) -> np.ndarray:
        with torch.no_grad():
            return module(torch.tensor(batch).to(next(module.parameters()).dtype)).argmax(dim=1).numpy()

    return predict


def over_bits(rng: Generator) -> Case:
    count = pick(rng, 6, 10, 13, 14, 15)  # with few bits a prover just lists the inputs
    rows = rng.integers(2, size=(64, count))
    module = dense(rng, rows, rng.integers(1, 4), "relu", "relu", "relu", "tanh", "sign", "identity")
    return Case.of_bits(module, count, predictor(module), rng)


def over_a_table(rng: Generator) -> Case:
    large, gentle = rng.random(2) < (0.5, 0.8)
    data = Data(columns(rng, frame=False, missing=False, categories=False, large=large, gentle=gentle), False)
    module = dense(rng, data.examples(rng, 40)[0], rng.integers(1, 3), "relu", "relu", "tanh", "sign")
    if data.columns[0].dtype == "int64":
        dtype = next(module.parameters()).dtype
        module = nn.Sequential(Do(lambda x: x.to(dtype)), module)
    return data.case(module, predictor(module), rng)


def over_a_box(rng: Generator) -> Case:
    """A few numbers are split, and many go to the integer program."""
    count, dtype = pick(rng, 2, 3, 4, 5, 9, 10), pick(rng, np.float32, np.float64)
    low = rng.normal(size=count) * pick(rng, 1, 1, 100)
    axes = np.linspace(low, low + rng.uniform(0.1, 2, count), 257).astype(dtype).T
    rows = np.column_stack([rng.choice(axis, 64) for axis in axes])
    module = dense(rng, rows, rng.integers(2, 4), *["relu"] * 5, "tanh" if count < 4 else "relu")
    box, home = Ranges(rows[0], axes[:, 0], axes[:, -1]), rows[0].astype(float)

    def batch(points: np.ndarray) -> np.ndarray:
        return points.astype(dtype)

    def climb(points: np.ndarray, low: np.ndarray, high: np.ndarray, label: int) -> np.ndarray:
        """Projected gradient steps, each point towards a rival of its own."""
        logits = module if isinstance(module[-1], nn.Linear) else module[:-1]
        for step in np.geomspace(0.3, 0.002, 24):
            inputs = torch.tensor(points, dtype=module[0].weight.dtype, requires_grad=True)
            scores, places = logits(inputs), torch.arange(len(points))
            rivals = (label + 1 + places % (scores.shape[1] - 1)) % scores.shape[1]
            [slopes] = torch.autograd.grad((scores[places, rivals] - scores[:, label]).sum(), inputs)
            points = (points + step * (high - low) * slopes.sign().numpy()).clip(low, high)
        return batch(points)

    parts = list(axes.astype(float)), home, batch, unchanged, predictor(module), rng
    return Case(module, box, *parts, wide=tuple(range(count)), climb=climb)


def over_tiles(rng: Generator) -> Case:
    torch.manual_seed(rng.integers(2**31))
    shape = pick(rng, (2, 1, 2), (2, 2, 2), (2, 2, 2))
    clip, count = rng.normal(size=(2, 4, 4)).astype(np.float32), int(np.prod(shape))
    tile = np.kron(np.arange(count).reshape(shape), np.ones(np.array(clip.shape) // shape, int))
    axes, firsts = [np.arange(2.0)] * count, np.unique(tile, return_index=True)[1]

    def batch(points: np.ndarray) -> np.ndarray:
        return np.where(points[:, tile] == 1, clip, 0)

    def decode(clips: np.ndarray) -> np.ndarray:
        return unchanged(unchanged(clips)[:, firsts] != 0)

    body, clips = nn.Sequential(*_body(rng), nn.Flatten()), torch.tensor(batch(product(axes)))
    with torch.no_grad():
        body(clips)  # gives batch norms their statistics
        module = nn.Sequential(body, dense(rng, body.eval()(clips).numpy(), 0, "relu").float())
    tiles = VideoTiles(clip, tiles=shape, fill=0)
    parts = axes, np.ones(count), batch, decode, predictor(module), rng
    # A network that is not read may be explained under another fill.
    return Case(module, tiles, *parts, binary=True, options={"white_box": True})


def _body(rng: Generator) -> list[nn.Module]:
    """Layers for clips `(m, 2, 4, 4)`."""
    activation = pick(rng, nn.ReLU(), nn.LeakyReLU(0.2), nn.Hardtanh(-0.3, 0.4), nn.GELU(), nn.Sigmoid())
    pool = pick(rng, nn.MaxPool2d(2), nn.MaxPool2d(3, 2, 1), nn.AvgPool2d(3, 2, 1, count_include_pad=False))
    padding = {"padding": 1, "padding_mode": pick(rng, "zeros", "circular", "reflect", "replicate")}
    recurrent = pick(rng, nn.RNN, nn.LSTM, nn.GRU)(16, 3, batch_first=True)
    return pick(
        rng,
        [nn.Conv2d(2, 4, 3, groups=pick(rng, 1, 2), **padding), nn.BatchNorm2d(4), activation, pool],
        [nn.Unflatten(1, (1, 2)), nn.Conv3d(1, 3, 2), activation, nn.AdaptiveAvgPool3d((1, 2, 1))],
        [nn.Flatten(2), nn.Conv1d(2, 3, 3, stride=2, dilation=2), activation, Do(lambda x: x.amax(2))],
        [Do(lambda x, conv: x + conv(x).relu_(), nn.Conv2d(2, 2, 1)), pool, nn.LayerNorm(2)],
        [Do(lambda x, net: net(x.flatten(2))[0][:, -1], recurrent)],
        [nn.Flatten(2), nn.Linear(16, 4), nn.TransformerEncoderLayer(4, 2, 4, 0.0, batch_first=True)],
    )
