"""Print or draw a saved result, without the model."""

import argparse

from activexai.cli.common import add_output_arguments, report
from activexai.storage import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", help="a .json file written by --out or save()")
    add_output_arguments(parser)


def run(options: argparse.Namespace) -> None:
    saved = load(options.result)
    try:
        report(saved if isinstance(saved, list) else [saved], options)
    except (ImportError, OSError, ValueError):
        raise
    except Exception as error:  # the parts of an edited file need not fit each other
        raise ValueError(f"{options.result} cannot be drawn, and may be damaged: {error!r:.200}") from None
