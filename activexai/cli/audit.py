"""Audit and repair other tools' explanations of a table's rows."""

import argparse
import re
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from activexai.cli.asking import ask
from activexai.cli.cells import typed
from activexai.cli.common import add_explainer_arguments
from activexai.cli.models import unpickled
from activexai.cli.sheets import SUFFIXES, find_column, named, read_sheet
from activexai.cli.table import add_table_arguments, chosen_rows, load_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    group = parser.add_argument_group("claims")
    claims = group.add_mutually_exclusive_group(required=True)
    claims.add_argument(
        "--claims",
        type=Path,
        metavar="FILE",
        help="a CSV with a column `features` or with attributions, or explanation objects saved by joblib",
    )
    claims.add_argument("--features", nargs="+", metavar="COLUMN", help="one claim for every row")
    group.add_argument("--size", type=int, metavar="N", help="take only the first N features of each claim")
    group.add_argument("--count", action="store_true", help="instead: count each claim's true precision")
    group.add_argument("--radius", type=int, metavar="N", help="count within so many changed columns")
    add_explainer_arguments(parser)


def run(options: argparse.Namespace) -> None:
    if options.radius is not None and not options.count:
        raise ValueError("--radius goes with --count")
    oracle, table = load_table(options)
    rows = chosen_rows(options.row or "all", len(table.data))
    if options.features:
        claims = dict.fromkeys(rows, tuple(named(table.data, name) for name in options.features))
    else:
        claims = _read(options, table.data, rows)
    asking = (
        partial(methodcaller, "count", radius=options.radius)
        if options.count
        else partial(methodcaller, "audit")
    )
    questions: list[Any] = [asking(claim, size=options.size) for claim in claims.values()]
    ask(oracle, {f"row {row}": partial(table.at, row) for row in claims}, [questions], options)


def _read(options: argparse.Namespace, data: Any, rows: list[int]) -> dict[int, Any]:
    """Claims are for the rows that they name, or else one for each of the table's rows, or of those chosen."""
    path, chosen = options.claims, options.row is not None
    numbers, claims = (
        _from_sheet(path, options.encoding, data) if path.suffix.lower() in SUFFIXES else _from_objects(path)
    )
    if not claims:
        raise ValueError(f"{path} holds no claims")
    if numbers is None and len(claims) not in (len(data), len(rows)):
        raise ValueError(f"{path} has {len(claims):,} claims for {len(rows):,} rows; say which with --row")
    by_row = dict(
        zip(numbers or (range(len(data)) if len(claims) == len(data) else rows), claims, strict=True)
    )
    if chosen and (absent := [row for row in rows if row not in by_row]):
        raise ValueError(f"{path} has no claim for row {absent[0]}")
    return {row: by_row[row] for row in rows} if chosen else by_row


def _from_objects(path: Path) -> tuple[list[int] | None, list[Any]]:
    saved = unpickled(path, "a CSV or a file")
    if isinstance(saved, dict):
        if odd := [row for row in saved if not str(row).isdecimal()]:
            raise ValueError(f"the keys in {path} must be the numbers of rows, not {odd[0]!r}")
        return [int(row) for row in saved], list(saved.values())
    if not hasattr(saved, "__len__"):
        return None, [saved]
    return None, [
        saved.iloc[place] if hasattr(saved, "iloc") else saved[place] for place in range(len(saved))
    ]


def _from_sheet(path: Path, encoding: str | None, data: Any) -> tuple[list[int] | None, list[Any]]:
    sheet = read_sheet(path, encoding, alone=["features"])
    row, features = (None if name in data else find_column(sheet, name) for name in ("row", "features"))
    numbers = (
        None if row is None else [number for text in sheet[row] for number in chosen_rows(text, len(data))]
    )
    if numbers is not None and not len(set(numbers)) == len(numbers) == len(sheet):
        raise ValueError(f"each claim in {path} must be for one row of its own")
    if features is not None:
        return numbers, [_listed(text, data) for text in sheet[features]]
    weights = typed(sheet[[named(sheet, name, path) for name in data.columns]], sheet.columns)
    for name, column in weights.items():
        if column.dtype.kind not in "biuf" and column.notna().any():
            raise ValueError(f"in {path}, the column {name!r} must hold only attributions, as numbers")
    return numbers, [
        row for _, row in weights.set_axis(data.columns, axis=1).astype(float).fillna(0).iterrows()
    ]


def _listed(text: str, data: Any) -> list[str]:
    """The columns in a cell such as `age; debt`, or `['age', 'debt']`, as pandas saves a list."""
    if whole := find_column(data, text):
        return [whole]
    if text.lstrip().startswith(("['", '["', "[]")):
        names = [single or double for single, double in re.findall(r"'([^']*)'|\"([^\"]*)\"", text)]
    else:
        names = re.split(r"[;|+\t]|,(?![^()]{0,200}\))", text)
    return [named(data, name) for name in names if name.strip()]
