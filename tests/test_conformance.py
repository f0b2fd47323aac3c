"""What every vocabulary and every adapter must do. A new one adds a line to a table here."""

import pickle
import sys
import zlib

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.neighbors import KNeighborsClassifier

from activexai import Explainer, load, oracles, vocab
from activexai.oracles.adapt import as_oracle
from activexai.oracles.cache import digests
from activexai.vocab import (
    Bits,
    Concepts,
    Edges,
    Events,
    Frames,
    Grid,
    ImageTiles,
    Pixels,
    Table,
    VideoTiles,
    Words,
)
from activexai.vocab.examples import Examples
from tests.hub import tiny_image_model, tiny_text_model
from tests.server import serving

RNG = np.random.default_rng(0)
CLIP = RNG.integers(0, 100, (5, 9, 10, 3), dtype=np.uint8)
MASK = np.arange(90).reshape(9, 10) % 10 < 3
PEOPLE = pd.DataFrame(
    {
        "age": RNG.integers(18, 80, 60),
        "pay": np.where(RNG.random(60) < 0.2, np.nan, RNG.random(60)),
        "town": pd.Categorical(RNG.choice(["Oslo", "None", "NA"], 60)),
    }
)
ROADS = nx.grid_2d_graph(3, 3)
VOCABULARIES = {
    "bits": Bits(12, at=np.arange(12) % 2),
    "grid": Grid(RNG.random((4, 5)) < 0.3, fixed=[(1, 2)]),
    "refined grid": Grid(np.zeros((12, 12)), refine=True),
    "regions": Grid(np.eye(4), regions={"door": [(0, 0), (1, 1)], "pallet": [(2, 0), (3, 0)]}),
    "frames": Frames(RNG.random((6, 3))),
    "pixels": Pixels(RNG.random((3, 3)), epsilon=0.1),
    "ranges": vocab.Ranges(np.ones(3), np.zeros(3), np.full(3, 2)),
    "array": Table(RNG.random((30, 4)), 2),
    "frame": Table(PEOPLE, 1),
    "one-hot": Table(pd.get_dummies(PEOPLE), 1),
    "colour": VideoTiles(CLIP),
    "grey": VideoTiles(CLIP[..., 0], fill="blur"),
    "alpha": VideoTiles(np.concatenate([CLIP, CLIP[..., :1]], axis=3), tiles=(1, 3, 2)),
    "float": VideoTiles((CLIP / 255).astype(np.float32), fill="frozen", tiles=(2, 5, 5)),
    "masks": VideoTiles(CLIP, masks={"actor": MASK}, tiles=(2, 1, 1)),
    "refined video": VideoTiles(CLIP, tiles=(4, 8, 8), refine=True),
    "image": ImageTiles(CLIP[0], tiles=(3, 3)),
    "image pixels": ImageTiles(CLIP[0, ..., 0], tiles="pixels"),
    "superpixels": ImageTiles(np.kron(CLIP[0, :3, :3], np.ones((9, 9, 1), np.uint8)), segments=9),
    "segments": ImageTiles(CLIP[0], segments=np.arange(90).reshape(9, 10) % 7),
    "image masks": ImageTiles(CLIP[0], masks={"$cat": MASK}),
    "words": Words("the <b>cost</b> is $5, and the $tax isn't"),
    "edges": Edges(ROADS, closed=[((0, 0), (0, 1))]),
    "concepts": Concepts(RNG.random((20, 5)), at=0),
    "described": Concepts.over(np.arange(40), {"even": lambda n: n % 2 == 0, "big": lambda n: n > 9}, at=4),
    "events": Events(CLIP, 3),
}


def test_every_public_vocabulary_is_here():
    public = {getattr(vocab, name) for name in vocab.__all__} - {vocab.Vocabulary, vocab.Distribution}
    assert public <= {type(one) for one in VOCABULARIES.values()}


def variants(vocabulary):
    """Points that differ from the instance in one variable each."""
    distribution = vocabulary.distribution
    draws = distribution.draw(np.random.default_rng(1), 50)
    first_other = draws[(draws != distribution.centre).argmax(axis=0), np.arange(draws.shape[1])]
    other = distribution.opposite if distribution.binary else first_other
    return np.where(np.diag(distribution.free), other, distribution.centre)[distribution.free]


@pytest.mark.parametrize("name", VOCABULARIES)
def test_points_become_inputs(name):
    vocabulary = VOCABULARIES[name]
    distribution, n = vocabulary.distribution, len(vocabulary)
    rows = distribution.draw(np.random.default_rng(0), 50)
    assert (rows == distribution.centre)[:, ~distribution.free].all()
    assert len({vocabulary.wording(i).name for i in range(n)}) == n
    points = np.vstack([variants(vocabulary), distribution.centre])
    inputs = vocabulary.inputs(points)
    expected = digests(inputs)
    assert len(set(expected)) == len(points)
    if vocabulary.separable and isinstance(inputs, np.ndarray):
        assert (inputs[:-1] != inputs[-1]).reshape(len(points) - 1, -1).sum(axis=0).max() == 1
    if hasattr(vocabulary, "pictures"):
        original = vocabulary.image if isinstance(vocabulary, ImageTiles) else vocabulary.video
        assert inputs.dtype == original.dtype
        assert np.array_equal(inputs[-1], original)
    if isinstance(inputs, np.ndarray):
        inputs[:] = 0
    elif isinstance(inputs[0:1], list) and hasattr(inputs[0], "clear"):
        inputs[-1].clear()
    assert digests(vocabulary.inputs(points)) == expected
    assert digests(pickle.loads(pickle.dumps(vocabulary)).inputs(points)) == expected


