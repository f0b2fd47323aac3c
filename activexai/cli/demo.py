"""Explain a route, a small video classifier and a decision tree, with nothing to download."""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from activexai.cli.common import add_output_arguments, report
from activexai.explainer import Explainer
from activexai.oracles import AStar, passes_through
from activexai.results import Result
from activexai.vocab import Bits, Grid, VideoTiles

_WAREHOUSE = """
    ........#...........
    ........#...........
    ..##................
    ..##....#....####...
    ........#....####...
    ........#...........
    ........#...........
    ..##....#....####...
    ..##....#....####...
    ....................
    ........#...........
"""
_MOTIONS = {"rising": (-1, 0), "falling": (1, 0), "rolling left": (0, -1), "rolling right": (0, 1)}
_FRAMES, _SIDE = 8, 32
_ALARM_INPUTS = ["armed", "door open", "window open", "motion", "pet mode", "smoke"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser)


def run(options: argparse.Namespace) -> None:
    report((result for part in (_route, _video, _white_box) for result in part()), options)


def _route() -> Iterator[Result]:
    start, goal, far_door = (1, 4), (18, 5), (8, 9)
    grid = Grid(
        [[cell == "#" for cell in row] for row in _WAREHOUSE.split()], fixed=[start, goal], flip=0.002
    )
    yield Explainer(AStar(start, goal, moves=4), grid, target=passes_through(far_door)).rule()


def _video() -> Iterator[Result]:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    rng = np.random.default_rng(0)
    labels = rng.choice([*_MOTIONS, "empty"], 600)
    clips = np.array([_clip(label, rng) for label in labels])
    model = make_pipeline(FunctionTransformer(_pooled), LogisticRegression(max_iter=500))
    model.fit(clips.reshape(len(clips), -1), labels)
    explainer = Explainer(model, VideoTiles(_clip("rising", rng), fill=40))
    yield explainer.why()
    yield explainer.why_not()


def _clip(label: str, rng: np.random.Generator) -> NDArray[np.uint8]:
    """A bright ball that crosses a noisy dark scene."""
    clip = rng.normal(40, 12, (_FRAMES, _SIDE, _SIDE))
    if label in _MOTIONS:
        path = rng.normal(_SIDE / 2, 3, 2) + np.outer(np.linspace(-11, 11, _FRAMES), _MOTIONS[label])
        distances = np.linalg.norm(np.indices((_SIDE, _SIDE))[None] - path[..., None, None], axis=1)
        clip[distances < 3.5] = 230
    return clip.clip(0, 255).astype(np.uint8)


def _pooled(rows: NDArray[Any]) -> NDArray[Any]:
    blocks = rows.reshape(len(rows), _FRAMES, _SIDE // 4, 4, _SIDE // 4, 4)
    return (blocks.mean(axis=(3, 5)).reshape(len(rows), -1) - 40) / 100


def _white_box() -> Iterator[Result]:
    from sklearn.tree import DecisionTreeClassifier

    names = _ALARM_INPUTS + [f"sensor {number}" for number in range(1, 35)]
    log = np.random.default_rng(0).random((4000, len(names))) < 0.5
    armed, door, window, motion, pet, smoke = log.T[: len(_ALARM_INPUTS)]
    labels = np.where(smoke | (armed & (door | window | (motion & ~pet))), "alarm", "quiet")
    tree = DecisionTreeClassifier(random_state=0).fit(log, labels)
    yield Explainer(tree, Bits(len(names), names=names), target="alarm", white_box=True).rule()
