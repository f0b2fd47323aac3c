"""The facade: one model, one vocabulary, and the questions that can be asked about them."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from activexai.evidence import INTERRUPTED
from activexai.learn.relevance import Relevance
from activexai.learn.relevant import find_relevant
from activexai.learn.rule import Learned, RuleLearner
from activexai.learn.trial import Tester
from activexai.learn.validate import validate
from activexai.logic.formula import Formula
from activexai.narration import Narrator
from activexai.oracles.adapt import as_oracle
from activexai.oracles.aim import Aim
from activexai.oracles.astar import AStar
from activexai.oracles.budget import STOPS, Budget, Stopped
from activexai.oracles.probe import Probe
from activexai.oracles.targets import Label, Predicate
from activexai.oracles.torch_models import TorchModule
from activexai.reasons.blank import against_blank
from activexai.reasons.checker import Checker
from activexai.reasons.sampling import Sampling
from activexai.reasons.why import Reason, find_why
from activexai.reasons.why_not import Change, find_why_not
from activexai.results import Relevant, Rule, Validation, Why, WhyNot
from activexai.vocab import Table, Vocabulary
from activexai.whitebox.cnf.certificate import Certificate
from activexai.whitebox.cnf.model import ModelCNF
from activexai.whitebox.exact import Exact, SetAside
from activexai.whitebox.exporting import DEFAULT_BITS, certificate_for, measured_cnf
from activexai.whitebox.planner import DEFAULT_RADIUS, PlannerProver
from activexai.whitebox.reading import WhiteBox, WhiteBoxOption

Found = TypeVar("Found")


class Explainer:
    """Answers questions about a model's decisions, in a vocabulary's words.

    `target` is a label, a predicate on one output, or a target from `activexai.oracles`. By default it
    is "the same answer as on the instance", or the label `True` where there is no instance. A tested
    answer has at most `error` with probability `confidence`. All questions share their calls, and
    `max_calls` and `max_seconds` are for all of them together. The constructor makes no call.
    """

    def __init__(
        self,
        model: Any,
        vocabulary: Vocabulary,
        *,
        target: Any = None,
        error: float = 0.05,
        confidence: float = 0.95,
        seed: int = 0,
        max_calls: int | None = None,
        max_seconds: float | None = None,
        n_jobs: int = 1,
        white_box: WhiteBoxOption = "auto",
        progress: bool = True,
    ) -> None:
        if not isinstance(vocabulary, Vocabulary):
            raise TypeError(
                f"the vocabulary must be one from activexai.vocab, not {type(vocabulary).__name__}"
            )
        for name, share in (("error", error), ("confidence", confidence)):
            if not 0 < share < 1:
                raise ValueError(f"{name} must be between 0 and 1, not {share}")
        self._error, self._confidence = error, confidence
        if seed < 0:
            raise ValueError(f"seed must be 0 or more, not {seed}")
        self._rng = np.random.default_rng(seed)
        self._budget = Budget(max_calls, max_seconds, progress=progress)
        self._options: dict[str, Any] = {
            "target": target,
            "error": error,
            "confidence": confidence,
            "seed": seed,
            "white_box": white_box,
        }
        oracle, target = as_oracle(model), Predicate(target) if callable(target) else target
        self._white_box = WhiteBox(oracle, oracle.prepare(vocabulary), target, white_box)
        self.vocabulary = self._white_box.vocabulary
        self._aim = Aim(oracle, self.vocabulary, target, self._budget, n_jobs)
        self._relevance: Relevance | None = None

    def relevant(self, *, max_variables: int = 200) -> Relevant:
        """The variables that the target depends on, each with two inputs that show it."""
        with self._budget.question("relevant"):
            relevance = self._shared_relevance()
            evidence = find_relevant(relevance, self._tester(relevance.probe), self._rng, max_variables)
            return self._narrator(relevance.probe).relevant(relevance, evidence)

    def rule(self, *, implies: bool = False, max_size: int | None = None) -> Rule:
        """A formula that is equivalent to the target or, with `implies`, that is enough for it.

        It has at most `max_size` literals. The default is 32 (96 with a white box, 12 with `implies`),
        plus on a map the cells that change the outcome alone.
        """
        if max_size is not None and max_size < 1:
            raise ValueError(f"max_size must be 1 or more, not {max_size}")
        with self._budget.question("rule"):
            relevance = self._shared_relevance()
            probe, notes = relevance.probe, list[str]()
            tester = self._tester(probe)

            def learn(prover: Exact | None) -> Learned:
                return RuleLearner(
                    relevance, tester, prover, self._rng, implies=implies, max_size=max_size
                ).learn()

            if (planner := self._planner_prover(probe)) is None:
                learned, reach = self._exactly_if_possible(probe, notes, learn), None
            else:
                learned = learn(None)
                stopped = (learned.evidence.reason or "").startswith(INTERRUPTED)
                reach = (
                    None
                    if stopped
                    else planner.reach(learned.formula, implies=implies, radius=DEFAULT_RADIUS)
                )
            return self._narrator(probe, notes).rule(learned, relevance, reach, implies=implies)

    def validate(
        self, formula: Formula | Rule, *, implies: bool | None = None, radius: int | None = None
    ) -> Validation:
        """Whether a formula is equivalent to the target (or implies it): proved if possible, else tested.

        For A*, the proof covers every map within `radius` changed cells: by default 3, if that is in reach.
        """
        if isinstance(formula, Rule):
            implies = formula.implies if implies is None else implies
            formula = formula.formula
        if not isinstance(formula, Formula):
            raise TypeError(f"validate takes a Formula or a Rule, not {type(formula).__name__}")
        with self._budget.question("validate"):
            relevance, implies = self._shared_relevance(), bool(implies)
            formula(self.vocabulary.distribution.centre[None])  # refuses variables outside the vocabulary
            probe, notes, reach = relevance.probe, list[str](), None
            if (planner := self._planner_prover(probe, insistent=radius is not None)) is not None:
                reach = planner.reach(
                    formula, implies=implies, radius=DEFAULT_RADIUS if radius is None else radius
                )
                row, evidence = reach.row, reach.evidence()
            elif radius is not None:
                raise ValueError(
                    "a radius needs the built-in AStar, and a target that tie-breaking does not decide"
                )
            else:
                check = partial(
                    validate, formula, relevance, self._tester(probe), rng=self._rng, implies=implies
                )
                row, evidence = self._exactly_if_possible(probe, notes, check)
            return self._narrator(probe, notes).validation(formula, row, evidence, reach, implies=implies)

    def why(self, *, smallest: bool = False, widen: bool = True, layer: str | None = None) -> Why:
        """Variables that, kept as in the instance, keep its answer.

        With a proof, `smallest` asks for the fewest, and `widen` for intervals in place of a table row's own
        numbers. `layer` names a submodule of a torch network, whose units are then the variables.
        """
        if layer is not None:
            return self._at_layer(layer).why(smallest=smallest)
        with self._budget.question("why"):
            probe, notes = self._aim.as_on_instance(), list[str]()
            with suppress(*STOPS):
                probe, notes = against_blank(probe, restate=self._white_box.form is None)

            def search(exact: Exact | None) -> Reason:
                checker = self._checker(probe, exact, smallest)
                return find_why(
                    probe,
                    checker,
                    self._rng,
                    smallest=smallest,
                    widen=widen and isinstance(self.vocabulary, Table),
                )

            reason, survives = self._exactly_if_possible(probe, notes, search), None
            if probe.distribution.spread and reason.kept.any() and reason.evidence.kind != "partial":
                with suppress(*STOPS):
                    survives = replace(probe, target=self._aim.probe.target).holds(~reason.kept)
            return self._narrator(probe, notes).why(reason, survives)

    def why_not(
        self, label: Any = None, *, locked: Iterable[int | str] = (), smallest: bool = False
    ) -> WhyNot:
        """A minimal change to the instance that gives another answer, or the given label.

        The `locked` variables, by index or name, stay as they are. With a proof, it looks for the smallest
        change for a while; `smallest` makes it go on until that is certain.
        """
        with self._budget.question("why not"):
            goal, notes = replace(self._aim.goal(label), locked=self.vocabulary.indices(locked)), list[str]()
            tester = self._tester(goal)

            def search(exact: Exact | None) -> Change:
                return find_why_not(
                    goal, self._checker(~goal, exact, smallest), tester, self._rng, smallest=smallest
                )

            if (planner := self._planner_prover(~goal, insistent=smallest)) is None:
                change = self._exactly_if_possible(~goal, notes, search)
            else:
                change = planner.fewest(
                    find_why_not(goal, Sampling(~goal, tester, self._rng), tester, self._rng)
                )
            if change.row is None and isinstance(goal.target, Label):
                goal.target.refuse_misspelling(answer.label for answer in self._aim.caller.remembered())
            wanted = (
                goal.wanted
                if not isinstance(goal.target, Label)
                else goal.target.value
                if goal.wanted
                else None
            )
            return self._narrator(goal, notes).why_not(change, wanted)

    def cnf(self, *, bits: int = DEFAULT_BITS, horizon: float | None = None) -> ModelCNF:
        """The model as CNF, with its agreement measured. Scores and networks take words of `bits` bits.

        For A*, only routes that cost at most `horizon` count.
        """
        with self._budget.question("cnf"):
            return measured_cnf(self._white_box, self._aim.probe, self._rng, bits, horizon)

    def certify(
        self, result: Rule | Validation | Why, path: str | os.PathLike[str], *, bits: int | None = None
    ) -> Certificate:
        """Prove one of this explainer's results by SAT on the CNF, and save that as `path` and a `.drat` beside it."""
        with self._budget.question("certify"):
            probe = self._aim.as_on_instance() if isinstance(result, Why) else self._aim.probe
            try:
                return certificate_for(result, self._white_box, probe, self._rng, path, bits)
            except Stopped as stop:
                raise TimeoutError(f"there is no certificate: {stop}") from None

    def _exactly_if_possible(
        self, probe: Probe, notes: list[str], search: Callable[[Exact | None], Found]
    ) -> Found:
        try:
            with self._white_box.checker(probe, self._rng) as exact:
                if exact is None and self._white_box.obstacle:
                    notes.append(f"It is not proved, because {self._white_box.obstacle}.")
                return search(exact)
        except SetAside as problem:
            if self._white_box.required:
                raise
            notes.append(f"The white box was set aside: {problem}.")
            return search(None)

    def _checker(self, probe: Probe, exact: Exact | None, smallest: bool) -> Checker:
        if smallest and exact is None:
            raise ValueError("smallest=True needs a model that can be read, or at most 8 variables")
        return exact or Sampling(probe, self._tester(probe), self._rng)

    def _planner_prover(self, probe: Probe, *, insistent: bool = False) -> PlannerProver | None:
        """A planner's proofs reach only so far from its map, so they follow the search from calls."""
        return PlannerProver(probe, insistent=insistent) if isinstance(self._white_box.form, AStar) else None

    def _at_layer(self, layer: str) -> "Explainer":
        if not isinstance(oracle := self._aim.caller.oracle, TorchModule):
            raise ValueError("layer= needs a torch module")
        from activexai.whitebox.networks.hidden import hidden_layer

        inner = Explainer(*hidden_layer(oracle, self.vocabulary, layer), **self._options)
        inner._budget = inner._aim.caller.budget = self._budget
        return inner

    def _shared_relevance(self) -> Relevance:
        if not self.vocabulary.distribution.binary:
            kind = type(self.vocabulary).__name__
            raise ValueError(f"a formula is over bits, cells or tiles; of a {kind}, ask why() or why_not()")
        if self._relevance is None:
            self._relevance = Relevance(self._aim.probe, self._rng)
        return self._relevance

    def _tester(self, probe: Probe) -> Tester:
        return Tester(self._error, self._confidence, probe.caller.vocabulary.scope(drawn=True))

    def _narrator(self, probe: Probe, notes: list[str] | None = None) -> Narrator:
        return Narrator(probe, self._budget.report_calls(), notes or [])
