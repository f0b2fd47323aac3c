"""CSV files as people save them."""

import csv
import io
import itertools
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from activexai.logic.limits import TABLE_VALUES
from activexai.text_files import read_text

SUFFIXES = (".csv", ".tsv", ".txt")
# Of two that split the rows equally well, the earlier wins: a comma may be a decimal one.
_SEPARATORS, _ROWS_SAMPLED = "\t;|,", 100
_NO_SEPARATOR = "\x1f"

#: A row's line number and its cells.
Row = tuple[int, list[str]]


def read_sheet(path: Path, encoding: str | None = None, *, alone: Collection[str] = ()) -> Any:
    """A DataFrame of the cells' text, without titles and empty rows. Its `attrs` has the separator.

    A first line that is one of the names in `alone` heads the only column, whatever the cells below hold.
    """
    import pandas as pd

    text = read_text(path, encoding)
    try:
        separator = _separator(text, alone)
        TABLE_VALUES.check(text.count(separator) + text.count("\n"), path, "give a sample of its rows")
        rows = list(_rows(text, separator))
    except csv.Error as error:
        raise ValueError(f"{path} cannot be read as CSV: {error}") from None
    width = _usual_width(rows)
    used = max((sum(map(bool, row)) for _, row in rows[:_ROWS_SAMPLED] if len(row) == width), default=0)
    titles = itertools.takewhile(lambda pair: _is_title(*pair, width, used), itertools.pairwise(rows))
    del rows[: sum(1 for _ in titles)]
    if len(rows) < 2:
        raise ValueError(f"{path} needs a header and at least one row")
    if len(header := rows[0][1]) == width - 1:
        if not any(row[-1] for _, row in rows[1:]):  # the rows end with a separator
            header.append("")
        elif len({row[0] for _, row in rows[1:]}) == len(rows) - 1:  # they start with their names, as R's do
            header.insert(0, "")
        else:
            raise ValueError(f"{path}, line {rows[1][0]}: {width} cells, where the header has {width - 1}")
    for line, row in rows:
        if len(row) < width or any(row[width:]):
            raise ValueError(f"{path}, line {line}: {len(row)} cells, where most rows have {width}")
    sheet = pd.DataFrame([row[:width] for _, row in rows[1:]], columns=header[:width], dtype=object)
    sheet = sheet.loc[:, [bool(name.strip()) for name in sheet.columns]]  # a saved index, or padding
    if twice := [name for name, count in Counter(sheet.columns).items() if count > 1]:
        raise ValueError(f"{path} has two columns called {twice[0]!r}, or no header")
    sheet.attrs["separator"] = separator
    return sheet


def folded(text: str) -> str:
    """Without what differs between spellings that look alike: case, spacing, and how accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def find_column(sheet: Any, name: str) -> str | None:
    """The sheet's own spelling of a column's name. LightGBM writes a space as an underscore."""
    if name in sheet.columns:
        return name
    wanted = folded(name.replace("_", " "))
    alike = [own for own in sheet.columns.tolist() if folded(own.replace("_", " ")) == wanted]
    if len(alike) > 1:
        raise ValueError(f"both {alike[0]!r} and {alike[1]!r} could be the column {name!r}")
    return alike[0] if alike else None


def named(sheet: Any, name: str, subject: object = "the table") -> str:
    if (column := find_column(sheet, name)) is None:
        raise ValueError(
            f"{subject} has no column {name!r}; it has {', '.join(map(repr, sheet.columns[:20]))}"
        )
    return column


def _separator(text: str, alone: Collection[str]) -> str:
    if any(folded(row[0]) in alone for _, row in itertools.islice(_rows(text, _NO_SEPARATOR), 1)):
        return _NO_SEPARATOR
    return max(_SEPARATORS, key=lambda one: _fit(list(itertools.islice(_rows(text, one), _ROWS_SAMPLED))))


def _rows(text: str, separator: str) -> Iterator[Row]:
    # A quote counts only at the start of a cell. Elsewhere a space may belong to a model's categories.
    spaced = f'{separator} "' in text
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=spaced)
    return ((reader.line_num, row) for row in reader if any(map(str.strip, row)))


def _is_title(row: Row, below: Row, width: int, used: int) -> bool:
    (line, cells), filled = row, sum(map(bool, row[1]))
    set_apart = below[0] > line + 1 and len(cells) != width
    return set_apart or (
        2 * filled <= used and (filled < used - 1 or bool(cells[0]) > bool(cells[-1]) or len(cells) < width)
    )


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row) for _, row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _fit(rows: list[Row]) -> int:
    """How many rows a separator splits alike. One that splits few of them is only part of some text."""
    width = _usual_width(rows)
    return sum(len(row) == width for _, row in rows) * (width > 1)
