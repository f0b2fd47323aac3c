"""Turning what the algorithms found into results in the user's words."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from activexai.evidence import CONFIRMED, Evidence
from activexai.exhibits import exhibit, from_pairs, from_witnesses, pairs_among_calls
from activexai.learn.real_rule import RealRule
from activexai.learn.relevance import Relevance
from activexai.learn.rule import Learned
from activexai.logic.formula import TRUE, BoolArray, Formula, IndexArray, Literal, all_of
from activexai.logic.words import counted, listing, names
from activexai.oracles.probe import Probe
from activexai.oracles.route_targets import NO_ROUTE
from activexai.oracles.targets import Label, quoted
from activexai.reasons.audit import Judgement
from activexai.reasons.why import Reason
from activexai.reasons.why_not import Change
from activexai.results import Audit, Relevant, Rule, Validation, Why, WhyNot
from activexai.routing import route_in_words, smallest_reroute, with_routes
from activexai.vocab import Edges, Table
from activexai.vocab.box import Box
from activexai.vocab.conditions import Condition
from activexai.vocab.distribution import Point
from activexai.whitebox.planner import Reach

_LABELS_LISTED, _PARTS_LISTED = 12, 32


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


class Narrator:
    """It makes no calls: every input that it describes has been asked about already."""

    def __init__(self, probe: Probe, notes: Iterable[str], settings: dict[str, str]) -> None:
        self._settings = settings
        self._probe, self._notes, self._vocabulary = probe, list(notes), probe.caller.vocabulary
        self._centre = self._vocabulary.distribution.centre
        self._own = self._vocabulary.described(self._centre)
        self._binary = self._own.dtype == bool

    def relevant(self, witnesses: Mapping[int, tuple[Point, Point]], evidence: Evidence) -> Relevant:
        variables = self._vocabulary.reported(sorted(witnesses)).tolist()
        pairs = [witnesses[variable] for variable in sorted(witnesses)]
        inputs = self._batch([point for pair in pairs for point in pair])
        found = f"{len(variables)} of {counted(len(self._own), self._vocabulary.noun)}"
        listed = (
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
                f"whether {self._probe.claim} was found to depend on {found}{listed}", variables, evidence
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
        formula = self._as_in(self._own if self._binary else reason.kept, variables)
        conditions = self._conditions(self._centre, variables, reason.box)
        outcome, proved = self._probe.claim, reason.evidence.kind == "proved"
        if (remark := self._probe.target.remark(answer)) is not None:
            self._notes.append(f"{_capital(remark)}.")
        if variables:
            sentence = f"{outcome} because {_listed(conditions) or self._phrase(self._own, variables, reason.blocks)}"
        else:
            sentence = f"{outcome}, for every input" if proved else f"{outcome}, and no reason was found"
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
        condition = _listed(self._conditions(row, variables)) or self._phrase(other, variables, change.blocks)
        if not variables:
            condition = f"the input is another one, in which no {self._vocabulary.noun} differs"
        elif probe.distribution.spread and len(rest := np.flatnonzero(other & probe.distribution.free)) < len(
            variables
        ):
            count = f"{counted(len(variables), self._vocabulary.noun)} are {self._hidden}"
            condition = (
                f"{count}, so that only {self._phrase(other, rest.tolist())}" if len(rest) else f"all {count}"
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

    def claim(self, claimed: BoolArray, ranges: Box | None) -> str:
        variables = np.flatnonzero(claimed).tolist()
        return _listed(self._conditions(self._centre, variables, ranges)) or self._phrase(
            self._own, variables
        )

    def audit(
        self,
        found: Judgement,
        claimed: BoolArray,
        ranges: Box | None,
        repaired: Why | None,
        precision: float | None,
        claimed_precision: float | None,
    ) -> Audit:
        probe, vocabulary, row, notes = self._probe, self._vocabulary, found.counterexample, []
        members, kept = (
            np.flatnonzero(claimed).tolist(),
            claimed if found.repaired is None else found.repaired.kept,
        )
        spare, added = (
            self.names(vocabulary.reported(np.flatnonzero(some)))
            for some in (claimed & ~kept, kept & ~claimed)
        )
        if row is not None:
            changes = np.flatnonzero(row != self._centre).tolist()
            change = _listed(self._conditions(row, changes)) or self._phrase(row, changes)
            if probe.distribution.spread and (row == claimed)[probe.distribution.free].all():
                change = f"everything else is {self._hidden}"
            notes.append(f"A counterexample: {probe.target.report(probe.answer(row))} if {change}.")
        if found.verdict == "redundant":
            dropped = vocabulary.reported(np.flatnonzero(claimed & ~kept)).tolist()
            notes.append(f"It can do without {names(list(map(vocabulary.wording, dropped)))}.")
        if repaired is not None and found.verdict in ("incorrect", "redundant"):
            notes.append(f"Repaired ({repaired.evidence.kind}): {repaired.sentence}")
        if precision is not None and (row is not None or precision < 1):
            own = "" if claimed_precision is None else f"; its own figure is {claimed_precision:.0%}"
            notes.append(f"The answer stays on {precision:.0%} of the draws that meet the claim{own}.")
        claim = f"because {self.claim(claimed, ranges)}" if members else "whatever the input"
        sentence = f"{found.verdict or 'not settled'}: the claim that {probe.claim} {claim}"
        conditions = self._conditions(self._centre, members, ranges)
        reported, changed = (
            vocabulary.reported(members).tolist(),
            row if isinstance(vocabulary, Table) else None,
        )
        common = self.common(
            sentence, reported, found.evidence, notes, changed=changed, conditions=conditions
        )
        return Audit(
            verdict=found.verdict,
            label=probe.target.label(probe.answer(self._centre)),
            conditions=conditions,
            exhibits=() if row is None else (exhibit(probe, row),),
            counterexample=None if row is None else vocabulary.single(row),
            repaired=repaired,
            spare=tuple(spare),
            added=tuple(added),
            precision=precision,
            claimed_precision=claimed_precision,
            **common | {"calls": common["calls"] + (repaired.calls if repaired else 0)},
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
            "sentence": f"{sentence if starts_with_name else _capital(sentence)}.",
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
            hidden = f"With {'that' if count == 1 else 'those'} {self._hidden} the answer"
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
                f"It first fails {f'if {self._as_in(reach.row, changes)}' if changes else 'on this map'}."
            )
        return [" ".join(notes)] if notes else []

    def _conditions(
        self, point: Point, variables: list[int], box: Box | None = None
    ) -> tuple[Condition, ...]:
        """What is said of variables that are not bits: that they are in the box, or else as in the point."""
        if self._binary:
            return ()
        box = box or self._vocabulary.whole.pinned(point, np.ones(len(point), bool))
        return tuple(self._vocabulary.condition(variable, box) for variable in variables)

    def _phrase(self, bits: BoolArray, variables: list[int], blocks: list[IndexArray] | None = None) -> str:
        """That the variables are as in `bits`: by their blocks if they have any, and only counted if they are many."""
        vocabulary = self._vocabulary
        if self._probe.distribution.spread and len(blocks or variables) > _PARTS_LISTED:
            state = (
                self._hidden if not bits[variables[0]] else (vocabulary.wording(0).states or ("", "kept"))[1]
            )
            return f"{len(variables):,} of the {counted(len(vocabulary), vocabulary.noun)} are {state}"
        if blocks is None:
            return str(self._as_in(bits, variables))
        return str(
            all_of(Literal(int(b[0]), bool(bits[variables[0]]), vocabulary.block_wording(b)) for b in blocks)
        )

    @property
    def _hidden(self) -> str:
        return (self._vocabulary.wording(0).states or ("hidden",))[0]

    def _batch(self, points: Any) -> Any:
        return self._vocabulary.inputs(np.array(points, self._centre.dtype).reshape(-1, len(self._centre)))

    def names(self, variables: Iterable[int]) -> list[str]:
        return [self._vocabulary.wording(variable).name for variable in variables]

    def _as_in(self, row: BoolArray, variables: list[int]) -> Formula:
        return all_of(
            Literal(variable, bool(row[variable]), self._vocabulary.wording(variable))
            for variable in variables
        )


def _listed(conditions: tuple[Condition, ...]) -> str:
    shown = conditions if len(conditions) <= _PARTS_LISTED else conditions[: _PARTS_LISTED // 2]
    return listing([*map(str, shown), *[f"{len(conditions) - len(shown):,} more"] * (shown != conditions)])


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
