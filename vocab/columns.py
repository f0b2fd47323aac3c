"""A table's columns as numbers and codes, and back."""

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from activexai.logic.formula import Floats
from activexai.logic.limits import TABLE_VALUES
from activexai.vocab.box import MISSING
from activexai.vocab.conditions import is_missing, value_text
from activexai.vocab.distribution import Point

_LARGEST_EXACT_INTEGER = 2**53


class Columns:
    """`points` has the data's rows and then `row`. A number stands for itself, and a category for its code."""

    def __init__(self, data: Any, row: Any, categorical: Iterable[Any]) -> None:
        if isinstance(data, str | os.PathLike):
            raise ValueError("a table is a DataFrame or an array; read a file with pandas.read_csv")
        self.is_frame = hasattr(data, "iloc")
        self.data: Any = data if self.is_frame else np.asarray(data)
        if self.data.ndim != 2 or not self.data.size:
            raise ValueError(f"a table needs rows and columns, not shape {self.data.shape}")
        TABLE_VALUES.check(self.data.size, "the table", "give a sample of its rows")
        self.labels = list(data.columns) if self.is_frame else list(range(self.data.shape[1]))
        self.names = [str(label) if self.is_frame else f"x{label}" for label in self.labels]
        self._places = {label: place for place, label in enumerate(self.labels)}
        if len(self._places) < len(self.labels):
            raise ValueError("the table has two columns with the same name")
        self._categorical = {self.place(label) for label in categorical}
        self._columns = [column.array for _, column in data.items()] if self.is_frame else list(self.data.T)
        self._dtypes = list(data.dtypes) if self.is_frame else []
        self.kinds: list[np.dtype[Any]] = []
        self.categories: dict[int, list[Any]] = {}
        self.points = np.column_stack([self._encode(*pair) for pair in enumerate(self._values_of(row))])

    def place(self, label: Any) -> int:
        if label not in self._places:
            raise ValueError(f"the table has no column {label!r}")
        return self._places[label]

    def decode(self, points: Point) -> Any:
        """The type, columns and dtypes of the data."""
        if not self.is_frame and not self.categories and self.data.dtype != object:
            return np.where(points == MISSING, np.nan, points).astype(self.data.dtype)
        columns = [self._decode(place, codes) for place, codes in enumerate(points.T)]
        if not self.is_frame:
            return np.array(columns, str if self.data.dtype.kind == "U" else self.data.dtype).T.copy()
        import pandas as pd

        typed = (
            values if getattr(values, "dtype", "") == dtype else pd.Series(values, dtype=dtype)
            for values, dtype in zip(columns, self._dtypes, strict=True)
        )
        return pd.DataFrame(dict(enumerate(typed))).set_axis(self.data.columns, axis=1)

    def _values_of(self, row: Any) -> Sequence[Any]:
        if row is None or isinstance(row, int | np.integer):
            place = operator.index(row or 0)
            if not -len(self.data) <= place < len(self.data):
                raise ValueError(f"there is no row {place}: the table has {len(self.data):,}, counted from 0")
            return [column[place] for column in self._columns]
        if hasattr(row, "columns") and len(row) == 1:
            row = row.astype(object).iloc[0]
        if self.is_frame and (isinstance(row, Mapping) or hasattr(row, "iloc")):
            if absent := [label for label in self.labels if label not in row]:
                raise ValueError(f"the row has no column {absent[0]!r}")
            return [row[label] for label in self.labels]
        values: list[Any] = np.asarray(row, object).ravel().tolist()
        if len(values) != len(self.labels):
            raise ValueError(
                f"the row has {len(values)} values, but the table has {len(self.labels)} columns"
            )
        return values

    def _encode(self, index: int, value: Any) -> Floats:
        """The column and then the row's value."""
        column, name = self._columns[index], self.labels[index]
        dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
        numbers = isinstance(dtype, np.dtype) and dtype.kind in "iuf"
        if dtype == np.dtype(object) and all(type(item) in (int, float) for item in column):
            numbers, dtype = True, np.dtype(float if any(type(item) is float for item in column) else int)
        if not numbers or index in self._categorical:
            return self._codes(index, value)
        self.kinds.append(dtype)
        values = column.to_numpy(float, na_value=np.nan) if self.is_frame else column.astype(float)
        number = np.nan if is_missing(value) else float(value)
        if (
            dtype.kind != "f"
            and not number.is_integer()
            and not (np.isnan(number) and np.isnan(values).any())
        ):
            raise ValueError(f"column {name!r} holds whole numbers, but the row has {value_text(value)}")
        values = np.append(values, dtype.type(number) if dtype.kind == "f" else number)
        if (np.abs(values) >= (np.inf if dtype.kind == "f" else _LARGEST_EXACT_INTEGER)).any():
            raise ValueError(f"column {name!r} has an infinite value, or a whole number beyond 2^53")
        return np.where(np.isnan(values), MISSING, values)

    def _codes(self, index: int, value: Any) -> Floats:
        import pandas as pd

        column = self._columns[index]
        if column.dtype.kind == "M" and isinstance(value, str):
            value = _as_date(value, column, self.labels[index])
        if hasattr(column, "categories") and not (is_missing(value) or value in column.categories):
            raise ValueError(
                f"the row has {value!r} in column {self.labels[index]!r}, which is not one of its categories"
            )
        try:
            codes, _ = pd.factorize(column, use_na_sentinel=False)
        except TypeError as error:
            raise ValueError(
                f"column {self.labels[index]!r} must hold numbers or categories: {error}"
            ) from None
        seen = [column[first] for first in np.unique(codes, return_index=True)[1].tolist()]
        places = {None if is_missing(item) else item: code for code, item in enumerate(seen)}
        code = places.get(None if is_missing(value) else value, len(seen))
        self.categories[index] = seen + [value] * (code == len(seen))
        self.kinds.append(np.dtype(int))
        return np.append(codes, code).astype(float)

    def _decode(self, index: int, codes: Floats) -> Any:
        if index in self.categories:
            return [self.categories[index][code] for code in codes.astype(int).tolist()]
        absent = codes == MISSING
        return np.where(absent, np.nan, codes) if absent.any() else codes.astype(self.kinds[index])


def _as_date(text: str, column: Any, name: Any) -> Any:
    import pandas as pd

    try:
        return pd.array([pd.to_datetime(text, format="ISO8601").isoformat()], column.dtype)[0]
    except (TypeError, ValueError):  # left to itself, pandas would take 01/02/2024 for January
        raise ValueError(f"the row has {text!r} in column {name!r}; write a date as 2024-01-31") from None
