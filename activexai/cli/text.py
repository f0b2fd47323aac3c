"""Explain a text model's label by the words that matter."""

import argparse
import re
from functools import partial
from pathlib import Path

from activexai.cli.asking import add_question_arguments, ask, questions
from activexai.cli.common import add_explainer_arguments
from activexai.cli.models import add_model_arguments, load_model
from activexai.oracles import HuggingFaceText
from activexai.oracles.huggingface import DEFAULT_TEXT_MODEL
from activexai.text_files import read_text
from activexai.vocab import Words


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="text files")
    parser.add_argument("--text", help="the text itself, in place of a file")
    parser.add_argument("--lines", action="store_true", help="each line of a file is a text of its own")
    parser.add_argument(
        "--fill", default="", help="what stands for a word left out, such as [MASK] (nothing)"
    )
    add_model_arguments(parser, DEFAULT_TEXT_MODEL)
    add_question_arguments(parser)
    add_explainer_arguments(parser)


def run(options: argparse.Namespace) -> None:
    if bool(options.files) == (options.text is not None):
        raise ValueError("give either text files or --text")
    texts = {
        str(path): re.sub(r"\r\n?", "\n", read_text(path, options.encoding)) for path in options.files
    } or {"text": options.text}
    if options.lines:
        texts = {
            f"{name}, line {number}": line
            for name, text in texts.items()
            for number, line in enumerate(text.split("\n"), 1)
            if line.strip()
        }
    if not any(map(str.strip, texts.values())):
        raise ValueError("the text has no words")
    oracle = load_model(options, HuggingFaceText, "text")
    instances = {name: partial(Words, text.strip(), fill=options.fill) for name, text in texts.items()}
    ask(oracle, instances, questions(options, oracle), options)
