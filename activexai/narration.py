"""Turning what the algorithms found into results in the user's words."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from activexai.evidence import CONFIRMED, Evidence
from activexai.exhibits import from_pairs, from_witnesses, pairs_among_calls
from activexai.learn.real_rule import RealRule
from activexai.learn.relevance import Relevance
from activexai.learn.rule import Learned
from activexai.logic.formula import TRUE, BoolArray, Formula
from activexai.logic.words import capital, counted, listing, names
from activexai.oracles.probe import Probe
from activexai.oracles.route_targets import NO_ROUTE
from activexai.oracles.targets import Label, quoted
from activexai.phrases import Phrases, because, listed
from activexai.reasons.why import Reason
from activexai.reasons.why_not import Change
from activexai.results import Relevant, Rule, Validation, Why, WhyNot
from activexai.routing import route_in_words, smallest_reroute, with_routes
from activexai.vocab import Edges, Table
from activexai.vocab.conditions import Condition
from activexai.vocab.distribution import Point
from activexai.whitebox.planner import Reach

_LABELS_LISTED = 12


@dataclass
class Findings:
    """What was found out about a why besides that it holds. The names are those of `Why`."""

    survives_hiding: bool | None = None
    second_fill: bool | None = None
    second_fill_name: str = ""
    background_alone: bool | None = None
    blank_alone: bool | None = None
    coverage: float | None = None
    precision: float | None = None
    #: How many real rows meet it, and how many of them `precision` rests on.
    rows: int = 0
    rows_asked: int = 0
    conflict: Point | None = None


class Narrator(Phrases):
    """It makes no calls: every input that it describes has been asked about already."""

    def __init__(self, probe: Probe, notes: Iterable[str], settings: dict[str, str]) -> None:
        super().__init__(probe.caller.vocabulary)
        self._probe, self._notes, self._settings = probe, list(notes), settings

    def relevant(self, witnesses: Mapping[int, tuple[Point, Point]], evidence: Evidence) -> Relevant:
        variables = self._vocabulary.reported(sorted(witnesses)).tolist()
        pairs = [witnesses[variable] for variable in sorted(witnesses)]
        inputs = self._batch([point for pair in pairs for point in pair])
        found = f"{len(variables)} of {counted(len(self._own), self._vocabulary.noun)}"
        named = (
            f": {names([self._vocabulary.wording(variable) for variable in variables])}" if variables else ""
        )
        return Relevant(
            pairs=(
                inputs.reshape(len(pairs), 2, *inputs.shape[1:])
                if isinstance(inputs, np.ndarray)
                else tuple(inputs[first : first + 2] for first in range(0, len(inputs), 2))
            ),
            exhibits=from_pairs(self._probe, witnesses, sorted(witnesses)),
            missed=None if evidence.kind == "partial" else evidence.error,
            **self.common(
                f"whether {self._probe.claim} was found to depend on {found}{named}", variables, evidence
            ),
        )

    def rule(self, learned: Learned, relevance: Relevance, reach: Reach | None, *, implies: bool) -> Rule:
        formula, notes = learned.formula.named(self._vocabulary.wording), []
        otherwise, outputs = self._probe.target.describe(False), self._probe.caller.remembered()
        unrouted = not self._probe.caller.oracle.gives_labels and any(
            answer.output is None for answer in outputs
        )
        if unrouted and NO_ROUTE not in otherwise:
            inputs = "graphs" if isinstance(self._vocabulary, Edges) else "maps"
            notes.append(f"Some {inputs} had no route at all; they count as: {otherwise}.")
        rerouted = smallest_reroute(self._probe, formula, relevance.witnesses)
        return Rule(
            radius=None if reach is None else reach.radius,
            counterexample=None if reach is None or reach.row is None else self._vocabulary.single(reach.row),
            exhibits=from_pairs(self._probe, relevance.witnesses, formula.variables),
            true_on_instance=tuple(variable for variable in formula.variables if self._own[variable]),
            **self._rule(
                replace(learned, formula=formula),
                formula.variables,
                notes + self._reach(reach),
                implies,
                rerouted,
            ),
        )

    def real_rule(
        self, learned: RealRule, variables: Iterable[int], conditions: tuple[Condition, ...], *, implies: bool
    ) -> Rule:
        reported = self._vocabulary.reported(sorted(variables)).tolist()
        instance, columns = (
            self._vocabulary.inputs(self._centre[None]),
            sorted(variables) if conditions else [],
        )
        true = [test(instance)[0] for test in conditions] if conditions else self._own
        fields = self._rule(
            learned, reported, self._conflict(learned.conflict), implies, conditions=conditions
        )
        if conditions:
            fields["scene"] = fields["scene"].as_in(learned.formula)
        return Rule(
            conditions=conditions,
            conflict=None if learned.conflict is None else self._batch(learned.conflict),
            exhibits=from_pairs(self._probe, pairs_among_calls(self._probe, columns), columns),
            true_on_instance=tuple(variable for variable in learned.formula.variables if true[variable]),
            **fields,
        )

    def why(self, reason: Reason, found: Findings) -> Why:
        variables, answer = np.flatnonzero(reason.kept).tolist(), self._probe.answer(self._centre)
        formula = self.as_in(self._own if self._binary else reason.kept, variables)
        conditions = self.conditions(self._centre, variables, reason.box)
        outcome, proved = self._probe.claim, reason.evidence.kind == "proved"
        if (remark := self._probe.target.remark(answer)) is not None:
            self._notes.append(f"{capital(remark)}.")
        said = (listed(conditions) or self.phrase(self._own, variables, reason.blocks)) if variables else None
        sentence = because(outcome, said, proved=proved)
        return Why(
            label=self._probe.target.label(answer),
            formula=formula,
            witnesses=self._batch(reason.witnesses) if proved else None,
            exhibits=from_witnesses(self._probe, dict(zip(variables, reason.witnesses, strict=False))),
            survives_hiding=found.survives_hiding,
            second_fill=found.second_fill,
            background_alone=found.background_alone,
            blank_alone=found.blank_alone,
            coverage=found.coverage,
            precision=found.precision,
            conflict=None if found.conflict is None else self._batch(found.conflict),
            conditions=conditions,
            within=() if self._binary else self._vocabulary.limits(),
            **self.common(
                sentence,
                self._vocabulary.reported(variables).tolist(),
                reason.evidence,
                self._findings(found, len(variables)),
                conditions=conditions,
            ),
        )

    def why_not(self, change: Change) -> WhyNot:
        probe, target, row = self._probe, self._probe.target, change.row
        now = [f"As it is, {target.report(probe.answer(self._centre))}."]
        if locked := self.names(probe.locked):
            now.append(f"Locked, and so not changed: {listing(locked)}.")
        if row is None:
            return self._no_change(change.evidence, now)
        answer, other = probe.answer(row), self._vocabulary.described(row)
        variables = np.flatnonzero(other != self._own).tolist()
        condition = listed(self.conditions(row, variables)) or self.phrase(other, variables, change.blocks)
        if not variables:
            condition = f"the input is another one, in which no {self._vocabulary.noun} differs"
        elif probe.distribution.spread and len(rest := np.flatnonzero(other & probe.distribution.free)) < len(
            variables
        ):
            count = f"{counted(len(variables), self._vocabulary.noun)} are {self.hidden}"
            condition = (
                f"{count}, so that only {self.phrase(other, rest.tolist())}" if len(rest) else f"all {count}"
            )
        if change.evidence.kind == "proved":
            fewer = f"fewer {self._vocabulary.noun}s"
            now.append(
                f"No change of {fewer} would do."
                if change.smallest
                else f"No part of it would do, but another change of {fewer} might."
            )
        route = None if probe.caller.oracle.gives_labels else answer.output
        if route is not None:
            now.append(f"The new route: {route_in_words(route)}.")
        if isinstance(changed := self._vocabulary.single(row), str):
            now.append(f'The text is then: "{textwrap.shorten(changed, 300)}"')
        return WhyNot(
            label=target.label(answer),
            original_label=target.label(probe.answer(self._centre)),
            input=changed,
            smallest=change.smallest,
            route=None if route is None else tuple(route),
            **self.common(
                f"{target.report(answer)} if {condition}",
                self._vocabulary.reported(variables, row).tolist(),
                change.evidence,
                now,
                changed=row,
                rerouted=row,
            ),
        )

    def validation(
        self,
        formula: Formula,
        row: Point | None,
        evidence: Evidence,
        reach: Reach | None,
        *,
        implies: bool,
        variables: Iterable[int] | None = None,
    ) -> Validation:
        """`variables` are the columns of a table, where the formula is over conditions on them."""
        formula = formula.named(self._vocabulary.wording) if variables is None else formula
        holds = None if evidence.kind == "partial" else row is None
        verdict = {True: "it holds", False: "it does not hold", None: "it is not settled"}[holds]
        claim = f"{formula} ⇒ {self._probe.claim}" if implies else f"{self._probe.claim} ⇔ {formula}"
        notes = self._reach(reach)
        if row is not None:
            value = "false" if self._probe.holds(row) else "true"
            actual = self._probe.target.report(self._probe.answer(row))
            notes.append(f"On the counterexample the formula is {value}, but {actual}.")
        reported = (
            formula.variables if variables is None else self._vocabulary.reported(sorted(variables)).tolist()
        )
        return Validation(
            formula=formula,
            holds=holds,
            counterexample=None if row is None else self._vocabulary.single(row),
            implies=implies,
            radius=None if reach is None else reach.radius,
            **self.common(f"{verdict} that {claim}", reported, evidence, notes),
        )

    def common(
        self,
        sentence: str,
        variables: Iterable[int],
        evidence: Evidence,
        notes: Iterable[str] = (),
        *,
        changed: Point | None = None,
        rerouted: BoolArray | None = None,
        starts_with_name: bool = False,
        conditions: tuple[Condition, ...] = (),
    ) -> dict[str, Any]:
        """The fields that every result has."""
        probe, variables, noise = self._probe, tuple(variables), self._probe.caller.noise
        notes = [*notes, *self._notes, *self._vocabulary.remarks()]
        if noise.noticed:
            notes.append(
                f"The model is randomised: {noise.rate:.1%} of repeated calls strayed from their input's "
                "commonest answer, which is what this is about."
            )
        assumption = (
            probe.knowledge.assumption(self._vocabulary.noun) if evidence.scope != CONFIRMED else None
        )
        return {
            "sentence": f"{sentence if starts_with_name else capital(sentence)}.",
            "notes": tuple(notes),
            "evidence": replace(evidence, assumption=assumption, noise=noise.rate if noise.noticed else None),
            "variables": variables,
            "features": tuple(self.names(variables)),
            "calls": probe.budget.report_calls(),
            "seconds": probe.budget.seconds,
            "settings": self._settings,
            "scene": self._vocabulary.pictured(variables, conditions, changed)
            if isinstance(self._vocabulary, Table)
            else with_routes(self._vocabulary.scene(changed), probe, rerouted),
        }

    def _rule(
        self,
        learned: Learned | RealRule,
        variables: Iterable[int],
        notes: list[str],
        implies: bool,
        rerouted: BoolArray | None = None,
        conditions: tuple[Condition, ...] = (),
    ) -> dict[str, Any]:
        formula, claim, proved = learned.formula, self._probe.claim, learned.evidence.kind == "proved"
        if formula.size:
            sentence = f"{formula} ⇒ {claim}" if implies else f"{claim} ⇔ {formula}"
        elif proved:
            sentence = f"{self._probe.target.describe(formula == TRUE)}, for every input"
        else:
            sentence = f"no rule was found for when {claim}"
        if formula.size and (implies or not proved):
            outcome = f"the cases where {claim}" if implies else "the rarer outcome"
            share = "an unknown share" if learned.coverage is None else f"about {learned.coverage:.0%}"
            notes = [f"It covers {share} of {outcome}.", *notes]
        named = implies and bool(formula.size)
        common = self.common(
            sentence,
            variables,
            learned.evidence,
            notes,
            rerouted=rerouted,
            starts_with_name=named,
            conditions=conditions,
        )
        return {
            "formula": formula,
            "implies": implies,
            "coverage": learned.coverage,
            "clauses": ((~self._probe).claim, claim),
            **common,
        }

    def _no_change(self, evidence: Evidence, notes: list[str]) -> WhyNot:
        probe, target = self._probe, self._probe.target
        seen = {answer.label for answer in probe.caller.remembered()} if target.labelled else set()
        if probe.wanted and probe.caller.oracle.labels is None and 1 < len(seen) <= _LABELS_LISTED:
            notes.append(f"The labels that the model gave: {listing(sorted(map(quoted, seen)))}.")
        how = "there is no change" if evidence.kind == "proved" else "no change was found"
        wanted = probe.wanted if not isinstance(target, Label) else target.value if probe.wanted else None
        common = self.common(f"{how} after which {probe.claim}", [], evidence, notes)
        return WhyNot(label=wanted, input=None, route=None, **common)

    def _findings(self, found: Findings, count: int) -> list[str]:
        notes = self._conflict(found.conflict)
        if found.survives_hiding is not None:
            hidden = f"With {'that' if count == 1 else 'those'} {self.hidden} the answer"
            notes.append(
                f"{hidden} stays, so there are other reasons."
                if found.survives_hiding
                else f"{hidden} changes."
            )
        if found.background_alone is not None:
            notes.append(f"The background alone {'keeps' if found.background_alone else 'loses'} the answer.")
        if found.second_fill is not None:
            other = found.second_fill_name
            notes.append(
                f"It also passed a spot check with {other}."
                if found.second_fill
                else f"The fills disagree: with {other} it does not hold, so it partly depends on the fill."
            )
        if found.coverage is not None and count:
            rows = counted(found.rows, "real row" if isinstance(self._vocabulary, Table) else "input")
            asked = "them" if found.rows_asked == found.rows else f"{found.rows_asked:,} that were asked"
            kept = (
                "" if found.precision is None else f", and {found.precision:.0%} of {asked} get this answer"
            )
            notes.append(f"It applies to {rows} ({100 * found.coverage:.3g}%){kept}.")
        return notes

    def _conflict(self, pair: Point | None) -> list[str]:
        if pair is None:
            return []
        (first, second), noun = pair[:, 0].astype(int), self._vocabulary.noun
        return [
            f"No formula in these {noun}s can be exact: inputs {first} and {second} agree on all of them, "
            f"but only on {second} is it so that {self._probe.claim}."
        ]

    def _reach(self, reach: Reach | None) -> list[str]:
        if reach is None:
            return []
        notes = [f"It is proved for every map within {counted(reach.radius, 'changed cell')}."] * (
            reach.radius > 0
        )
        if reach.row is not None:
            changes = np.flatnonzero(reach.row != self._centre).tolist()
            notes.append(
                f"It first fails {f'if {self.as_in(reach.row, changes)}' if changes else 'on this map'}."
            )
        return [" ".join(notes)] if notes else []

    def _batch(self, points: Any) -> Any:
        return self._vocabulary.inputs(np.array(points, self._centre.dtype).reshape(-1, len(self._centre)))
