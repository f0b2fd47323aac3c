"""Targets: the yes-or-no property of the model's answer that is being explained."""

from __future__ import annotations

import difflib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from activexai.logic.words import listing
from activexai.oracles.base import Answer, Oracle, plain
from activexai.vocab import Vocabulary


class Target(ABC):
    #: Whether the model's output must be read as a label.
    labelled = False
    #: The cell, or the nodes of a graph, that it is about, if any.
    via: Any = None

    @abstractmethod
    def holds(self, answer: Answer) -> bool: ...

    @abstractmethod
    def describe(self, value: bool) -> str:
        """A clause that says the target holds, or does not."""

    def margin(self, answer: Answer) -> float | None:
        """How firmly it holds, where the model gives scores."""
        return None

    def label(self, answer: Answer) -> Any:
        """What a result reports as the answer's label."""
        return self.holds(answer)

    def report(self, answer: Answer) -> str:
        """A clause that says what this answer was."""
        return self.describe(self.holds(answer))

    def remark(self, answer: Answer) -> str | None:
        """What a why should add about the instance's answer."""
        return None if self.labelled or self.label(answer) in (True, False) else self.report(answer)

    def adapt(self, oracle: Oracle, vocabulary: Vocabulary) -> Oracle:
        """Check that the model can answer this, and return the oracle to ask."""
        return oracle


@dataclass(frozen=True)
class Label(Target):
    """The model gives this label; with `lead`, at least that far ahead of the runner-up in score."""

    value: Any
    column: int | None = None
    lead: float | None = None
    labelled = True

    @classmethod
    def among(cls, value: Any, labels: Sequence[Any] | None) -> Label:
        if labels is None:
            return cls(plain(value))
        value = find_label(value, labels)
        return cls(value, list(labels).index(value))

    def holds(self, answer: Answer) -> bool:
        if answer.label != self.value:
            return False
        return self.lead is None or (self.margin(answer) or 0) >= self.lead

    def refuse_misspelling(self, seen: Iterable[Any]) -> None:
        """For a model whose labels are known only from its answers."""
        labels = set(seen)
        for label in () if self.value in labels else labels:
            if str(label).casefold() == str(self.value).strip().casefold():
                raise ValueError(f"unknown label {quoted(self.value)}; the model spells it {quoted(label)}")

    def describe(self, value: bool) -> str:
        if self.lead is not None:
            leads = "leads" if value else "does not lead"
            return f"the label {quoted(self.value)} {leads} the runner-up by at least {self.lead:.3g}"
        if isinstance(self.value, bool):
            return f"the label is {self.value == value}"
        return f"the label is {'' if value else 'not '}{quoted(self.value)}"

    def margin(self, answer: Answer) -> float | None:
        if answer.scores is None or self.column is None or len(answer.scores) < 2:
            return None
        return float(answer.scores[self.column] - np.delete(answer.scores, self.column).max())

    def label(self, answer: Answer) -> Any:
        return answer.label

    def report(self, answer: Answer) -> str:
        return f"the label is {quoted(answer.label)}"


class Predicate(Target):
    """A function of one output: a label, a row of scores, a route. `name` and `negation` word it."""

    def __init__(
        self, function: Callable[[Any], Any], name: str = "the target holds", negation: str | None = None
    ) -> None:
        self.function, self.name, self._negation = function, name, negation or f"it is not so that {name}"

    def holds(self, answer: Answer) -> bool:
        verdict = np.asarray(self.function(answer.output))
        if verdict.size != 1:
            raise ValueError(f"the target must give True or False for one output, not shape {verdict.shape}")
        return bool(verdict.item())

    def describe(self, value: bool) -> str:
        return self.name if value else self._negation


def quoted(label: Any) -> str:
    return f'"{label}"' if isinstance(label, str) else str(label)


def find_label(label: Any, labels: Sequence[Any]) -> Any:
    """The model's own label that the user means, whatever the letter case."""
    label, names = plain(label), [str(own) for own in labels]
    matches = [own for own in labels if own == label] or [
        own
        for own, name in zip(labels, names, strict=True)
        if name.casefold() == str(label).strip().casefold()
    ]
    # ImageNet's labels list their synonyms, as in "tabby, tabby cat".
    matches = matches or [
        own for own in labels if str(label).strip().casefold() in str(own).casefold().split(", ")
    ]
    if len(matches) == 1:
        return matches[0]
    if len(names) <= 12:
        raise ValueError(
            f"unknown label {quoted(label)}; the labels are {listing(list(map(quoted, labels)))}"
        )
    closest = [quoted(name) for name in difflib.get_close_matches(str(label), names, cutoff=0)]
    raise ValueError(f"unknown label {quoted(label)}; the closest of {len(names)} are {listing(closest)}")
