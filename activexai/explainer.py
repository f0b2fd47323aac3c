"""The facade: one model, one vocabulary, and the questions that can be asked about them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from activexai.learn.relevance import Relevance
from activexai.learn.relevant import find_relevant
from activexai.learn.rule import RuleLearner
from activexai.learn.trial import Tester
from activexai.learn.validate import validate
from activexai.logic.formula import Formula
from activexai.narration import Narrator
from activexai.oracles.adapt import as_oracle
from activexai.oracles.budget import STOPS, Budget
from activexai.oracles.caller import Caller
from activexai.oracles.probe import Probe
from activexai.oracles.route import RouteOracle
from activexai.oracles.route_targets import same_route
from activexai.oracles.targets import Label, Predicate, Target
from activexai.reasons.blank import against_blank
from activexai.reasons.sampling import Sampling
from activexai.reasons.why import find_why
from activexai.reasons.why_not import find_why_not
from activexai.results import Relevant, Rule, Validation, Why, WhyNot
from activexai.vocab import Vocabulary
from activexai.whitebox.provers import Exact, Unfaithful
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
        self._rng = np.random.default_rng(seed)
        self._budget = Budget(max_calls, max_seconds, progress=progress)
        oracle = as_oracle(model)
        self.vocabulary = oracle.prepare(vocabulary)
        self._white_box = WhiteBox(model, self.vocabulary, white_box)
        self._target = Predicate(target) if callable(target) else target
        if isinstance(self._target, Target):
            oracle = self._target.adapt(oracle, self.vocabulary)
        elif target is not None and isinstance(oracle, RouteOracle):
            raise TypeError(
                "a planner's target is passes_through, reaches_goal, costs_at_most or a predicate"
            )
        elif target is not None and oracle.labels is not None:
            Label.among(target, oracle.labels)
        labelled = not isinstance(self._target, Target) and not isinstance(oracle, RouteOracle)
        self._caller = Caller(oracle, self.vocabulary, self._budget, labelled=labelled, n_jobs=n_jobs)
        self._probe: Probe | None = None
        self._relevance: Relevance | None = None
        self._reported_calls = 0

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
            learned = self._exactly_if_possible(
                probe,
                notes,
                lambda prover: RuleLearner(
                    relevance, tester, prover, self._rng, implies=implies, max_size=max_size
                ).learn(),
            )
            return self._narrator(probe, notes).rule(learned, relevance, implies=implies)

    def validate(self, formula: Formula | Rule, *, implies: bool | None = None) -> Validation:
        """Whether a formula is equivalent to the target (or implies it): proved if possible, else tested."""
        if isinstance(formula, Rule):
            implies = formula.implies if implies is None else implies
            formula = formula.formula
        if not isinstance(formula, Formula):
            raise TypeError(f"validate takes a Formula or a Rule, not {type(formula).__name__}")
        formula(self.vocabulary.distribution.centre[None])  # refuses variables outside the vocabulary
        with self._budget.question("validate"):
            relevance = self._shared_relevance()
            probe, notes = relevance.probe, list[str]()
            row, evidence = self._exactly_if_possible(
                probe,
                notes,
                lambda prover: validate(
                    formula, relevance, self._tester(probe), prover, self._rng, implies=bool(implies)
                ),
            )
            return self._narrator(probe, notes).validation(formula, row, evidence, implies=bool(implies))

    def why(self, *, smallest: bool = False) -> Why:
        """Variables that, kept as in the instance, keep its answer. `smallest` needs a white box."""
        with self._budget.question("why"):
            probe, notes = self._as_on_instance(), list[str]()
            if self._white_box.encoding is None:
                with suppress(*STOPS):
                    probe, notes = against_blank(probe)

            def search(exact: Exact | None) -> Any:
                if smallest and exact is None:
                    raise ValueError(
                        "why(smallest=True) needs a model that can be read, or at most 8 variables"
                    )
                checker = exact or Sampling(probe, self._tester(probe), self._rng)
                return find_why(probe, checker, self._rng, smallest=smallest)

            reason = self._exactly_if_possible(probe, notes, search)
            survives = None
            if probe.distribution.spread and reason.kept.any() and reason.evidence.kind != "partial":
                with suppress(*STOPS):
                    survives = Probe(probe.caller, self._main_probe().target, probe.wanted).holds(
                        ~reason.kept
                    )
            return self._narrator(probe, notes).why(reason, survives)

    def why_not(self, label: Any = None) -> WhyNot:
        """A minimal change to the instance that gives another answer, or the given label."""
        with self._budget.question("why not"):
            goal, notes = self._goal(label), list[str]()
            tester = self._tester(goal)
            change = self._exactly_if_possible(
                ~goal,
                notes,
                lambda exact: find_why_not(
                    goal, exact or Sampling(~goal, tester, self._rng), tester, self._rng
                ),
            )
            wanted = (
                goal.wanted
                if not isinstance(goal.target, Label)
                else goal.target.value
                if goal.wanted
                else None
            )
            return self._narrator(goal, notes).why_not(change, wanted)

    def _exactly_if_possible(
        self, probe: Probe, notes: list[str], search: Callable[[Exact | None], Found]
    ) -> Found:
        try:
            with self._white_box.checker(probe, self._rng) as exact:
                return search(exact)
        except Unfaithful as problem:
            if self._white_box.required:
                raise
            notes.append(f"The white box was set aside: {problem}.")
            return search(None)

    def _main_probe(self) -> Probe:
        """The target as a function of bits. The first use makes the call that settles the default target."""
        if self._probe is None:
            answer = self._caller.ask(self.vocabulary.distribution.centre[None])[0]
            target = self._target
            if target is None and isinstance(self._caller.oracle, RouteOracle):
                target = same_route(answer.output)
            elif not isinstance(target, Target):
                default = answer.label if self.vocabulary.has_instance else True
                target = self._label(default if target is None else target)
            self._probe = Probe(self._caller, target)
        return self._probe

    def _label(self, label: Any) -> Label:
        labels, scores = self._caller.oracle.labels, self._caller.remembered()[0].scores
        return Label.among(label, range(len(scores)) if labels is None and scores is not None else labels)

    def _as_on_instance(self) -> Probe:
        if not self.vocabulary.has_instance:
            raise ValueError("why and why not are about an instance: give one, as in Bits(n, at=...)")
        probe = self._main_probe()
        return probe if probe.holds(probe.distribution.centre) else ~probe

    def _goal(self, label: Any) -> Probe:
        now = self._as_on_instance()
        if label is None:
            return ~now
        if isinstance(now.target, Label):
            goal = Probe(self._caller, self._label(label))
        elif label in (False, True):
            goal = Probe(self._caller, now.target, bool(label))
        else:
            raise ValueError(f"with a predicate as the target, the label is True or False, not {label!r}")
        if goal.holds(goal.distribution.centre):
            raise ValueError(f"there is no why-not to find: {goal.claim} already")
        return goal

    def _shared_relevance(self) -> Relevance:
        if self._relevance is None:
            self._relevance = Relevance(self._main_probe(), self._rng)
        return self._relevance

    def _tester(self, probe: Probe) -> Tester:
        return Tester(self._error, self._confidence, probe.caller.vocabulary.scope(drawn=True))

    def _narrator(self, probe: Probe, notes: list[str] | None = None) -> Narrator:
        calls, self._reported_calls = self._budget.calls - self._reported_calls, self._budget.calls
        return Narrator(probe, calls, notes or [])
