"""What the questions about one model and one vocabulary share."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from activexai.evidence import INTERRUPTED
from activexai.learn.relevance import Relevance
from activexai.learn.trial import Tester
from activexai.narration import Narrator
from activexai.oracles.aim import Aim
from activexai.oracles.astar import AStar
from activexai.oracles.budget import Budget
from activexai.oracles.noise import VISIBLE_SHARE, Revised
from activexai.oracles.probe import Probe
from activexai.provenance import versions
from activexai.reasons.checker import Checker
from activexai.reasons.rows import RowSampling
from activexai.reasons.sampling import Sampling
from activexai.results import Result
from activexai.vocab import Table
from activexai.vocab.distribution import Point
from activexai.whitebox.exact import Exact, SetAside
from activexai.whitebox.planner import PlannerProver
from activexai.whitebox.reading import WhiteBox

Found = TypeVar("Found")

NEEDS_PROOF = "needs a model that can be read, or at most 8 variables and the calls for all their values"
_QUESTIONS_KEPT = 20
#: With the bare seed, draws of bits would be the very rows that a user drew with that seed, to train on.
_OWN_STREAM = 0xAC71FE
_CUT_SHORT = "It was interrupted, so some remarks may be missing."


def was_interrupted(result: Result) -> bool:
    """Ctrl-C ends a question with a result, and should end the questions after it too."""
    return (result.evidence.reason or "").startswith(INTERRUPTED) or _CUT_SHORT in result.notes


class Inquiry:
    def __init__(self, aim: Aim, white_box: WhiteBox, error: float, confidence: float, seed: int) -> None:
        self.aim, self.white_box, self.vocabulary = aim, white_box, white_box.vocabulary
        self.rng = np.random.default_rng([seed, _OWN_STREAM])
        self.error, self.confidence = error, confidence
        #: What the current question's result should mention.
        self.notes: list[str] = []
        #: How it was set up, and what it has been asked.
        self.settings, self.questions = dict[str, str](), list[str]()
        self._attempts = itertools.count(1)
        self._relevance: Relevance | None = None

    def ask(self, name: str, question: Callable[..., Found], *arguments: Any) -> Found:
        """Answer one question, starting over if an answer that it relied on is revised."""
        self._attempts = itertools.count(1)
        with self.budget.question(name):
            while True:
                self.notes = []
                try:
                    return self._noting_interruption(question(self, *arguments))
                except Revised:
                    self.aim.start_over()
                    self._relevance = None

    def _noting_interruption(self, found: Any) -> Any:
        if not self.budget.interrupted:
            return found
        if not isinstance(found, Result):
            raise KeyboardInterrupt
        return found if was_interrupted(found) else replace(found, notes=(*found.notes, _CUT_SHORT))

    @property
    def budget(self) -> Budget:
        return self.aim.caller.budget

    @property
    def relevance(self) -> Relevance:
        if not self.vocabulary.distribution.binary:
            kind = type(self.vocabulary).__name__
            raise ValueError(f"{kind} has no bits for a formula to be over; ask why() or why_not()")
        if self._relevance is None:
            self._relevance = Relevance(self.aim.probe, self.rng)
        return self._relevance

    def tester(self, probe: Probe, scope: str | None = None) -> Tester:
        return Tester(
            self.error,
            self.confidence,
            scope or probe.caller.vocabulary.scope(drawn=True),
            visible=VISIBLE_SHARE if probe.caller.noise.noticed else 1,
            attempts=self._attempts,
        )

    def narrator(self, probe: Probe) -> Narrator:
        asked = ["…"] * (len(self.questions) > _QUESTIONS_KEPT) + self.questions[-_QUESTIONS_KEPT:]
        loaded = ", ".join(f"{name} {version}" for name, version in versions().items())
        return Narrator(
            probe, self.notes, self.settings | {"questions": ", ".join(asked), "versions": loaded}
        )

    def exactly_if_possible(
        self, probe: Probe, search: Callable[[Exact | None], Found], *, everywhere: bool = False
    ) -> Found:
        try:
            with self.white_box.checker(probe, self.rng, everywhere=everywhere) as exact:
                if exact is None and self.white_box.obstacle:
                    self.notes.append(f"It is not proved, because {self.white_box.obstacle}.")
                return search(exact)
        except SetAside as problem:
            if self.white_box.required:
                raise
            self.notes.append(f"The white box was set aside: {problem}.")
            return search(None)

    def checker(self, probe: Probe, exact: Exact | None, *, smallest: bool = False) -> Checker:
        if smallest and exact is None:
            raise ValueError(f"smallest=True {NEEDS_PROOF}")
        sampling = RowSampling if isinstance(self.vocabulary, Table) else Sampling
        return exact or sampling(probe, self.tester(probe), self.rng)

    def nearly_tied(self, probe: Probe, row: Point) -> bool:
        """Such an input refutes nothing, since in another batch it may get another label."""
        return bool(self.white_box.near_ties(probe, row[None], [probe.answer(row)])[0])

    def planner_prover(self, probe: Probe, *, insistent: bool = False) -> PlannerProver | None:
        """A planner's proofs reach only so far from its map, so they follow the search from calls."""
        return PlannerProver(probe, insistent=insistent) if isinstance(self.white_box.form, AStar) else None
