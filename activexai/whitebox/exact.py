"""What all provers share, and the simplest of them: trying every input."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from activexai.evidence import Evidence
from activexai.logic.formula import BoolArray, Formula, IndexArray
from activexai.oracles.probe import Probe
from activexai.reasons.checker import NOT_MINIMAL, Checker, Unknown
from activexai.vocab.distribution import Point

#: With this few variables, trying every input costs about as much as a test.
MAX_EXHAUSTED = 8
# A lead under this share of the largest score may turn with the batch.
_NEAR_TIE = 1e-5
WITHIN_ROUNDING = "a margin is within rounding of zero"
TOO_LONG = "the search for a proof is too long"
_TOLERATED_UNKNOWNS, _REPEATED = 3, 24


class Unreadable(ValueError):
    """The model, or a named part of it, cannot be read."""


class SetAside(ValueError):
    """The white box cannot answer this question: it disagrees with the model, or the proof is too hard."""


def nearly_tied(leads: ArrayLike, scores: ArrayLike) -> BoolArray:
    """For a network that was not read: which of the rows of scores have a lead that settles nothing."""
    return np.asarray(np.abs(leads) <= _NEAR_TIE * np.abs(scores).max(axis=1))


class Exact(Checker):
    """A checker that is also the learner's prover."""

    exact = True
    #: Whether the user asked for a proof or nothing. If not, a prover that keeps failing gives way to a test.
    required = False

    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._distribution = probe.distribution
        self._unknowns = 0

    @abstractmethod
    def counterexample(self, formula: Formula, *, implies: bool) -> BoolArray | None: ...

    def check(self, kept: BoolArray) -> Point | None:
        return self.find(self._distribution.centre, kept, False)

    def renew(self) -> None:
        self._unknowns = 0

    def order(self) -> IndexArray:
        return np.flatnonzero(self._distribution.free)

    def proof(self) -> Evidence:
        return Evidence("proved", self._scope(), 0.0)

    def evidence(self) -> Evidence:
        return self.proof()

    def unfinished(self, kept: BoolArray, reason: str, *, may_call: bool) -> Evidence:
        return Evidence("partial", self._scope(), reason=f"{reason}; {NOT_MINIMAL}")

    def _scope(self) -> str:
        return self._probe.caller.vocabulary.scope(drawn=False)

    def _unknown(self, reason: str) -> Exception:
        self._unknowns += reason != WITHIN_ROUNDING  # a test could not settle a near tie either
        return Unknown(reason) if self.required or self._unknowns <= _TOLERATED_UNKNOWNS else SetAside(reason)


class Exhaustive(Exact):
    def __init__(self, probe: Probe) -> None:
        super().__init__(probe)
        free = np.flatnonzero(self._distribution.free)
        flips = (np.arange(2 ** len(free))[:, None] >> np.arange(len(free))) & 1
        self._rows = np.repeat(self._distribution.centre[None], len(flips), axis=0)
        self._rows[:, free] ^= flips[np.argsort(flips.sum(axis=1), kind="stable")].astype(bool)

    def find(self, point: Point, kept: BoolArray, outcome: bool) -> Point | None:
        rows = self._rows[(self._rows == point)[:, kept].all(axis=1)]
        return self._first_wrong(rows, np.full(len(rows), not outcome))

    def counterexample(self, formula: Formula, *, implies: bool) -> BoolArray | None:
        rows = self._rows[formula(self._rows)] if implies else self._rows
        return self._first_wrong(rows, formula(rows))

    def proof(self) -> Evidence:
        """It rests on single answers, which is sound only if the model gives them every time."""
        asked = self._probe.caller.recall()
        self._probe.doubt(self._distribution.centre, *asked[-_REPEATED:])
        return super().proof()

    def _first_wrong(self, rows: BoolArray, expected: BoolArray) -> BoolArray | None:
        done, close = 0, False
        while done < len(rows):
            batch = slice(done, done := 2 * done + 2)
            unsure = self._within_rounding(rows[batch])
            if len(wrong := rows[batch][(self._probe(rows[batch]) != expected[batch]) & ~unsure]):
                self._probe.doubt(wrong[0])
                return wrong[0].copy()
            close |= bool(unsure.any())
        if close:
            raise self._unknown(WITHIN_ROUNDING)
        return None

    def _within_rounding(self, rows: BoolArray) -> BoolArray:
        """A network's scores change a little with the batch, so a near tie settles nothing."""
        probe = self._probe
        answers = probe.caller.ask(rows)
        if not probe.caller.oracle.batch_dependent or probe.target.margin(answers[0]) is None:
            return np.zeros(len(rows), bool)
        return nearly_tied(
            np.array([probe.target.margin(answer) for answer in answers]),
            np.array([np.ravel(answer.output) for answer in answers], float),
        )
