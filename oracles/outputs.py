"""Targets about outputs that are not classes: a score, or a text."""

from typing import Any

import numpy as np

from activexai.oracles.base import Answer
from activexai.oracles.targets import Predicate, Target
from activexai.vocab.words import LETTER


class Threshold(Target):
    def __init__(self, limit: float, column: int | None, name: str, *, rising: bool) -> None:
        if not np.isfinite(limit):
            raise ValueError(f"a threshold must be a finite number, not {limit}")
        self._limit, self._column, self._name, self._rising = limit, column, name, rising

    def holds(self, answer: Answer) -> bool:
        return self.margin(answer) > 0

    def margin(self, answer: Answer) -> float:
        return (self._score(answer) - self._limit) * (1 if self._rising else -1)

    def describe(self, value: bool) -> str:
        return f"{self._name} is {'' if value else 'not '}{'above' if self._rising else 'below'} {self._limit:.12g}"

    def report(self, answer: Answer) -> str:
        return f"{super().report(answer)} (it is {self._shown(answer)})"

    def remark(self, answer: Answer) -> str:
        return f"{self._name} is {self._shown(answer)}"

    def _shown(self, answer: Answer) -> str:
        """With enough digits to be on its own side of the limit."""
        score = self._score(answer)
        texts = (f"{score:.{digits}g}" for digits in range(4, 18))
        return next(
            text for text in texts if np.sign(float(text) - self._limit) == np.sign(score - self._limit)
        )

    def _score(self, answer: Answer) -> float:
        scores = np.ravel(answer.output)
        if scores.dtype.kind not in "buif" and not all(isinstance(score, int | float) for score in scores):
            raise ValueError(f"a threshold needs a number from the model, not {answer.output!r:.60}")
        if not (len(scores) == 1 if self._column is None else -len(scores) <= self._column < len(scores)):
            raise ValueError(
                f"the model gives {len(scores)} scores for an input; choose one of them with column="
            )
        return float(scores[self._column or 0])


def above(limit: float, *, column: int | None = None, name: str = "the score") -> Target:
    """The model's number is greater than `limit`. `column` chooses among several, and `name` words it."""
    return Threshold(limit, column, name, rising=True)


def below(limit: float, *, column: int | None = None, name: str = "the score") -> Target:
    """The model's number is less than `limit`."""
    return Threshold(limit, column, name, rising=False)


def contains(words: str) -> Target:
    """The model's text has this whole word or phrase, in any letter case."""
    if not words.split():
        raise ValueError("contains() needs a word")
    import regex

    edge = f"(?:(?<!{LETTER})|(?!{LETTER}))"
    pattern = regex.compile(edge + r"\s+".join(map(regex.escape, words.casefold().split())) + edge, regex.V1)

    def found(output: Any) -> bool:
        if not isinstance(output, str | int | float):  # a command's line that is a number arrives as one
            raise ValueError(f"contains() needs text from the model, not {output!r:.60}")
        return pattern.search(str(output).casefold()) is not None

    return Predicate(found, f'the output contains "{words}"', f'the output does not contain "{words}"')
