"""Explain a model's label for rows of a CSV file, or give a rule for a class."""

import argparse
import itertools
import re
from collections.abc import Callable
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from activexai.cli.asking import add_question_arguments, ask, questions
from activexai.cli.cells import typed
from activexai.cli.common import add_explainer_arguments
from activexai.cli.fitted import as_model_takes
from activexai.cli.models import add_model_arguments, label_of, load_model
from activexai.cli.sheets import named, read_sheet
from activexai.explainer import Explainer
from activexai.oracles.base import Oracle
from activexai.oracles.estimator import Estimator
from activexai.vocab import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    question = add_question_arguments(parser, "a rule for the row's label, or for --target")
    question.add_argument("--implies", action="store_true", help="the rule need only be enough for the label")
    instead = question.add_mutually_exclusive_group()
    instead.add_argument("--all", type=int, metavar="N", help="up to N whys, and as many why-nots")
    instead.add_argument("--roles", action="store_true", help="which columns are in every why, some or none")
    instead.add_argument("--without", nargs="+", metavar="COLUMN", help="can a why do without these?")
    instead.add_argument("--realistic", action="store_true", help="the why need hold only on the real rows")
    question.add_argument("--locked", nargs="+", default=[], metavar="COLUMN", help="a why-not leaves these")
    add_explainer_arguments(parser)


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a CSV file with a header")
    group = parser.add_argument_group("table")
    group.add_argument("--row", metavar="N", help="counted from 0; several as 3,8,10-19, or all")
    group.add_argument(
        "--drop", nargs="+", default=[], metavar="COLUMN", help="the model does not take these"
    )
    group.add_argument(
        "--categorical", nargs="+", default=[], metavar="COLUMN", help="numbers that are codes"
    )
    group.add_argument(
        "--constraint", action="append", default=[], metavar="TEST", help="every possible row meets this"
    )
    add_model_arguments(parser, None)


def run(options: argparse.Namespace) -> None:
    if options.row is None and (not options.rule or options.why_not is not None):
        raise ValueError("say which --row to explain, or ask for a --rule")
    oracle, table = load_table(options)
    options.locked = [named(table.data, name) for name in options.locked]
    asked = questions(options, oracle)
    if options.rule:
        asked[0] = methodcaller("rule", implies=options.implies, max_size=options.max_size)
    elif options.realistic or options.roles:
        asked[0] = methodcaller("roles") if options.roles else methodcaller("why", realistic=True)
    elif options.without:
        asked[0] = methodcaller("without", [named(table.data, name) for name in options.without])
    rows = [None] if options.row is None else chosen_rows(options.row, len(table.data))
    if options.all is not None:
        if len(rows) > 1 or options.all < 1 or options.rule:
            raise ValueError("--all takes a count of 1 or more, and is for one row's whys")
        every = [
            methodcaller("all_why"),
            methodcaller("all_why_not", label_of(options.why_not, oracle), locked=options.locked),
        ]
        asked = [partial(_first, options.all, question) for question in every[: len(asked)]]
    ask(oracle, {f"row {row}": partial(table.at, row) for row in rows}, asked, options)


def _first(count: int, question: Callable[[Explainer], Any], explainer: Explainer) -> Any:
    return itertools.islice(question(explainer), count)


def load_table(options: argparse.Namespace) -> tuple[Oracle, Table]:
    sheet = read_sheet(options.data, options.encoding)
    sheet = sheet.drop(columns=[named(sheet, name) for name in options.drop])
    oracle = load_model(options)
    coded = [named(sheet, name) for name in options.categorical]
    data = as_model_takes(sheet, oracle, coded) if isinstance(oracle, Estimator) else typed(sheet, coded)
    categorical = [named(data, name) for name in options.categorical]
    return oracle, Table(data, categorical=categorical, constraints=options.constraint)


def chosen_rows(text: str, count: int) -> list[int]:
    if text.strip().lower() == "all":
        return list(range(count))
    rows: list[int] = []
    for part in text.split(","):
        if not (ends := re.fullmatch(r"\s*(\d+)(?:\s*[-–]\s*(\d+))?\s*", part)):
            raise ValueError(f"--row takes numbers such as 3 or 3,8,10-19, or all, not {text!r}")
        first, last = sorted((int(ends[1]), int(ends[2] or ends[1])))
        if last >= count:
            raise ValueError(f"there is no row {last}: the table has {count:,}, counted from 0")
        rows += range(first, last + 1)
    return rows
