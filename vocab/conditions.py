"""What a why says about one column or number."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray
from activexai.logic.words import listing


@dataclass(frozen=True)
class Condition:
    """The value is one of `categories`, or lies from `low` to `high` inclusive, or is missing if that is allowed.

    A bound of `None` is the end of the data's range.
    """

    column: Any
    name: str
    low: float | None = None
    high: float | None = None
    missing: bool = False
    #: Empty where the value must be missing.
    categories: tuple[Any, ...] | None = None
    dtype: str = "float64"

    def __call__(self, rows: Any) -> BoolArray:
        """Which rows of a DataFrame or an array meet it."""
        column = (
            rows[self.column] if hasattr(rows, "iloc") else np.reshape(rows, (len(rows), -1))[:, self.column]
        )
        return np.array(
            [self.missing if is_missing(value) else self._allows(value) for value in column], bool
        )

    def __str__(self) -> str:
        if self.categories is not None:
            options = [*map(value_text, self.categories), *["missing"] * self.missing]
            return f"{self.name} is {listing(options, 'or')}"
        low, high = (
            None if end is None else value_text(np.dtype(self.dtype).type(end))
            for end in (self.low, self.high)
        )
        if low is None and high is None:
            return f"{self.name} is not missing"
        if low is None or high is None:
            text = f"{self.name} ≤ {high}" if low is None else f"{self.name} ≥ {low}"
        else:
            text = f"{self.name} is {low}" if low == high else f"{low} ≤ {self.name} ≤ {high}"
        return f"{text} or missing" if self.missing else text

    def _allows(self, value: Any) -> bool:
        if self.categories is not None:
            return value in self.categories
        return (self.low is None or float(value) >= self.low) and (
            self.high is None or float(value) <= self.high
        )


def is_missing(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and (value is pandas.NA or value is pandas.NaT))


def value_text(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)
