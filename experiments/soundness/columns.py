"""Columns on which a comparison in the wrong precision, or on the wrong side of a threshold, shows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from activexai.vocab import Table
from experiments.soundness.truth import Case, equal, unchanged

_NAMES = np.array(["elm", "None", "ash", "oak", "fir"], object)


@dataclass(frozen=True)
class Column:
    #: The values that the model is fitted on, and those in the scope.
    fitted: np.ndarray
    axis: np.ndarray
    dtype: str
    wide: bool = False


def neighbours(value: Any, steps: Any, dtype: str) -> np.ndarray:
    """The numbers of this dtype that lie so many steps from the value, which must not be near zero."""
    value = np.asarray(value, dtype)
    whole = np.dtype(f"i{value.itemsize}")
    return np.sort((value.view(whole) + np.asarray(steps, whole)).view(dtype).astype(float), axis=None)


def number(rng: np.random.Generator, dtype: str, count: int, *, wide: bool, gentle: bool) -> Column:
    steps = np.arange(count)
    if dtype == "int64":  # float32 cannot tell the large ones apart
        axis = steps + rng.choice([-2.0, -1, 0, 0] + [1990, 2**24 - 1, -(2**25) - 2, 2**40] * (not gentle))
        return Column(axis[:: rng.choice([1, 1, 2])], axis, dtype)
    if wide:
        values = np.round(rng.normal(size=count + 3), 1) * 10.0 ** rng.choice([0, 0, 0, -6, 3, 12])
        values = np.unique(np.r_[values, 0].astype(dtype)).astype(float)
        marks = np.r_[values, (values[1:] + values[:-1]) / 2]
        marks = marks[marks != 0, None]
        singles = neighbours(marks, [-1, 0, 1], "float32")
        turns = (singles[1:] + singles[:-1]) / 2  # where rounding to float32 turns
        near = neighbours(np.r_[marks[:, 0], turns[turns != 0]][:, None], [-1, 0, 1], dtype)
        axis = np.r_[values, singles, near, 1e-36, -1e-36, rng.uniform(values[0], values[-1], 60)]
        axis = np.unique(axis.astype(dtype).astype(float).clip(values[0], values[-1]))
        return Column(values, axis, dtype, wide=True)
    singles = neighbours(rng.choice([-1, 1]) * 10 ** rng.uniform(1, 9), steps, "float32")
    if dtype == "float32":
        return Column(singles[:: rng.choice([1, 1, 2])], singles, dtype)
    # The few doubles round the midpoint of two floats, which is both a threshold and where rounding turns.
    return Column(singles, neighbours(singles[:2].mean(), steps - count // 2, dtype), dtype)


def columns(
    rng: np.random.Generator, *, frame: bool, missing: bool, categories: bool, large: bool, gentle: bool
) -> list[Column]:
    """`gentle` leaves out numbers that differ only in their last digits, which drown a network in rounding."""
    dtypes = ["int64", "float32", "float64"]
    dtypes, made, wide = dtypes if frame else [rng.choice(dtypes)], [], gentle or rng.random() < 0.3
    for _ in range(rng.integers(5, 7) if large else rng.integers(2, 5)):
        count, dtype = int(rng.integers(2, 5 if large else 6)), str(rng.choice(dtypes))
        if categories and rng.random() < 0.35:
            column = Column(np.arange(count) * 1.0, np.arange(count) * 1.0, "category")
        else:
            column = number(rng, dtype, count, wide=wide, gentle=gentle)
        if missing and (frame or dtype != "int64") and rng.random() < 0.3:
            fitted = np.r_[column.fitted, [np.nan] * (rng.random() < 0.7)]  # some models never saw one
            nullable = column.dtype.replace("int", "Int")
            column = replace(column, fitted=fitted, axis=np.r_[column.axis, np.nan], dtype=nullable)
        made.append(column)
    return made


@dataclass(frozen=True)
class Data:
    """A DataFrame, or an array of one dtype."""

    columns: list[Column]
    frame: bool

    def batch(self, points: np.ndarray) -> Any:
        if not self.frame:
            return points.astype(self.columns[0].dtype)
        parts = {
            f"c{place}": pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), _NAMES)
            if column.dtype == "category"
            else pd.Series(values).astype(column.dtype)
            for place, (column, values) in enumerate(zip(self.columns, points.T, strict=True))
        }
        return pd.DataFrame(parts)

    def decode(self, batch: Any) -> np.ndarray:
        if not self.frame:
            return unchanged(batch)
        parts = (
            part.cat.codes.where(part.notna()) if part.dtype == "category" else part
            for _, part in batch.items()
        )
        return np.column_stack([part.to_numpy(float, na_value=np.nan) for part in parts])

    def examples(self, rng: np.random.Generator, count: int) -> tuple[Any, np.ndarray]:
        """Rows, and noisy labels of two to four classes."""
        classes = rng.choice([2, 2, 3, 4])
        points = np.column_stack([rng.permutation(np.resize(one.fitted, count)) for one in self.columns])
        scores = rng.normal(size=(count, classes)) * rng.choice([0.3, 1, 3])
        for values, column in zip(points.T, self.columns, strict=True):
            scores += equal(values[:, None], column.fitted) @ rng.normal(size=(len(column.fitted), classes))
        labels = (scores - scores.mean(axis=0)).argmax(axis=1)
        labels[: 2 * classes] = np.arange(2 * classes) % classes
        return self.batch(points), labels

    def case(self, model: Any, predict: Any, rng: np.random.Generator) -> Case:
        """The table shows only the ends of a range, so a reader learns nothing from its rows."""
        axes = [column.axis for column in self.columns]
        shown = [
            one.axis
            if one.dtype == "category"
            else np.r_[np.nanmin(one.axis), np.nanmax(one.axis), one.axis[-1]]
            for one in self.columns
        ]
        rows = np.column_stack([np.resize(values, len(_NAMES) + 1) for values in shown])
        home = np.array([rng.choice(axis) for axis in axes])
        table = Table(self.batch(np.vstack([rows, home])), -1, one_hot=False)
        wide = tuple(place for place, column in enumerate(self.columns) if column.wide)
        return Case(model, table, axes, home, self.batch, self.decode, predict, rng, wide)
