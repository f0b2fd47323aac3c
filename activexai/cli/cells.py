"""What the text in a sheet's cells means: numbers, Booleans, missing values or a model's categories."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from activexai.cli.sheets import folded
from activexai.vocab.conditions import is_missing

_NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?")
_POINTED = re.compile(
    r"[-+]?inf|[-+]?(?:\d+|[1-9]\d{0,2}(?:,\d{3})+|(?=\.\d))(?:\.\d*)?(?:e[-+]?\d+)?", re.ASCII
)
_SWAPPED = str.maketrans(".,", ",.")
# Spreadsheets group digits by no-break spaces or apostrophes in some countries, and may print a true minus.
_GROUPING = re.compile(r"(?<=\d)[\u00a0\u202f'’](?=\d{3}(?!\d))")
_FEW_STRAYS, _MANY_NUMBERS = 2, 12


def typed(sheet: Any, categorical: Collection[str] = ()) -> Any:
    """Numbers and Booleans where a whole column is such. Among text, only an empty cell is missing."""
    import pandas as pd

    plain = {name: {cell: _plain(cell) for cell in column.unique()} for name, column in sheet.items()}
    given = {
        name: [text for text in cells.values() if text not in _NO_NUMBER] for name, cells in plain.items()
    }
    decimal_commas = _number_columns(given, sheet.attrs["separator"])
    columns = {}
    for name, column in sheet.items():
        if name in decimal_commas:
            columns[name] = column.map(_numbers(plain[name], decimal_commas[name]))
        elif given[name] and set(given[name]) <= {"true", "false"}:
            columns[name] = column.map(plain[name]).map({"true": True, "false": False})
        else:
            if name not in categorical:
                _refuse_strays(name, column, plain[name])
            columns[name] = column.mask(column.str.strip() == "").infer_objects()
    return pd.DataFrame(columns)


def as_categories(column: Any, plain: Any, categories: Collection[Any]) -> Any:
    """The cells as the categories that a model knows, however those were read when it was fitted.

    `plain` is the column as `typed` reads it.
    """
    import pandas as pd

    present = [one for one in categories if not is_missing(one)]
    # Later entries win: a missing value over text that is like one.
    alike = {_meaning(one): one for one in categories if _meaning(one) != "" or is_missing(one)}
    exact, texts = {str(one): one for one in present}, {type(one) for one in present} == {str}
    meanings = {
        cell: exact.get(
            cell if cell in exact else cell.strip(),
            alike.get(_meaning(cell), cell if texts and cell.strip() else value),
        )
        for cell, value in dict(zip(column, plain, strict=True)).items()
    }
    # An encoder that ignores unknown values would answer as if the column were not there.
    given = [cell for cell, meaning in meanings.items() if not is_missing(meaning)]
    if present and given and not {_form(meanings[cell]) for cell in given} & set(map(_form, present)):
        raise ValueError(
            f"the column {column.name!r} has values such as {given[0]!r}, "
            f"but the model was fitted on ones written as {str(present[0])!r}"
        )
    values = pd.Series([meanings[cell] for cell in column], column.index, object)
    return values.infer_objects() if given else values


def _plain(cell: str) -> str:
    text = cell.strip().lower()
    return text if text.isascii() and "'" not in text else _GROUPING.sub("", text).replace("−", "-")


def _number_columns(given: dict[str, list[str]], separator: str) -> dict[str, bool]:
    """For each column of numbers, whether it has decimal commas. One that could have either follows the others."""
    points = {name for name, texts in given.items() if texts and all(map(_POINTED.fullmatch, texts))}
    commas = {
        name
        for name, texts in given.items()
        if texts and all(_POINTED.fullmatch(text.translate(_SWAPPED)) for text in texts)
    }
    marks = ".," if separator == ";" else ","  # semicolons go with either convention
    for name in (name for name in given if name in points & commas) if points == commas else ():
        if example := next((text for text in given[name] if any(mark in text for mark in marks)), None):
            raise ValueError(
                f"in the column {name!r}, {example} may have decimals or thousands; save it otherwise"
            )
    return {name: name in commas and (points < commas or name not in points) for name in points | commas}


def _numbers(plain: dict[str, str], decimal_commas: bool) -> dict[str, float]:
    """By Python's parser: pandas' own can be a unit off in the last place, which is enough to cross a threshold."""
    digits = {
        cell: "nan" if text in _NO_NUMBER else (text.translate(_SWAPPED) if decimal_commas else text)
        for cell, text in plain.items()
    }
    whole = all(re.fullmatch(r"[-+]?\d{1,18}", text.replace(",", "")) for text in digits.values())
    return {cell: (int if whole else float)(text.replace(",", "")) for cell, text in digits.items()}


def _refuse_strays(name: str, column: Any, plain: dict[str, str]) -> None:
    """One "#DIV/0!" or a row of units would otherwise turn all of a column's numbers into text."""
    given = [cell for cell, text in plain.items() if text not in _NO_NUMBER]
    strays = [cell for cell in given if not _POINTED.fullmatch(re.sub("[.,]", "", plain[cell]))]
    if 0 < len(strays) <= _FEW_STRAYS and len(given) - len(strays) >= _MANY_NUMBERS:
        raise ValueError(
            f"the column {name!r} holds numbers, but row {(column == strays[0]).argmax()} has {strays[0]!r}; "
            "correct that, or name the column with --categorical"
        )


def _meaning(value: Any) -> Any:
    text = folded(str(value))
    with suppress(ValueError):
        return "" if text in _NO_NUMBER else float({"false": "0", "true": "1"}.get(text, text))
    return re.sub(r"^(\d{4}-\d\d-\d\d)[t ]00:00:00(\.0+)?$", r"\1", text)


def _form(value: Any) -> str:
    """How a value is written, as far as that tells numbers from words, and one style of date from another."""
    if isinstance(meaning := _meaning(value), float):
        return "number"
    if not (date := re.match(r"\d{1,4}([-/. ])(?:\d{1,2}|[a-z]{3,9})\1\d{1,4}", meaning)):
        return "text"
    return re.sub(r"\d+", "n", re.sub(r"\d{4}", "Y", re.sub("[a-z]+", "M", date[0])))
