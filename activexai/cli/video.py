"""Explain a video model's label for a clip, or for each clip in a manifest."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from activexai.cli import manifest, sheets
from activexai.cli.asking import add_question_arguments, ask, questions, survey
from activexai.cli.common import add_explainer_arguments, whole_numbers
from activexai.cli.models import add_model_arguments, load_model
from activexai.cli.regions import add_region_arguments, named_masks
from activexai.oracles import HuggingFaceVideo
from activexai.oracles.huggingface import DEFAULT_MODEL
from activexai.vocab import VideoTiles
from activexai.vocab.fills import FILLS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "video", type=Path, help="a video file, or a .csv with the columns clip, mask and label"
    )
    parser.add_argument(
        "--estimate", action="store_true", help="for a manifest: only say how long it would take"
    )
    add_model_arguments(parser, DEFAULT_MODEL)
    add_question_arguments(parser)
    tiles = parser.add_argument_group("tiles")
    tiles.add_argument(
        "--tiles", type=whole_numbers(3, "2,4,4"), metavar="T,R,C", help="in time, rows and columns (2,4,4)"
    )
    add_region_arguments(tiles, FILLS)
    tiles.add_argument("--frames", type=int, metavar="N", help="how many frames a plain function gets (all)")
    add_explainer_arguments(parser)


def run(options: argparse.Namespace) -> None:
    names, masks = ("tiles", "fill", "frames", "refine"), named_masks(options.masks)
    make: Callable[..., VideoTiles] = partial(VideoTiles, **{name: getattr(options, name) for name in names})
    if options.video.suffix.lower() not in sheets.SUFFIXES:
        if options.estimate:
            raise ValueError("--estimate is for a manifest")
        tiles = make(options.video, masks=masks)  # a bad file is refused before the model loads
        oracle = load_model(options, HuggingFaceVideo, "video")
        ask(oracle, {0: lambda: tiles}, questions(options, oracle), options)
        return
    entries = manifest.read(options.video, options.encoding)
    clips = {name: partial(make, entry.clip, masks=entry.masks or masks) for name, entry in entries.items()}
    oracle = load_model(options, HuggingFaceVideo, "video")
    asked = questions(options, oracle)
    print(manifest.estimate(oracle, clips, options), file=sys.stdout if options.estimate else sys.stderr)
    if not options.estimate:
        survey(oracle, clips, asked, options, [entry.label for entry in entries.values()])
