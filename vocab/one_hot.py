"""Columns of 0 and 1 that together stand for one category."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from activexai.logic.formula import Floats

NO_DUMMY = "the omitted category"
_SEPARATOR = r"[_=:. ]"
#: Columns such as is_smoker and is_pregnant are facts of their own, however seldom they go together.
_FLAG = re.compile(f"(is|has|had|was|can){_SEPARATOR}", re.IGNORECASE)
#: So many rows would have two of the columns set if they were independent, before none counts as a rule.
_CLASHES_EXPECTED = 5


@dataclass(frozen=True)
class Dummies:
    name: str
    columns: tuple[int, ...]
    categories: tuple[str, ...]

    @classmethod
    def of(cls, columns: Sequence[int], names: Sequence[str], name: str | None = None) -> "Dummies":
        own = [names[column] for column in columns]
        prefix = _prefix(own)
        stem = re.sub(f"{_SEPARATOR}+$", "", prefix) or f"the one set among {own[0]}–{own[-1]}"
        return cls(name or stem, tuple(columns), tuple(text.removeprefix(prefix) for text in own))


def find_dummies(values: Floats, names: Sequence[str]) -> Iterator[Dummies]:
    """Adjacent columns of which exactly one is always set, or which share a prefix and are never set together."""
    binary = ((values == 0) | (values == 1)).all(axis=0) & ~values.all(axis=0)
    first = 0
    while first < len(names):
        end, taken = first, np.zeros(len(values))
        while end < len(names) and binary[end] and (taken + values[:, end]).max() <= 1:
            if taken.all() and not _prefix(names[first : end + 1]):
                break
            end, taken = end + 1, taken + values[:, end]
        while end - first > 1 and not taken.all() and not _prefix(names[first:end]):
            end, taken = end - 1, taken - values[:, end - 1]
        shares = values[:, first:end].mean(axis=0)
        clashes = len(values) * (shares.sum() ** 2 - (shares**2).sum()) / 2
        prefix = _prefix(names[first:end])
        if end - first > 1 and (clashes >= _CLASHES_EXPECTED or (prefix and not _FLAG.fullmatch(prefix))):
            yield Dummies.of(range(first, end), names)
            first = end
        else:
            first += 1


def _prefix(names: Sequence[str]) -> str:
    common = os.path.commonprefix(list(names))  # noqa: RUF071 (they are not paths)
    shared = re.match(f".+{_SEPARATOR}", common, re.DOTALL)
    return shared.group() if shared else ""
