"""The `activexai` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from activexai.cli import audit, check, demo, image, plan, show, table, text, video
from activexai.oracles.blame import models_fault

BAD_INPUT, INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: {message}\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="activexai", description="Explain a model's decision with a short Boolean formula.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (video, image, text, table, plan, audit, demo, show, check):
        name = command.__name__.rpartition(".")[2]
        subparser = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    options = parser.parse_args(arguments)
    try:
        options.run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("activexai: interrupted", file=sys.stderr)
        return INTERRUPTED
    except Exception as error:
        if (cause := _cause(error)) is None:
            raise
        print("activexai:", *cause.split(), file=sys.stderr)
        _drop_unwritable_output()
        return BAD_INPUT
    return 0


def _cause(error: Exception) -> str | None:
    """`None` for a bug of ours, which should show its traceback."""
    if fault := models_fault(error):
        return fault
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) if isinstance(error, ImportError | OSError | ValueError) else None


def _drop_unwritable_output() -> None:
    """Python would try it again on exit, and complain a second time."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
