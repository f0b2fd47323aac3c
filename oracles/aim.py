"""From the user's target, or the lack of one, to the probes that questions ask."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any

from activexai.oracles.base import Answer, Oracle
from activexai.oracles.caller import Caller
from activexai.oracles.dispatch import Dispatcher
from activexai.oracles.graphs import GraphPlanner, same_nodes
from activexai.oracles.knowledge import Knowledge
from activexai.oracles.noise import Noise
from activexai.oracles.probe import Probe
from activexai.oracles.route_targets import same_route
from activexai.oracles.targets import Label, Target, find_label, quoted
from activexai.vocab import Vocabulary


class Aim:
    """`target` is a `Target`, a label or `None`. What can be checked without a call is checked at once.

    `connect` makes the dispatcher for the oracle, once the target has adapted it.
    """

    def __init__(
        self,
        oracle: Oracle,
        vocabulary: Vocabulary,
        target: Any,
        connect: Callable[[Oracle, bool], Dispatcher],
        knowledge: Knowledge,
        noisy: bool | None,
    ) -> None:
        if isinstance(target, Target):
            oracle = target.adapt(oracle, vocabulary)
        elif target is not None and not oracle.gives_labels:
            raise TypeError("a planner's target is one such as passes_through or uses_edge, or a predicate")
        elif target is not None:
            Label.among(target, oracle.labels)
        self._labelled = not isinstance(target, Target) and oracle.gives_labels
        self.caller = Caller(connect(oracle, self._labelled), vocabulary, Noise(self._gist, noisy))
        self._vocabulary, self._target, self._knowledge = vocabulary, target, knowledge

    @cached_property
    def probe(self) -> Probe:
        """The target itself. The first use makes the call that settles the default."""
        answer, target, oracle = self.caller.ask_instance(), self._target, self.caller.oracle
        if target is None and not oracle.gives_labels:
            target = (same_nodes if isinstance(oracle, GraphPlanner) else same_route)(answer.output)
        elif not isinstance(target, Target):
            default = answer.label if self._vocabulary.has_instance else True
            target = self._label(default if target is None else target)
        knowledge = self._knowledge
        if knowledge.directions is not None and self._target is None:
            # The default target changes with the instance, and the directions cannot.
            if not isinstance(answer.label, bool):
                raise ValueError(
                    "monotone needs a target that the directions are about, such as target='yes'"
                )
            if isinstance(target, Label) and not target.value:
                knowledge = replace(knowledge, directions=-knowledge.directions)
        return Probe(self.caller, target, knowledge=knowledge)

    def start_over(self) -> None:
        """After an answer was revised: even the instance's own may have been a stray."""
        self.caller.unsettle()
        vars(self).pop("probe", None)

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
            # What is known of one label says nothing of another.
            other = self._label(label)
            goal = self.probe if other == now.target else Probe(self.caller, other)
        elif label in (False, True):
            goal = replace(now, wanted=bool(label))
        else:
            raise ValueError(f"with a predicate as the target, the label is True or False, not {label!r}")
        if goal.holds(goal.distribution.centre):
            raise ValueError(f"there is no why-not to find: {goal.claim} already")
        return goal

    def giving(self, label: Any) -> Probe:
        """That a result's label is this one."""
        if isinstance(self._target, Target):
            return replace(self.probe, wanted=bool(find_label(label, (False, True))))
        return Probe(self.caller, self._label(label))

    def _gist(self, answer: Answer) -> Hashable:
        if isinstance(self._target, Target):
            return self._target.holds(answer)
        gist: Hashable = answer.label if self._labelled else answer.output
        return gist

    def _label(self, label: Any) -> Label:
        labels, first = self.caller.oracle.labels, self.caller.ask_instance()
        if labels is None and first.scores is not None:
            labels = range(len(first.scores))
        if labels is None and isinstance(first.label, str) and first.label.isdecimal() and type(label) is int:
            label = str(label)
        if labels is None and isinstance(first.label, str) and not isinstance(label, str):
            example = quoted(first.label)
            raise ValueError(
                f"unknown label {label}: the model's are text, such as {example}; give one as the target"
            )
        return Label.among(label, labels)
