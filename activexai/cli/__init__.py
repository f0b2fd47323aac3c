"""The `activexai` command."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from activexai.cli import audit, check, demo, image, plan, show, table, text, video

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
    except KeyboardInterrupt:
        print("activexai: interrupted", file=sys.stderr)
        return INTERRUPTED
    except (ImportError, OSError, ValueError) as error:
        cause = (
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        )
        print("activexai:", *str(cause).split(), file=sys.stderr)
        return BAD_INPUT
    return 0
