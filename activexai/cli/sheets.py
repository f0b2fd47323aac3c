"""CSV files as people save them."""

import csv
import io
import itertools
import json
from collections import Counter
from pathlib import Path
from typing import Any

# Of two that split the rows equally well, the earlier wins: a comma may be a decimal one.
_SEPARATORS, _ROWS_SAMPLED = "\t;|,", 100
_NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?")
_POINTED = r"[-+]?(?:\d+|[1-9]\d{0,2}(?:,\d{3})+|(?=\.\d))(?:\.\d*)?(?:e[-+]?\d+)?"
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
    rows = list(
        itertools.dropwhile(lambda row: len(row[1]) != width or 2 * sum(map(bool, row[1])) <= used, rows)
    )
    if len(rows) < 2:
        raise ValueError(f"{path} needs a header and at least one row")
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
    unclear = [name for name in sheet if name in points & commas and given[name].str.contains(",").any()]
    if unclear and points <= commas <= points and sheet.attrs["separator"] != ";":
        raise ValueError(f"in the column {unclear[0]!r}, a comma may mark decimals or thousands; remove it")
    decimal_commas = points <= commas and bool(commas - points or unclear)
    columns = {}
    for name, column in cells.items():
        if name in points | commas:
            swap = name in commas and (decimal_commas or name not in points)
            digits = (column.str.translate(_SWAPPED) if swap else column).str.replace(",", "")
            digits = digits.mask(column.isin(_NO_NUMBER))
            # pandas' own parser can be a unit off in the last place, which is enough to cross a threshold.
            whole = digits.str.fullmatch(r"[-+]?\d{1,18}", na=False).all()
            columns[name] = digits.to_numpy(object).astype(int if whole else float)
        elif column.isin(("true", "false")).all():
            columns[name] = column == "true"
        else:
            columns[name] = sheet[name].mask(column == "").infer_objects()
    return pd.DataFrame(columns)


def _rows(text: str, separator: str) -> Any:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    return ((reader.line_num, row) for row in reader if any(map(str.strip, row)))


def _usual_width(rows: list[tuple[int, list[str]]]) -> int:
    widths = Counter(len(row) for _, row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _fit(rows: list[tuple[int, list[str]]]) -> int:
    """How many rows a separator splits alike. One that splits few of them is only part of some text."""
    width = _usual_width(rows)
    return sum(len(row) == width for _, row in rows) * (width > 1)
