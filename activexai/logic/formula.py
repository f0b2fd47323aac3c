"""Boolean formulas in negation normal form: literals under at-least-k and parity gates.

"And", "or" and the two constants are at-least-k gates, so every algorithm has three cases.
"""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

BoolArray = NDArray[np.bool_]
IndexArray = NDArray[np.intp]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Wording:
    """How a variable reads: its name, then "is" and the state for false or true, if it has states.

    A `qualifier`, such as " in frames 0–3", ends the name, and is said once for a list that shares it.
    Variables whose `place`s form a straight line are listed by its two ends. `clauses` are whole
    phrases for false and true, and a `quoted` subject is the user's own text.
    """

    subject: str
    states: tuple[str, str] | None = None
    qualifier: str = ""
    place: tuple[int, int] | None = None
    clauses: tuple[str, str] | None = None
    quoted: bool = False

    @property
    def name(self) -> str:
        return self.subject + self.qualifier

    @property
    def spoken(self) -> str:
        return f'"{self.subject}"{self.qualifier}' if self.quoted else self.name


class Formula(ABC):
    """An immutable Boolean formula over numbered variables. Combine formulas with `& | ^ ~`."""

    @staticmethod
    def variable(index: int, name: str | None = None) -> Formula:
        """The formula that is true when variable `index` is."""
        if operator.index(index) < 0:
            raise ValueError(f"a variable's index is 0 or more, not {index}")
        return Literal(int(index), True, None if name is None else Wording(name))

    @staticmethod
    def at_least(count: int, parts: Iterable[Formula]) -> Formula:
        """The formula that is true when `count` or more of `parts` are."""
        return at_least(count, parts)

    def __call__(self, bits: ArrayLike) -> BoolArray:
        """The value on each row of a Boolean array `(m, n)`, or on each map of `(m, height, width)`."""
        rows = np.asarray(bits, dtype=bool)
        if rows.ndim < 2:
            raise ValueError(f"a formula takes a batch of shape (m, n), not {rows.shape}")
        rows = rows.reshape(len(rows), np.prod(rows.shape[1:]))
        if self.variables and self.variables[-1] >= rows.shape[1]:
            raise ValueError(f"the formula uses variable {self.variables[-1]}, but rows have {rows.shape[1]}")
        return self.evaluate(rows)

    @cached_property
    def variables(self) -> tuple[int, ...]:
        """The indices of its variables, ascending."""
        return tuple(sorted({literal.index for literal in self.literals()}))

    @cached_property
    def size(self) -> int:
        """The number of literals, repeats included."""
        return sum(1 for _ in self.literals())

    def dnf(self) -> Formula:
        """The same function as an irredundant "or" of "and"s."""
        from activexai.logic.diagram import Diagram

        wording = {literal.index: literal.wording for literal in self.literals()}
        return any_of(
            all_of(Literal(index, value, wording[index]) for index, value in term)
            for term in Diagram(self).terms()
        )

    def cnf(self) -> Formula:
        """The same function as an irredundant "and" of "or"s."""
        return ~(~self).dnf()

    def named(self, wording: Callable[[int], Wording]) -> Formula:
        """The same formula, printing in a vocabulary's words."""
        return self.substitute(lambda literal: replace(literal, wording=wording(literal.index)))

    def __and__(self, other: Formula) -> Formula:
        return all_of([self, other]) if isinstance(other, Formula) else NotImplemented

    def __or__(self, other: Formula) -> Formula:
        return any_of([self, other]) if isinstance(other, Formula) else NotImplemented

    def __xor__(self, other: Formula) -> Formula:
        return parity([self, other]) if isinstance(other, Formula) else NotImplemented

    def __bool__(self) -> bool:
        raise TypeError("combine formulas with & | ^ ~, not with 'and', 'or' and 'not'")

    def __str__(self) -> str:
        from activexai.logic.words import in_words

        return in_words(self)

    def __repr__(self) -> str:
        return f"<Formula {self}>"

    @abstractmethod
    def __invert__(self) -> Formula: ...

    @abstractmethod
    def evaluate(self, rows: BoolArray) -> BoolArray:
        """Like calling the formula, without checking `rows`."""

    @abstractmethod
    def literals(self) -> Iterator[Literal]:
        """Its literals, left to right."""

    @abstractmethod
    def substitute(self, change: Callable[[Literal], Formula]) -> Formula:
        """The formula with each literal replaced."""


