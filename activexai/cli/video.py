"""Explain a video model's label for a clip."""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from activexai.cli.common import (
    add_explainer_arguments,
    export,
    imported,
    make_explainer,
    report,
    whole_numbers,
)
from activexai.extras import require
from activexai.oracles import HuggingFaceVideo
from activexai.oracles.adapt import as_oracle
from activexai.oracles.base import Oracle
from activexai.oracles.huggingface import DEFAULT_MODEL
from activexai.oracles.targets import find_label
from activexai.results import Result
from activexai.vocab import VideoTiles
from activexai.vocab.video import FILLS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", help="a video file")
    model = parser.add_argument_group("model")
    model.add_argument(
        "--model",
        default=DEFAULT_MODEL,
        help="a Hugging Face name or folder, or PACKAGE:FACTORY (%(default)s)",
    )
    labels = model.add_mutually_exclusive_group()
    labels.add_argument("--labels", help="the labels to choose among, separated by commas")
    labels.add_argument("--labels-file", type=Path, metavar="FILE", help="the same, one on each line")
    model.add_argument("--device", default="cpu", help="where a Hugging Face model runs (%(default)s)")
    question = parser.add_argument_group("question (by default: why this label?)")
    question.add_argument(
        "--why-not",
        nargs="?",
        const="",
        metavar="LABEL",
        help="also: what to hide to get this label, or any other",
    )
    question.add_argument(
        "--rule", action="store_true", help="instead of the why: a rule that implies the label"
    )
    tiles = parser.add_argument_group("tiles")
    tiles.add_argument(
        "--tiles",
        type=whole_numbers(3, "2,4,4"),
        default=(2, 4, 4),
        metavar="T,R,C",
        help="in time, rows and columns (2,4,4)",
    )
    tiles.add_argument(
        "--fill",
        default="grey",
        help=f"what a hidden tile shows: {', '.join(FILLS)} or 0 to 255 (%(default)s)",
    )
    tiles.add_argument("--frames", type=int, metavar="N", help="how many frames a plain function gets (all)")
    add_explainer_arguments(parser)


def run(options: argparse.Namespace) -> None:
    fill = int(options.fill) if options.fill.isdecimal() else options.fill
    tiles = VideoTiles(options.video, tiles=options.tiles, fill=fill, frames=options.frames)
    oracle = _oracle(options)
    other: Any = options.why_not or None
    if other is not None and oracle.labels is not None:
        other = find_label(other, oracle.labels)  # before minutes are spent on the why
    explainer = make_explainer(oracle, tiles, options)

    def answers() -> Iterator[Result]:
        yield explainer.rule(implies=True, max_size=options.max_size) if options.rule else explainer.why()
        if options.why_not is not None:
            yield explainer.why_not(other)

    export(explainer, report(answers(), options), options)


def _oracle(options: argparse.Namespace) -> Oracle:
    labels = None
    if options.labels_file or options.labels:
        given = (
            options.labels_file.read_text("utf-8-sig").splitlines()
            if options.labels_file
            else next(csv.reader([options.labels], skipinitialspace=True))
        )
        labels = [label.strip() for label in given if label.strip()]
        if len(set(labels)) < max(2, len(labels)):
            raise ValueError(f"the labels must be two or more, all different, not {labels}")
    if ":" not in options.model or Path(options.model).exists():
        require("torch", "video")
        require("transformers", "video").logging.set_verbosity_error()
        require("transformers", "video").logging.disable_progress_bar()
        return HuggingFaceVideo(options.model, labels=labels, device=options.device)
    try:
        oracle = as_oracle(imported(options.model)())
    except TypeError as error:
        raise ValueError(
            f"{options.model} must be a factory that takes no arguments and returns a model: {error}"
        ) from None
    if labels is not None:
        if oracle.labels is not None:
            raise ValueError(f"{options.model} has labels of its own, so leave out --labels")
        oracle.labels = labels
    return oracle
