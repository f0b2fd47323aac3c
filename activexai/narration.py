"""Turning what the algorithms found into results in the user's words."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from activexai.evidence import Evidence
from activexai.learn.relevance import Relevance
from activexai.learn.rule import Learned
from activexai.logic.formula import BoolArray, Formula, Literal, all_of
from activexai.logic.words import counted, listing, names
from activexai.oracles.probe import Probe
from activexai.oracles.route import Route, RouteOracle
from activexai.oracles.route_targets import NO_ROUTE
from activexai.oracles.targets import quoted
from activexai.reasons.why import Reason
from activexai.reasons.why_not import Change
from activexai.report.scenes import MapScene, Scene
from activexai.results import Relevant, Rule, Validation, Why, WhyNot
from activexai.vocab import Grid
from activexai.vocab.box import Box
from activexai.vocab.conditions import Condition
from activexai.vocab.distribution import Point
from activexai.whitebox.planner import Reach

_TURNS_LISTED, _LABELS_LISTED, _CONDITIONS_LISTED = 16, 12, 32


class Narrator:
    """It makes no calls: every input that it describes has been asked about already."""

    def __init__(self, probe: Probe, calls: int, notes: Iterable[str]) -> None:
        self._probe, self._calls, self._notes = probe, calls, list(notes)
        self._vocabulary = probe.caller.vocabulary
        self._centre, self._binary = probe.distribution.centre, probe.distribution.binary

    def relevant(self, relevance: Relevance, evidence: Evidence) -> Relevant:
        variables = sorted(relevance.witnesses)
        rows = np.array([relevance.witnesses[variable] for variable in variables], bool)
        inputs = self._vocabulary.inputs(rows.reshape(-1, len(self._centre)))
        found = f"{len(variables)} of {counted(len(self._centre), self._vocabulary.noun)}"
        listed = (
            f": {names([self._vocabulary.wording(variable) for variable in variables])}" if variables else ""
        )
        return Relevant(
            pairs=inputs.reshape(len(variables), 2, *inputs.shape[1:]),
            missed=None if evidence.kind == "partial" else evidence.error,
            **self._common(
                f"whether {self._probe.claim} was found to depend on {found}{listed}", variables, evidence
            ),
        )

    def rule(self, learned: Learned, relevance: Relevance, reach: Reach | None, *, implies: bool) -> Rule:
        formula, claim = learned.formula.named(self._vocabulary.wording), self._probe.claim
        if not formula.size:
            outcome = self._probe.target.describe(bool(formula(self._centre[None])[0]))
            sentence = (
                f"{outcome}, for every input"
                if learned.evidence.kind == "proved"
                else f"no rule was found for when {claim}"
            )
        else:
            sentence = f"{formula} ⇒ {claim}" if implies else f"{claim} ⇔ {formula}"
        notes = []
        if formula.size and (implies or learned.evidence.kind != "proved"):
            outcome = f"the cases where {claim}" if implies else "the rarer outcome"
            share = "an unknown share" if learned.coverage is None else f"about {learned.coverage:.0%}"
            notes.append(f"It covers {share} of {outcome}.")
        otherwise = self._probe.target.describe(False)
        if (
            isinstance(self._probe.caller.oracle, RouteOracle)
            and None in self._outputs()
            and NO_ROUTE not in otherwise
        ):
            notes.append(f"Some maps had no route at all; they count as: {otherwise}.")
        return Rule(
            formula=formula,
            implies=implies,
            coverage=learned.coverage,
            radius=None if reach is None else reach.radius,
            counterexample=None if reach is None or reach.row is None else self._vocabulary.single(reach.row),
            **self._common(
                sentence,
                formula.variables,
                learned.evidence,
                notes + self._reach(reach),
                rerouted=self._cause(formula, relevance),
                starts_with_name=implies and bool(formula.size),
            ),
        )

    def why(self, reason: Reason, survives_hiding: bool | None) -> Why:
        variables, answer = np.flatnonzero(reason.kept).tolist(), self._probe.answer(self._centre)
        formula = self._as_in(self._centre if self._binary else reason.kept, variables)
        conditions = self._conditions(self._centre, variables, reason.box)
        outcome, proved = self._probe.claim, reason.evidence.kind == "proved"
        if self._probe.target.label(answer) not in (True, False) and not self._probe.target.labelled:
            self._notes.append(f"{_capital(self._probe.target.report(answer))}.")
        if variables:
            sentence = f"{outcome} because {_listed(conditions) or formula}"
        else:
            sentence = f"{outcome}, for every input" if proved else f"{outcome}, and no reason was found"
        notes = []
        if survives_hiding is not None:
            hidden = f"{'that' if len(variables) == 1 else 'those'} hidden"
            notes.append(
                f"With {hidden} the answer stays, so there are other reasons."
                if survives_hiding
                else f"With {hidden} the answer changes."
            )
        witnesses = np.array(reason.witnesses, self._centre.dtype).reshape(-1, len(self._centre))
        return Why(
            label=self._probe.target.label(answer),
            formula=formula,
            witnesses=self._vocabulary.inputs(witnesses) if proved else None,
            survives_hiding=survives_hiding,
            conditions=conditions,
            within=() if self._binary else self._vocabulary.limits(),
            **self._common(sentence, variables, reason.evidence, notes),
        )

    def why_not(self, change: Change, wanted: Any) -> WhyNot:
        target, row = self._probe.target, change.row
        now = [f"As it is, {target.report(self._probe.answer(self._centre))}."]
        if locked := self._names(self._probe.locked):
            now.append(f"Locked, and so not changed: {listing(locked)}.")
        if row is None:
            seen = {answer.label for answer in self._probe.caller.remembered()} if target.labelled else set()
            if (
                self._probe.wanted
                and self._probe.caller.oracle.labels is None
                and 1 < len(seen) <= _LABELS_LISTED
            ):
                now.append(f"The labels that the model gave: {listing(sorted(map(quoted, seen)))}.")
            how = "there is no change" if change.evidence.kind == "proved" else "no change was found"
            common = self._common(f"{how} after which {self._probe.claim}", [], change.evidence, now)
            return WhyNot(label=wanted, input=None, route=None, **common)
        answer, changed = self._probe.answer(row), row != self._centre
        variables, rest = (
            np.flatnonzero(changed).tolist(),
            np.flatnonzero(~changed & self._probe.distribution.free).tolist(),
        )
        condition = _listed(self._conditions(row, variables)) or str(self._as_in(row, variables))
        if self._probe.distribution.spread and len(rest) < len(variables):
            count = counted(len(variables), self._vocabulary.noun)
            condition = (
                f"{count} are hidden, so that only {self._as_in(row, rest)}"
                if rest
                else f"all {count} are hidden"
            )
        if change.evidence.kind == "proved":
            fewer = f"fewer {self._vocabulary.noun}s"
            now.append(
                f"No change of {fewer} would do."
                if change.smallest
                else f"No part of it would do, but another change of {fewer} might."
            )
        route = answer.output if isinstance(answer.output, Route) else None
        if route is not None:
            now.append(f"The new route: {_turns(route)}.")
        return WhyNot(
            label=target.label(answer),
            input=self._vocabulary.single(row),
            smallest=change.smallest,
            route=None if route is None else tuple(route),
            **self._common(
                f"{target.report(answer)} if {condition}",
                variables,
                change.evidence,
                now,
                changed=row,
                rerouted=row,
            ),
        )

    def validation(
        self,
        formula: Formula,
        row: BoolArray | None,
        evidence: Evidence,
        reach: Reach | None,
        *,
        implies: bool,
    ) -> Validation:
        formula = formula.named(self._vocabulary.wording)
        holds = None if evidence.kind == "partial" else row is None
        verdict = {True: "it holds", False: "it does not hold", None: "it is not settled"}[holds]
        claim = f"{formula} ⇒ {self._probe.claim}" if implies else f"{self._probe.claim} ⇔ {formula}"
        notes = []
        if row is not None:
            value = "true" if formula(row[None])[0] else "false"
            actual = self._probe.target.report(self._probe.answer(row))
            notes.append(f"On the counterexample the formula is {value}, but {actual}.")
        return Validation(
            formula=formula,
            holds=holds,
            counterexample=None if row is None else self._vocabulary.single(row),
            implies=implies,
            radius=None if reach is None else reach.radius,
            **self._common(
                f"{verdict} that {claim}", formula.variables, evidence, self._reach(reach) + notes
            ),
        )

    def _common(
        self,
        sentence: str,
        variables: Iterable[int],
        evidence: Evidence,
        notes: Iterable[str] = (),
        *,
        changed: BoolArray | None = None,
        rerouted: BoolArray | None = None,
        starts_with_name: bool = False,
    ) -> dict[str, Any]:
        variables = tuple(variables)
        return {
            "sentence": f"{sentence if starts_with_name else _capital(sentence)}.",
            "notes": (*notes, *self._notes, *self._vocabulary.remarks()),
            "evidence": evidence,
            "variables": variables,
            "features": tuple(self._names(variables)),
            "calls": self._calls,
            "seconds": self._probe.budget.seconds,
            "scene": self._with_routes(self._vocabulary.scene(changed), rerouted),
        }

    def _with_routes(self, scene: Scene, rerouted: BoolArray | None) -> Scene:
        oracle, grid = self._probe.caller.oracle, self._vocabulary
        if not (isinstance(scene, MapScene) and isinstance(oracle, RouteOracle) and isinstance(grid, Grid)):
            return scene
        route = self._probe.answer(self._centre).output
        layout = oracle.layout(grid, route)
        scene = replace(
            scene, route=route and route.cells, ends=layout[:2] if layout else (), via=self._probe.target.via
        )
        if rerouted is None or (other := self._probe.answer(rerouted).output) is None:
            return scene
        changes = np.flatnonzero(rerouted != self._centre).tolist()
        caption = (
            f"route if {self._as_in(rerouted, changes)}" if len(changes) == 1 else "route after the change"
        )
        return replace(scene, other_route=other.cells, other_caption=caption)

    def _cause(self, formula: Formula, relevance: Relevance) -> BoolArray | None:
        """One change to a map, among the formula's cells, that alters the outcome and leaves a route."""
        if not isinstance(self._probe.caller.oracle, RouteOracle):
            return None
        at_instance = self._probe.holds(self._centre)
        rows = [
            pair[not at_instance]
            for variable, pair in relevance.witnesses.items()
            if variable in formula.variables
        ]
        rows = [row for row in rows if self._probe.answer(row).output is not None]
        return min(rows, key=lambda row: (row != self._centre).sum(), default=None)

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

    def _outputs(self) -> list[Any]:
        return [answer.output for answer in self._probe.caller.remembered()]

    def _names(self, variables: Iterable[int]) -> list[str]:
        return [self._vocabulary.wording(variable).name for variable in variables]

    def _as_in(self, row: BoolArray, variables: list[int]) -> Formula:
        return all_of(
            Literal(variable, bool(row[variable]), self._vocabulary.wording(variable))
            for variable in variables
        )


def _listed(conditions: tuple[Condition, ...]) -> str:
    shown = conditions if len(conditions) <= _CONDITIONS_LISTED else conditions[: _CONDITIONS_LISTED // 2]
    return listing([*map(str, shown), *[f"{len(conditions) - len(shown):,} more"] * (shown != conditions)])


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _turns(route: Route) -> str:
    cells = [str(cell) for cell in route]
    turning = np.flatnonzero(np.diff(route.cells, 2, axis=0).any(axis=1)) + 1
    turns = [cells[place] for place in sorted({0, *turning.tolist(), len(cells) - 1})]
    if len(turns) > _TURNS_LISTED:
        turns = [*turns[: _TURNS_LISTED // 2], "…", *turns[-_TURNS_LISTED // 2 :]]
    return " → ".join(turns)