@dataclass(frozen=True, repr=False)
class Literal(Formula):
    index: int
    value: bool = True
    wording: Wording | None = field(default=None, compare=False)

    def __invert__(self) -> Formula:
        return Literal(self.index, not self.value, self.wording)

    def evaluate(self, rows: BoolArray) -> BoolArray:
        return rows[:, self.index] == self.value

    def literals(self) -> Iterator[Literal]:
        yield self

    def substitute(self, change: Callable[[Literal], Formula]) -> Formula:
        return change(self)


@dataclass(frozen=True, repr=False)
class Gate(Formula):
    parts: tuple[Formula, ...]

    def literals(self) -> Iterator[Literal]:
        for part in self.parts:
            yield from part.literals()

    def true_parts(self, rows: BoolArray) -> IndexArray:
        counts = np.zeros(len(rows), np.intp)
        for part in self.parts:
            counts += part.evaluate(rows)
        return counts

    def substitute(self, change: Callable[[Literal], Formula]) -> Formula:
        return self.with_parts([part.substitute(change) for part in self.parts])

    @abstractmethod
    def with_parts(self, parts: list[Formula]) -> Formula:
        """The same gate over as many other parts."""


@dataclass(frozen=True, repr=False)
class AtLeast(Gate):
    count: int

    @property
    def is_and(self) -> bool:
        return self.count == len(self.parts)

    @property
    def is_or(self) -> bool:
        return self.count == 1

    def __invert__(self) -> Formula:
        return at_least(len(self.parts) - self.count + 1, [~part for part in self.parts])

    def evaluate(self, rows: BoolArray) -> BoolArray:
        return self.true_parts(rows) >= self.count

    def with_parts(self, parts: list[Formula]) -> Formula:
        return at_least(self.count, parts)


@dataclass(frozen=True, repr=False)
class Parity(Gate):
    odd: bool

    def __invert__(self) -> Formula:
        return Parity(self.parts, not self.odd)

    def evaluate(self, rows: BoolArray) -> BoolArray:
        return self.true_parts(rows) % 2 == self.odd

    def with_parts(self, parts: list[Formula]) -> Formula:
        return parity(parts, odd=self.odd)


TRUE = AtLeast((), 0)
FALSE = AtLeast((), 1)


def constant(value: bool) -> Formula:
    return TRUE if value else FALSE


def all_of(parts: Iterable[Formula]) -> Formula:
    parts = list(parts)
    return at_least(len(parts), parts)


def any_of(parts: Iterable[Formula]) -> Formula:
    return at_least(1, parts)


def at_least(count: int, parts: Iterable[Formula]) -> Formula:
    """An at-least-k gate without constants, repeats or needless nesting."""
    parts = list(parts)
    count -= parts.count(TRUE)
    parts = [part for part in parts if part.size]
    if not 0 < count <= len(parts):
        return constant(count <= 0)
    if count == len(parts):
        parts = _merged(parts, lambda gate: gate.is_and)
        count = len(parts)
    elif count == 1:
        parts = _merged(parts, lambda gate: gate.is_or)
    return parts[0] if len(parts) == 1 else AtLeast(_ordered(parts), count)


def parity(parts: Iterable[Formula], *, odd: bool = True) -> Formula:
    """True when the number of true parts is odd (or even), with negations moved out of the literals."""
    pending, kept = list(parts), list[Formula]()
    while pending:
        part = pending.pop()
        if isinstance(part, Parity):
            pending += part.parts
            odd ^= not part.odd
        elif part == TRUE or (isinstance(part, Literal) and not part.value):
            pending.append(~part)
            odd = not odd
        elif part in kept:
            kept.remove(part)
        elif part != FALSE:
            kept.append(part)
    if len(kept) > 1:
        return Parity(_ordered(kept), odd)
    only = kept[0] if kept else FALSE
    return only if odd else ~only


def _merged(parts: list[Formula], same_kind: Callable[[AtLeast], bool]) -> list[Formula]:
    nested = (part.parts if isinstance(part, AtLeast) and same_kind(part) else (part,) for part in parts)
    return list(dict.fromkeys(part for group in nested for part in group))


def _ordered(parts: list[Formula]) -> tuple[Formula, ...]:
    return tuple(sorted(parts, key=lambda part: (part.size, part.variables)))