@pytest.mark.parametrize("name", VOCABULARIES)
def test_answers_are_found_saved_and_drawn(name, tmp_path):
    vocabulary = VOCABULARIES[name]
    [own] = digests(vocabulary.inputs(vocabulary.distribution.centre[None]))

    def model(batch):  # nothing is assumed of the input but that it can be told from others
        return [digest == own or bool(zlib.crc32(digest) % 2) for digest in digests(batch)]

    def answers():
        explainer = Explainer(model, vocabulary, max_calls=1500, cache=tmp_path / "calls", model_id="m")
        return explainer.why_not(), explainer.why()

    (why_not, why), again = answers(), answers()
    batch = why_not.input if hasattr(why_not.input, "iloc") else [why_not.input]
    assert model(np.array(batch) if isinstance(why_not.input, np.ndarray | np.generic) else batch) == [False]
    assert why_not.variables or isinstance(vocabulary, Examples)
    assert why_not.sentence == again[0].sentence
    assert again[0].calls <= 4
    for result in (why, why_not):
        result.save(tmp_path / "result.json")
        loaded = load(tmp_path / "result.json")
        assert str(loaded) == str(result)
        loaded.save(tmp_path / "result.svg")


def linear(*shape):
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(int(np.prod(shape)), 3))


def scaled(pixels):
    return pixels / 100


def straight(grid):
    return None if grid[0].any() else [(0, 0), (11, 0)]


FLOOR = Grid(np.zeros((12, 12)), fixed=[(0, 0), (11, 0)], flip=0.1)
SUMS = "import sys, json\nfor line in sys.stdin: print(sum(json.loads(line)))"
ADAPTERS = {
    "function": lambda _: (lambda rows: rows.sum(axis=1), "bits"),
    "estimator": lambda _: (KNeighborsClassifier(1).fit(np.eye(12), list("abc") * 4), "bits"),
    "module": lambda _: (linear(12), "bits"),
    "TorchImage": lambda _: (oracles.TorchImage(linear(9, 10, 3), preprocess=scaled), "image"),
    "TorchVideo": lambda _: (oracles.TorchVideo(linear(2, 9, 10, 3), preprocess=scaled, frames=2), "colour"),
    "HuggingFaceImage": lambda folder: (oracles.HuggingFaceImage(tiny_image_model(folder)), "image"),
    "HuggingFaceText": lambda folder: (oracles.HuggingFaceText(tiny_text_model(folder)), "words"),
    "AStar": lambda _: (oracles.AStar((0, 0), (11, 0)), FLOOR),
    "Planner": lambda _: (oracles.Planner(straight), FLOOR),
    "Explorer": lambda _: (oracles.Explorer((0, 0), steps=20), FLOOR),
    "ShortestPath": lambda _: (oracles.ShortestPath((0, 0), (2, 2)), "edges"),
    "GraphPlanner": lambda _: (oracles.GraphPlanner(lambda g: nx.astar_path(g, (0, 0), (2, 2))), "edges"),
    "Command": lambda _: (oracles.Command([sys.executable, "-S", "-c", SUMS]), "bits"),
}


def conforms(model, vocabulary, folder):
    oracle = as_oracle(model, vocabulary)
    prepared = oracle.prepare(vocabulary)
    points = prepared.distribution.draw(np.random.default_rng(0), 6)
    together = oracle.answers(prepared.inputs(points), labelled=oracle.gives_labels)
    assert len(together) == 6
    for point, answer in zip(points, together, strict=True):
        assert answer.agrees_with(*oracle.answers(prepared.inputs(point[None]), labelled=oracle.gives_labels))
    options = {"max_calls": 400, "cache": folder / "calls", "model_id": "m", "white_box": False}
    first, second = (Explainer(model, vocabulary, **options).why_not() for _ in range(2))
    assert first.sentence == second.sentence
    assert second.calls <= 4 or first.evidence.kind == "partial"


@pytest.mark.parametrize("name", ADAPTERS)
def test_adapters(name, tmp_path):
    model, vocabulary = ADAPTERS[name](tmp_path)
    conforms(model, VOCABULARIES.get(vocabulary, vocabulary), tmp_path)


def test_an_endpoint_conforms(tmp_path):
    with serving(lambda body: (200, {"predictions": list(map(sum, body["instances"]))})) as (url, _):
        conforms(oracles.Endpoint(url), VOCABULARIES["bits"], tmp_path)
