"""From the user's target, or the lack of one, to the probes that questions ask."""

from functools import cached_property
from typing import Any

from activexai.oracles.base import Oracle
from activexai.oracles.budget import Budget
from activexai.oracles.caller import Caller
from activexai.oracles.probe import Probe
from activexai.oracles.route import RouteOracle
from activexai.oracles.route_targets import same_route
from activexai.oracles.targets import Label, Target, quoted
from activexai.vocab import Vocabulary


class Aim:
    """`target` is a `Target`, a label or `None`. What can be checked without a call is checked at once."""

    def __init__(
        self, oracle: Oracle, vocabulary: Vocabulary, target: Any, budget: Budget, n_jobs: int
    ) -> None:
        if isinstance(target, Target):
            oracle = target.adapt(oracle, vocabulary)
        elif target is not None and isinstance(oracle, RouteOracle):
            raise TypeError(
                "a planner's target is passes_through, reaches_goal, costs_at_most or a predicate"
            )
        elif target is not None:
            Label.among(target, oracle.labels)
        labelled = not isinstance(target, Target) and not isinstance(oracle, RouteOracle)
        self.caller = Caller(oracle, vocabulary, budget, labelled=labelled, n_jobs=n_jobs)
        self._vocabulary, self._target = vocabulary, target

    @cached_property
    def probe(self) -> Probe:
        """The target itself. The first use makes the call that settles the default."""
        answer, target = self.caller.ask(self._vocabulary.distribution.centre[None])[0], self._target
        if target is None and isinstance(self.caller.oracle, RouteOracle):
            target = same_route(answer.output)
        elif not isinstance(target, Target):
            default = answer.label if self._vocabulary.has_instance else True
            target = self._label(default if target is None else target)
        return Probe(self.caller, target)

    def as_on_instance(self) -> Probe:
        """That the target comes out as it does on the instance."""
        if not self._vocabulary.has_instance:
            raise ValueError(
                "why and why not need an instance: give one, as in Bits(n, at=...) or Table(data, row)"
            )
        return self.probe if self.probe.holds(self.probe.distribution.centre) else ~self.probe

    def goal(self, label: Any) -> Probe:
        """That the answer is this label or, for `None`, any other than the instance's."""
        now = self.as_on_instance()
        if label is None:
            return ~now
        if isinstance(now.target, Label):
            goal = Probe(self.caller, self._label(label))
        elif label in (False, True):
            goal = Probe(self.caller, now.target, bool(label))
        else:
            raise ValueError(f"with a predicate as the target, the label is True or False, not {label!r}")
        if goal.holds(goal.distribution.centre):
            raise ValueError(f"there is no why-not to find: {goal.claim} already")
        return goal

    def _label(self, label: Any) -> Label:
        labels, first = self.caller.oracle.labels, self.caller.remembered()[0]
        if labels is None and first.scores is not None:
            labels = range(len(first.scores))
        if labels is None and isinstance(first.label, str) and not isinstance(label, str):
            example = quoted(first.label)
            raise ValueError(
                f"unknown label {label}: the model's are text, such as {example}; give one as the target"
            )
        return Label.among(label, labels)
