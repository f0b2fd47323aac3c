"""Print or draw a saved result, without the model."""

import argparse

from activexai.cli.common import add_output_arguments, report
from activexai.storage import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", help="a .json file written by --out or save()")
    add_output_arguments(parser)


def run(options: argparse.Namespace) -> None:
    saved = load(options.result)
    report(saved if isinstance(saved, list) else [saved], options)
