"""Labelled rows over features that are themselves formulas."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from activexai.logic.formula import BoolArray, Formula, IndexArray, Literal

_PAIRS_PER_SIDE = 500


def row_groups(rows: BoolArray) -> tuple[IndexArray, IndexArray]:
    """The first place of each distinct row, and for each row which distinct one it is."""
    packed = np.ascontiguousarray(np.packbits(np.c_[rows, np.zeros(len(rows), bool)], axis=1))
    _, firsts, groups = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    return firsts, groups


@dataclass(frozen=True)
class Sample:
    rows: BoolArray
    labels: BoolArray
    features: tuple[Formula, ...]
    #: Called now and then during a long fit, which it may end by raising.
    checkpoint: Callable[[], None] = lambda: None

    @classmethod
    def over(cls, variables: Sequence[int], rows: BoolArray, labels: BoolArray) -> Sample:
        return cls(rows, labels, tuple(Literal(variable) for variable in variables))

    def __invert__(self) -> Sample:
        return replace(self, labels=~self.labels)

    @property
    def consistent(self) -> bool:
        _, groups = row_groups(self.rows)
        return not np.isin(groups[self.labels], groups[~self.labels]).any()

    def distinct(self) -> Sample:
        return self.where(np.sort(row_groups(np.c_[self.rows, self.labels])[0]))

    def where(self, selection: BoolArray | IndexArray) -> Sample:
        return replace(self, rows=self.rows[selection], labels=self.labels[selection])

    def without(self, columns: Sequence[int]) -> Sample:
        features = tuple(feature for column, feature in enumerate(self.features) if column not in columns)
        return replace(self, rows=np.delete(self.rows, list(columns), axis=1), features=features)

    def literal(self, column: int, value: bool) -> Formula:
        return self.features[column] if value else ~self.features[column]

    def values(self, formula: Formula) -> BoolArray:
        """The value on each row of a formula over the features, which must be plain variables."""
        columns = {feature.variables[0]: column for column, feature in enumerate(self.features)}
        return formula.substitute(lambda literal: Literal(columns[literal.index], literal.value))(self.rows)

    def rising(self) -> BoolArray:
        """Which features seem to push the label up, judged mostly by close pairs with different labels."""
        true, false = (
            self.rows[side][:_PAIRS_PER_SIDE].astype(float) for side in (self.labels, ~self.labels)
        )
        closeness = 0.1 ** (true @ (1 - false).T + (1 - true) @ false.T)
        return closeness.sum(axis=1) @ true >= closeness.sum(axis=0) @ false
