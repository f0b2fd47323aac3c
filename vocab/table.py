"""Rows of a table, explained by their columns."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from activexai.logic.formula import Wording
from activexai.vocab.base import Vocabulary
from activexai.vocab.box import MISSING, Box
from activexai.vocab.conditions import Condition, is_missing, value_text
from activexai.vocab.distribution import Distribution, Point

_LARGEST_EXACT_INTEGER = 2**53


@dataclass(frozen=True, eq=False)
class Donors(Distribution):
    """The free columns come from one random row of the data."""

    rows: Point = field(kw_only=True)

    def draw(self, rng: np.random.Generator, count: int) -> Point:
        return np.where(self.free, self.rows[rng.integers(len(self.rows), size=count)], self.centre)


class Table(Vocabulary):
    """A variable says that a column is as in `row`. The model gets the type, columns and dtypes of `data`.

    `data` is a DataFrame or a 2-D array. `row` is a position in it, or the values of any other row.
    Columns that are not numbers are categories, as are those named in `categorical`.
    """

    noun = "column"

    def __init__(self, data: Any, row: Any = None, *, categorical: Iterable[Any] = ()) -> None:
        self._frame = hasattr(data, "iloc")
        data = data if self._frame else np.asarray(data)
        self.data: Any = data
        if data.ndim != 2 or not data.size:
            raise ValueError(f"a table needs rows and columns, not shape {data.shape}")
        self.columns = list(data.columns) if self._frame else list(range(data.shape[1]))
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("the table has two columns with the same name")
        self._row, self._categorical = row, set(categorical)
        if unknown := self._categorical - set(self.columns):
            raise ValueError(f"the table has no column {unknown.pop()!r}")
        self.has_instance = row is not None
        self._kinds: list[np.dtype[Any]] = []
        self._categories: dict[int, list[Any]] = {}
        codes = [self._encode(place, value) for place, value in enumerate(self._values_of(row))]
        points = np.array(codes).T
        self.distribution = Donors(points[-1], np.ones(len(codes), bool), np.array([0.5]), rows=points[:-1])

    def with_categories(self, variables: Iterable[int]) -> Table:
        """The same table, in which these columns take only the values seen."""
        names = {self.columns[variable] for variable in set(variables) - set(self._categories)}
        return Table(self.data, self._row, categorical=self._categorical | names) if names else self

    def inputs(self, bits: Point) -> Any:
        columns = [self._decode(place, codes) for place, codes in enumerate(bits.T)]
        if not self._frame:
            return np.array(columns, self.data.dtype).T.copy()
        import pandas as pd

        typed = (
            pd.Series(values, dtype=dtype) for values, dtype in zip(columns, self.data.dtypes, strict=True)
        )
        return pd.DataFrame(dict(enumerate(typed))).set_axis(self.data.columns, axis=1)

    def single(self, point: Point) -> Any:
        """One row; for a DataFrame, a frame of one row, which keeps the dtypes."""
        return self.inputs(point[None]) if self._frame else super().single(point)

    def box(self) -> Box:
        assert isinstance(self.distribution, Donors)
        points = np.vstack([self.distribution.rows, self.distribution.centre])
        absent = points == MISSING
        every = {variable: np.ones(len(values), bool) for variable, values in self._categories.items()}
        return Box(
            points.min(axis=0), np.where(absent, -np.inf, points).max(axis=0), absent.any(axis=0), every
        )

    def kind(self, index: int) -> np.dtype[Any]:
        return self._kinds[index]

    def wording(self, index: int) -> Wording:
        return Wording(str(self.columns[index]) if self._frame else f"x{index}", ("changed", "as in the row"))

    def condition(self, index: int, box: Box) -> Condition:
        whole = replace(super().condition(index, box), column=self.columns[index])
        if index not in self._categories:
            return whole
        seen, allowed = self._categories[index], box.categories[index]
        present = tuple(value for value in itertools.compress(seen, allowed) if not is_missing(value))
        excluded = tuple(
            "missing" if is_missing(v) else value_text(v) for v in itertools.compress(seen, ~allowed)
        )
        missing = bool(len(present) < allowed.sum())
        return Condition(whole.column, whole.name, missing=missing, categories=present, excluded=excluded)

    def scope(self, *, drawn: bool) -> str:
        if drawn:
            return f"the other columns taken from a random one of the {len(self.data):,} rows"
        return "every row within the data's ranges, with the categories and missing values seen"

    def _values_of(self, row: Any) -> Sequence[Any]:
        if row is None or isinstance(row, int | np.integer):
            place = operator.index(row or 0)
            if not -len(self.data) <= place < len(self.data):
                raise ValueError(f"there is no row {place}: the table has {len(self.data):,}, counted from 0")
            return [self._column(index)[place] for index in range(len(self.columns))]
        if hasattr(row, "columns") and len(row) == 1:
            row = row.astype(object).iloc[0]
        if self._frame and (isinstance(row, Mapping) or hasattr(row, "iloc")):
            if absent := [name for name in self.columns if name not in row]:
                raise ValueError(f"the row has no column {absent[0]!r}")
            return [row[name] for name in self.columns]
        values = np.asarray(row, object).ravel().tolist()
        if len(values) != len(self.columns):
            raise ValueError(
                f"the row has {len(values)} values, but the table has {len(self.columns)} columns"
            )
        return values

    def _column(self, index: int) -> Any:
        return self.data.iloc[:, index].array if self._frame else self.data[:, index]

    def _encode(self, index: int, value: Any) -> NDArray[np.float64]:
        """The column and then the row's value, as numbers or as codes of categories."""
        column, name = self._column(index), self.columns[index]
        dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
        numbers = isinstance(dtype, np.dtype) and dtype.kind in "iuf"
        if dtype == np.dtype(object) and all(type(item) in (int, float) for item in column):
            numbers, dtype = True, np.dtype(float if any(type(item) is float for item in column) else int)
        if not numbers or name in self._categorical:
            if hasattr(column, "categories") and not (is_missing(value) or value in column.categories):
                raise ValueError(
                    f"the row has {value!r} in column {name!r}, which is not one of its categories"
                )
            seen: dict[Any, tuple[int, Any]] = {}
            codes = [
                seen.setdefault(None if is_missing(item) else item, (len(seen), item))[0]
                for item in (*column, value)
            ]
            self._categories[index] = [item for _, item in seen.values()]
            self._kinds.append(np.dtype(int))
            return np.array(codes, float)
        self._kinds.append(dtype)
        values = column.to_numpy(float, na_value=np.nan) if self._frame else column.astype(float)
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

    def _decode(self, index: int, codes: NDArray[np.float64]) -> Any:
        if index in self._categories:
            return [self._categories[index][code] for code in codes.astype(int).tolist()]
        absent = codes == MISSING
        return np.where(absent, np.nan, codes) if absent.any() else codes.astype(self._kinds[index])
