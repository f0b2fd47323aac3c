"""Rows of a table, explained by their columns."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from activexai.logic.formula import BoolArray, IndexArray, Wording
from activexai.logic.words import counted
from activexai.vocab import profiles
from activexai.vocab.base import Vocabulary
from activexai.vocab.box import MISSING, Box
from activexai.vocab.columns import Columns
from activexai.vocab.conditions import Condition, is_missing, value_text
from activexai.vocab.distribution import Point
from activexai.vocab.donors import Donors
from activexai.vocab.one_hot import NO_DUMMY, Dummies, find_dummies
from activexai.vocab.scenes import Profile, TableScene

Constraint = str | Callable[[Any], Any]

_PICTURED_COLUMNS = 24


class Table(Vocabulary):
    """A variable says that a column is as in `row`. The model gets the type, columns and dtypes of `data`.

    `data` is a DataFrame or a 2-D array. `row` is a position in it, or the values of any other row.
    Columns that are not numbers are categories, as are those named in `categorical`. Columns that encode one
    category change together: `one_hot` finds them (`True`), or maps names to them.

    The model is never asked about a row that breaks one of the `constraints`. Each is a function from a batch
    to whether its rows are possible, or an expression for `DataFrame.eval`.
    """

    noun = "column"
    separable = True
    distribution: Donors

    def __init__(
        self,
        data: Any,
        row: Any = None,
        *,
        categorical: Iterable[Any] = (),
        one_hot: bool | Mapping[str, Sequence[Any]] = True,
        constraints: Constraint | Iterable[Constraint] = (),
    ) -> None:
        self._row, self._categorical, self._one_hot = row, set(categorical), one_hot
        self._columns = columns = Columns(data, row, self._categorical)
        self.data, self.columns, self.has_instance = columns.data, columns.labels, row is not None
        self.constraints = (
            [constraints] if isinstance(constraints, str) or callable(constraints) else [*constraints]
        )
        #: For each column, the variable that it follows. Dummies follow the first of their group.
        self.owners = np.arange(len(self.columns))
        self._categories, self._dummies = dict(columns.categories), dict[int, tuple[Dummies, Point]]()
        points = columns.points.copy()
        for dummies in self._groups():
            self._merge(dummies, points)
        free = self.owners == np.arange(len(self.columns))
        self.distribution = Donors(points[-1], free, np.array([0.5]), rows=points[:-1])
        if self.constraints:
            self._constrain(points)

    def at(self, row: Any) -> Table:
        """The same table with another row as the instance."""
        return self._again(row, self._categorical)

    def has_scope_of(self, other: Vocabulary) -> bool:
        """Whether the two differ at most in their instance, so that a point is the same input in both."""
        if not isinstance(other, Table) or other.data is not self.data:
            return False
        same_codes = np.array_equal(other._columns.points[:-1], self._columns.points[:-1])
        # To the limits, None and NaN are both missing, but not to an encoder.
        own, others = ([type(seen[-1]) for seen in one._categories.values()] for one in (self, other))
        same_codes &= own == others
        return same_codes and np.array_equal(other.owners, self.owners) and other.limits() == self.limits()

    def with_categories(self, variables: Iterable[int]) -> Table:
        """The same table, in which these columns take only the values seen."""
        names = {self.columns[variable] for variable in set(variables) - set(self._categories)}
        return self._again(self._row, self._categorical | names) if names else self

    def inputs(self, bits: Point) -> Any:
        points = bits.copy()
        for first, (dummies, patterns) in self._dummies.items():
            points[:, dummies.columns] = patterns[bits[:, first].astype(int)]
        return self._columns.decode(points)

    @property
    def input_bytes(self) -> int:
        return 8 * len(self)

    @property
    def description(self) -> str:
        row = f", at row {self._row}" * isinstance(self._row, int | np.integer)
        tests = "".join(f", where {one}" for one in self.constraints if isinstance(one, str))
        return f"Table of {counted(len(self.data), 'row')} and {counted(len(self), 'column')}{row}{tests}"

    def possible(self, points: Point) -> BoolArray:
        met = np.ones(len(points), bool)
        for constraint in self.constraints if len(points) else ():
            verdicts = np.asarray(self._verdicts(constraint, self.inputs(points)))
            if verdicts.shape != met.shape or verdicts.dtype != bool:
                raise ValueError(f"the constraint {constraint!r} must give True or False for each row")
            met &= verdicts
        return met

    def indices(self, variables: Iterable[int | str]) -> tuple[int, ...]:
        groups = {dummies.name: first for first, (dummies, _) in self._dummies.items()}
        given = [variables] if isinstance(variables, str) else variables
        places = super().indices(groups.get(v, v) if isinstance(v, str) else v for v in given)
        return tuple(dict.fromkeys(self.owners[list(places)].tolist()))

    def reported(self, variables: Iterable[int], changed: Point | None = None) -> IndexArray:
        columns = np.isin(self.owners, list(variables))
        for first, (dummies, patterns) in self._dummies.items() if changed is not None else ():
            before, after = (patterns[int(point[first])] for point in (self.distribution.centre, changed))  # type: ignore[index]
            columns[list(dummies.columns)] = before != after
        return np.flatnonzero(columns)

    def box(self) -> Box:
        points = np.vstack([self.distribution.rows, self.distribution.centre])
        absent = points == MISSING
        every = {variable: np.ones(len(values), bool) for variable, values in self._categories.items()}
        return Box(
            points.min(axis=0), np.where(absent, -np.inf, points).max(axis=0), absent.any(axis=0), every
        )

    def limits(self) -> tuple[Condition, ...]:
        return tuple(one.veiled() for one in itertools.compress(super().limits(), self.distribution.free))

    def kind(self, index: int) -> np.dtype[Any]:
        return np.dtype(int) if index in self._categories else self._columns.kinds[index]

    def wording(self, index: int) -> Wording:
        return Wording(self._columns.names[index], ("changed", "as in the row"))

    def column(self, index: int) -> Any:
        return self.columns[index]

    def condition(self, index: int, box: Box, *, both_ends: bool = False) -> Condition:
        whole = super().condition(index, box, both_ends=both_ends)
        if index not in self._categories:
            return whole
        seen, allowed = self._categories[index], box.categories[index]
        present = tuple(value for value in itertools.compress(seen, allowed) if not is_missing(value))
        excluded = tuple(
            "missing" if is_missing(v) else value_text(v) for v in itertools.compress(seen, ~allowed)
        )
        missing, excluded = (
            bool(len(present) < allowed.sum()),
            excluded if len(excluded) < allowed.sum() else (),
        )
        condition = Condition(
            whole.column, whole.name, missing=missing, categories=present, excluded=excluded
        )
        if index not in self._dummies:
            return condition
        dummies, _ = self._dummies[index]
        labels = (self.columns[column] for column in dummies.columns)
        return replace(
            condition, name=dummies.name, dummies=tuple(zip(dummies.categories, labels, strict=True))
        )

    def scope(self, *, drawn: bool) -> str:
        if drawn:
            scope = f"the other columns taken from a random one of the {len(self.distribution.rows):,} rows"
            return scope + f", where that meets the {counted(len(self.constraints), 'constraint')}" * bool(
                self.constraints
            )
        scope = "every row within the data's ranges, with the categories and missing values seen"
        return scope + f", and one category in each of {counted(len(self._dummies), 'one-hot group')}" * bool(
            self._dummies
        )

    def pictured(
        self, variables: Iterable[int], conditions: Sequence[Condition], changed: Point | None
    ) -> TableScene:
        """The conditions, or without any the variables, and the columns that differ in `changed`."""
        centre = self.distribution.centre
        points = [centre] if self.has_instance else []
        said: list[tuple[int, Condition | None]] = [
            (self._columns.place(one.column), one) for one in conditions
        ]
        said = said or [(variable, None) for variable in self.indices(variables)]
        changes = [] if changed is None else np.flatnonzero(changed != centre).tolist()
        return TableScene(
            tuple(self._profile(*pair, points) for pair in said[:_PICTURED_COLUMNS]),
            tuple(
                self._profile(variable, None, [centre, changed]) for variable in changes[:_PICTURED_COLUMNS]
            ),
        )

    def _profile(self, variable: int, condition: Condition | None, points: list[Any]) -> Profile:
        name = self._dummies[variable][0].name if variable in self._dummies else self._columns.names[variable]
        values, marked = self.distribution.rows[:, variable], [point[variable] for point in points]
        if variable in self._categories:
            return profiles.of_categories(name, values, self._categories[variable], condition, marked)
        return profiles.of_numbers(name, values, self.kind(variable), condition, marked)

    def remarks(self) -> list[str]:
        left_out = len(self.data) - len(self.distribution.rows)
        return [
            f"It leaves out the {counted(left_out, 'row')} of the table where a constraint is broken."
        ] * bool(left_out)

    def _again(self, row: Any, categorical: set[Any]) -> Table:
        return Table(
            self.data, row, categorical=categorical, one_hot=self._one_hot, constraints=self.constraints
        )

    def _groups(self) -> Iterator[Dummies]:
        columns = self._columns
        if self._one_hot is True:
            yield from find_dummies(self._flags(range(len(self.columns))), columns.names)
        elif self._one_hot:
            for name, labels in self._one_hot.items():
                places = sorted(map(columns.place, labels))
                flags = self._flags(places)
                if not np.isin(flags, (0, 1)).all() or flags.sum(axis=1).max() > 1:
                    raise ValueError(f"the columns of {name!r} must hold 0 or 1, with at most one 1 in a row")
                yield Dummies.of(places, columns.names, name)

    def _flags(self, places: Sequence[int]) -> Point:
        """The columns' own values, where those are numbers or Booleans."""
        values = self._columns.points[:, list(places)]
        for place, column in enumerate(places):
            if (seen := self._columns.categories.get(column)) is not None:
                numbers = [
                    float(v) if isinstance(v, int | float | np.bool_ | np.number) else np.nan for v in seen
                ]
                values[:, place] = np.array(numbers)[values[:, place].astype(int)]
        return values

    def _merge(self, dummies: Dummies, points: Point) -> None:
        first, *others = columns = list(dummies.columns)
        flags = self._flags(columns)
        hot = np.where(flags.any(axis=1), flags.argmax(axis=1), len(columns))
        seen, examples, codes = np.unique(hot, return_index=True, return_inverse=True)
        self._dummies[first] = dummies, points[examples][:, columns]
        self._categories |= {first: [(*dummies.categories, NO_DUMMY)[one] for one in seen]}
        self._categories |= {other: [0] for other in others}
        self.owners[columns], points[:, others], points[:, first] = first, 0, codes

    def _constrain(self, points: Point) -> None:
        possible = self.possible(points)
        if not possible[:-1].any() or (self.has_instance and not possible[-1]):
            raise ValueError(f"{'the row' if possible.any() else 'every row'} breaks a constraint")
        rows = points[:-1][possible[:-1]]
        centre = points[-1] if self.has_instance else rows[0]
        self.distribution = replace(self.distribution, centre=centre, rows=rows, possible=self.possible)

    def _verdicts(self, constraint: Constraint, batch: Any) -> Any:
        if callable(constraint):
            return constraint(batch)
        import pandas as pd

        frame = batch if self._columns.is_frame else pd.DataFrame(batch, columns=self._columns.names)
        try:
            verdicts = frame.eval(constraint)
        except Exception as error:  # it is code, and can raise anything
            raise ValueError(f"the constraint {constraint!r} cannot be evaluated: {error}") from None
        if not pd.api.types.is_bool_dtype(verdicts) or re.search(r"\.(is|not)n(a|ull)\(", constraint):
            return verdicts
        # A missing value contradicts nothing.
        used = [name for name in frame if re.search(rf"(?<!\w){re.escape(str(name))}(?!\w)", constraint)]
        return verdicts.to_numpy(bool, na_value=True) | frame[used].isna().any(axis=1).to_numpy()
