"""CSV files as people save them."""

import csv
import io
import itertools
import json
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from activexai.vocab.conditions import is_missing

# Of two that split the rows equally well, the earlier wins: a comma may be a decimal one.
_SEPARATORS, _ROWS_SAMPLED = "\t;|,", 100
_NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?")
_POINTED = r"[-+]?inf|[-+]?(?:\d+|[1-9]\d{0,2}(?:,\d{3})+|(?=\.\d))(?:\.\d*)?(?:e[-+]?\d+)?"
_TEXT = object()
_SWAPPED = str.maketrans(".,", ",.")


def read_sheet(path: Path) -> Any:
    """A DataFrame of the cells' text, without titles and empty rows. Its `attrs` has the separator."""
    import pandas as pd

    content = path.read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))
        separator = max(
            _SEPARATORS, key=lambda one: _fit(list(itertools.islice(_rows(text, one), _ROWS_SAMPLED)))
        )
        rows = list(_rows(text, separator))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise ValueError(f"{path} cannot be read as CSV: {error}") from None
    width = _usual_width(rows)
    used = max((sum(map(bool, row)) for _, row in rows[:_ROWS_SAMPLED] if len(row) == width), default=0)
    while len(rows) > 1 and _is_title(rows[0], rows[1], width, used):
        del rows[0]
    if len(rows) < 2:
        raise ValueError(f"{path} needs a header and at least one row")
    if (
        len(header := rows[0][1]) == width - 1
    ):  # the rows end with a separator, or start with their names, as R's do
        header.insert(0 if any(row[-1] for _, row in rows[1:]) else width, "")
    for line, row in rows:
        if len(row) < width or any(row[width:]):
            raise ValueError(f"{path}, line {line}: {len(row)} cells, where the header has {width}")
    sheet = pd.DataFrame([row[:width] for _, row in rows[1:]], columns=rows[0][1], dtype=object)
    sheet = sheet.loc[:, [bool(name.strip()) for name in sheet.columns]]  # a saved index, or padding
    if twice := [name for name, count in Counter(sheet.columns).items() if count > 1]:
        raise ValueError(f"{path} has two columns called {twice[0]!r}, or no header")
    sheet.attrs["separator"] = separator
    return sheet


def find_column(sheet: Any, name: str) -> str | None:
    """The sheet's own spelling of a column's name."""
    if name in sheet.columns:
        return name
    alike = [own for own in sheet.columns if own.strip().casefold() == name.strip().casefold()]
    if len(alike) > 1:
        raise ValueError(f"both {alike[0]!r} and {alike[1]!r} could be the column {name!r}")
    return alike[0] if alike else None


def typed(sheet: Any) -> Any:
    """Numbers and Booleans where a whole column is such. Among text, only an empty cell is missing."""
    import pandas as pd

    cells = {name: column.str.strip().str.lower() for name, column in sheet.items()}
    given = {name: pd.Series(column[~column.isin(_NO_NUMBER)].unique()) for name, column in cells.items()}
    points = {name for name, values in given.items() if len(values) and values.str.fullmatch(_POINTED).all()}
    commas = {
        name
        for name, values in given.items()
        if len(values) and values.str.translate(_SWAPPED).str.fullmatch(_POINTED).all()
    }
    marks = "[.,]" if sheet.attrs["separator"] == ";" else ","  # semicolons go with either convention
    unclear = [name for name in sheet if name in points & commas and given[name].str.contains(marks).any()]
    if unclear and points == commas:
        example = next(value for value in given[unclear[0]] if not value.lstrip("+-").isdecimal())
        raise ValueError(
            f"in the column {unclear[0]!r}, {example} may have decimals or thousands; save it otherwise"
        )
    decimal_commas = points < commas
    columns = {}
    for name, column in cells.items():
        if name in points | commas:
            swap = name in commas and (decimal_commas or name not in points)
            digits = (column.str.translate(_SWAPPED) if swap else column).str.replace(",", "")
            digits = digits.mask(column.isin(_NO_NUMBER))
            # pandas' own parser can be a unit off in the last place, which is enough to cross a threshold.
            whole = digits.str.fullmatch(r"[-+]?\d{1,18}", na=False).all()
            columns[name] = digits.to_numpy(object).astype(int if whole else float)
        elif len(given[name]) and given[name].isin(("true", "false")).all():
            columns[name] = column.map({"true": True, "false": False})
        else:
            columns[name] = sheet[name].mask(column == "").infer_objects()
    return pd.DataFrame(columns)


def as_categories(column: Any, categories: Any) -> Any:
    """The cells as the categories that a model knows, however those were read when it was fitted."""

    def folded(value: Any) -> Any:
        text = str(value).strip().lower()
        with suppress(ValueError):
            return "" if text in _NO_NUMBER else float(text)
        return text

    # Later entries win: an exact spelling over a folded one, and a missing value over text that is like one.
    known = {folded(one): one for one in categories if folded(one) != "" or is_missing(one)}
    exact = {str(one): one for one in categories if not is_missing(one)}
    meanings = {cell: exact.get(cell, known.get(folded(cell), _TEXT)) for cell in column.unique()}
    plain = typed(column.to_frame()).iloc[:, 0].astype(object)
    return plain.where(column.map(lambda cell: meanings[cell] is _TEXT), column.map(meanings)).infer_objects()


def _rows(text: str, separator: str) -> Any:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    return ((reader.line_num, row) for row in reader if any(map(str.strip, row)))


def _is_title(row: tuple[int, list[str]], below: tuple[int, list[str]], width: int, used: int) -> bool:
    (line, cells), filled = row, sum(map(bool, row[1]))
    set_apart = below[0] > line + 1 and len(cells) != width
    return set_apart or (
        2 * filled <= used and (filled < used - 1 or bool(cells[0]) > bool(cells[-1]) or len(cells) < width)
    )


def _usual_width(rows: list[tuple[int, list[str]]]) -> int:
    widths = Counter(len(row) for _, row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _fit(rows: list[tuple[int, list[str]]]) -> int:
    """How many rows a separator splits alike. One that splits few of them is only part of some text."""
    width = _usual_width(rows)
    return sum(len(row) == width for _, row in rows) * (width > 1)
