"""What a why says about one column or number."""

import hashlib
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray, Literal, Wording
from activexai.vocab.one_hot import NO_DUMMY

#: A saved result lists a column's categories in full only up to this many.
FEW_CATEGORIES = 32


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
    #: The other categories seen, as text, which can be the shorter way to say it.
    excluded: tuple[str, ...] = ()
    #: For a one-hot group: each category with its column.
    dummies: tuple[tuple[str, Any], ...] = ()
    #: Further categories, which can be recognised but not read.
    digests: tuple[str, ...] = ()

    def veiled(self) -> "Condition":
        """The same, without spelling out a column of many different texts, which may be people's names."""
        texts = [one for one in self.categories or () if isinstance(one, str)]
        if len(texts) <= FEW_CATEGORIES or self.dummies:
            return self
        rest = tuple(one for one in self.categories or () if not isinstance(one, str))
        return replace(self, categories=rest, digests=tuple(sorted(map(_digest, texts))))

    def __call__(self, rows: Any) -> BoolArray:
        """Which rows of a DataFrame or an array meet it."""
        if self.dummies:
            flags = np.column_stack([np.asarray(_column(rows, column) == 1) for _, column in self.dummies])
            allowed = np.isin([*(name for name, _ in self.dummies), NO_DUMMY], self.categories or ())
            return allowed[np.where(flags.any(axis=1), flags.argmax(axis=1), -1)] & (flags.sum(axis=1) < 2)
        column = _column(rows, self.column)
        values = np.asarray(column.astype(object) if self.categories is not None else column)
        absent = (
            np.isnan(values) if values.dtype.kind == "f" else np.array(list(map(is_missing, values)), bool)
        )
        met = np.full(len(values), self.missing)
        if self.categories is not None:
            known, digests = set(self.categories), set(self.digests)
            met[~absent] = [
                one in known
                # A saved result has dates, intervals and the like as their text.
                or (not isinstance(one, Real) and str(one) in known)
                or (bool(digests) and _digest(str(one)) in digests)
                for one in values[~absent]
            ]
        else:
            numbers = values[~absent].astype(float)
            met[~absent] = (numbers >= (-np.inf if self.low is None else self.low)) & (
                numbers <= (np.inf if self.high is None else self.high)
            )
        return met

    def literal(self, index: int) -> Literal:
        """As variable `index` of a formula."""
        return Literal(index, True, Wording(str(self), clauses=(f"not {self}", str(self))))

    def numbers(self, rows: Any) -> Any:
        """Its column of the rows, with NaN for a missing value."""
        column = _column(rows, self.column)
        return column.to_numpy(float, na_value=np.nan) if hasattr(column, "iloc") else column.astype(float)

    def __str__(self) -> str:
        if self.digests:
            return f"{self.name} is one of the values seen"
        if self.categories is not None:
            options, verb = [*map(value_text, self.categories), *["missing"] * self.missing], "is"
            if 0 < len(self.excluded) < len(options):
                options, verb = list(self.excluded), "is not"
            if (
                verb == "is"
                and len(options) == 1
                and re.search(f"{re.escape(self.name)} ?[<>≤≥]", options[0])
            ):
                return options[0]  # a binned column's category, such as "Age > 48"
            return (
                f"{self.name} {verb} {options[0]}"
                if len(options) == 1
                else f"{self.name} {verb} in {{{', '.join(options)}}}"
            )
        low, high = (
            None if end is None else value_text(np.dtype(self.dtype).type(end))
            for end in (self.low, self.high)
        )
        if low is None and high is None:
            return f"{self.name} is not missing"
        above, below = "≥", "≤"
        if low not in (None, high) and (kind := np.dtype(self.dtype)).kind == "f":
            before = value_text(np.nextafter(kind.type(self.low), kind.type(-np.inf)))
            if len(before) + 3 < len(low or ""):  # the number just after a round one
                low, above, below = before, ">", "<"
        if low is None or high is None:
            text = f"{self.name} ≤ {high}" if low is None else f"{self.name} {above} {low}"
        else:
            text = f"{self.name} is {low}" if low == high else f"{low} {below} {self.name} ≤ {high}"
        return f"{text} or missing" if self.missing else text


def as_bits(conditions: Sequence[Condition], rows: Any) -> BoolArray:
    """What a formula over the conditions takes: a column for each."""
    return np.column_stack([condition(rows) for condition in conditions])


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _column(rows: Any, label: Any) -> Any:
    if not hasattr(rows, "iloc"):
        if isinstance(label, str):
            raise ValueError(f"the rows must be a DataFrame, since this is about the column {label!r}")
        return np.reshape(rows, (len(rows), -1))[:, label]
    if label not in rows.columns:
        raise ValueError(f"the rows have no column {label!r}")
    return rows[label]


def is_missing(value: Any) -> bool:
    if isinstance(value, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(np.isnan(value))
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and (value is pandas.NA or value is pandas.NaT))


def value_text(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)
