"""Explain an image model's label for one image or several."""

import argparse
from functools import partial

from activexai.cli.asking import add_question_arguments, ask, questions
from activexai.cli.common import add_explainer_arguments, whole_numbers
from activexai.cli.models import add_model_arguments, load_model
from activexai.cli.regions import add_region_arguments, named_masks
from activexai.oracles import HuggingFaceImage
from activexai.oracles.huggingface import DEFAULT_IMAGE_MODEL
from activexai.vocab import ImageTiles
from activexai.vocab.image import IMAGE_FILLS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="image files")
    add_model_arguments(parser, DEFAULT_IMAGE_MODEL)
    add_question_arguments(parser)
    parts = parser.add_argument_group("parts")
    parts.add_argument(
        "--tiles",
        type=lambda text: text if text == "pixels" else whole_numbers(2, "8,8")(text),
        metavar="R,C",
        help="in rows and columns, or 'pixels' (8,8)",
    )
    parts.add_argument("--segments", type=int, metavar="N", help="about this many superpixels instead")
    add_region_arguments(parts, IMAGE_FILLS)
    add_explainer_arguments(parser)


def run(options: argparse.Namespace) -> None:
    parts = {name: getattr(options, name) for name in ("tiles", "segments", "fill", "refine")}
    masks = named_masks(options.masks)
    images = {path: partial(ImageTiles, path, masks=masks, **parts) for path in options.images}
    if len(images) == 1:
        images[options.images[0]]()  # a bad file is refused before the model loads
    oracle = load_model(options, HuggingFaceImage, "image")
    ask(oracle, images, questions(options, oracle), options)
