"""Real inputs seen through predicates: what a rule about them, or a why among them, is written in."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from activexai.logic.formula import BoolArray, Wording
from activexai.vocab.box import MISSING, Box, shortest_between
from activexai.vocab.conditions import Condition, value_text
from activexai.vocab.distribution import Point
from activexai.vocab.examples import Examples
from activexai.vocab.table import Table

_BLIND_PARTS = 32


class Predicates(ABC):
    wordings: list[Wording]
    #: The vocabulary's variable that each is about.
    variables: list[int]
    #: For a table: what each says when it is true.
    conditions: list[Condition]

    @abstractmethod
    def bits(self, points: Point) -> BoolArray:
        """The value of each predicate, `(m, k)`."""


class Given(Predicates):
    """The user's own, which cannot be refined."""

    def __init__(self, examples: Examples) -> None:
        self._examples, self.variables, self.conditions = examples, list(range(len(examples))), []
        self.wordings = [examples.wording(index) for index in self.variables]

    def bits(self, points: Point) -> BoolArray:
        return self._examples.described(points)


class Cuts(Predicates):
    """Thresholds and categories of a table's columns. It starts with none, and gains those that matter."""

    def __init__(self, table: Table) -> None:
        self._table, self._cuts = table, list[tuple[int, float, bool]]()
        self.wordings, self.variables, self.conditions = [], [], []

    def bits(self, points: Point) -> BoolArray:
        tests = [points[:, c] == value if equal else points[:, c] <= value for c, value, equal in self._cuts]
        return np.array(tests, bool).reshape(len(tests), len(points)).T

    def around(self, point: Point, predicates: list[int]) -> Box:
        """The inputs on which these predicates are as at the point."""
        box = self._table.whole
        for column, value, equal in (self._cuts[index] for index in predicates):
            own, kind = point[column], self._table.kind(column)
            if own == value and equal:
                box = box.pinned(point, np.arange(len(point)) == column)
            elif column in box.categories:
                box = box.allowing(
                    column, box.categories[column] & (np.arange(len(box.categories[column])) != value)
                )
            elif equal:
                box = box.or_missing(column, allowed=False)
            elif own <= value:
                box = box.between(column, box.low[column], min(value, box.high[column])).or_missing(
                    column, allowed=False
                )
            else:
                seen = np.append(self._table.distribution.rows[:, column], own)
                least = -shortest_between(-seen[seen > value].min(), -value, kind)
                box = box.between(column, max(least, box.low[column]), box.high[column])
        return box

    def separate(self, column: int, first: float, second: float) -> None:
        """Add what tells two values of a column apart."""
        if column in self._table.whole.categories:
            for code in (first, second):
                self._equals(column, code)
        elif MISSING in (first, second):
            self._equals(column, MISSING)
        else:
            low, high = sorted((first, second))
            self._at_most(column, shortest_between(low, high, self._table.kind(column)))

    def cut_evenly(self, column: int, parts: int) -> None:
        """Add thresholds that cut a column into so many parts, or its commonest categories."""
        values, counts = np.unique(self._table.distribution.rows[:, column], return_counts=True)
        if column in self._table.whole.categories:
            for code in values[np.argsort(-counts, kind="stable")[:parts]].tolist():
                self._equals(column, code)
            return
        places = np.unique(np.cumsum(counts).searchsorted(np.arange(1, parts) * counts.sum() / parts))
        for place in np.unique(np.minimum(places, len(values) - 2)) if len(values) > 1 else ():
            self.separate(column, values[place], values[place + 1])

    def cut_blindly(self) -> None:
        """For when the constraints leave no way from one row to another, along which to find the columns."""
        for column in np.flatnonzero(self._table.distribution.free).tolist():
            self.cut_evenly(column, _BLIND_PARTS)

    def _equals(self, column: int, value: float) -> None:
        whole = self._table.whole
        if len(whole.categories.get(column, ())) == 2:
            value = 0  # the other category is this one's negation
        if (column, value, True) in self._cuts:
            return
        inside = whole.pinned(np.full(len(whole.low), value), np.arange(len(whole.low)) == column)
        outside = (
            whole.allowing(column, ~inside.categories[column])
            if column in whole.categories
            else whole.or_missing(column, allowed=False)
        )
        condition = self._table.condition(column, inside)
        self._add((column, value, True), condition, str(self._table.condition(column, outside)))

    def _at_most(self, column: int, value: float) -> None:
        if (column, value, False) in self._cuts:
            return
        whole, kind = self._table.whole, self._table.kind(column)
        condition = replace(self._table.condition(column, whole), low=None, high=value, missing=False)
        if kind.kind != "f" and whole.high[column] - whole.low[column] == 1:
            condition, above = replace(condition, low=value), f"{condition.name} is {value + 1:.0f}"
        else:
            above = f"{condition.name} > {value_text(kind.type(value))}"
        self._add(
            (column, value, False), condition, f"({above} or missing)" if whole.missing[column] else above
        )

    def _add(self, cut: tuple[int, float, bool], condition: Condition, otherwise: str) -> None:
        self._cuts.append(cut)
        self.variables.append(cut[0])
        self.conditions.append(condition)
        self.wordings.append(Wording(str(condition), clauses=(otherwise, str(condition))))
