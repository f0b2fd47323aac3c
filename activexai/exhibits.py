"""The inputs that show each variable of an answer to matter, in a form that is small enough to keep."""

from collections.abc import Iterable, Mapping

import numpy as np

from activexai.logic.words import counted
from activexai.oracles.probe import Probe
from activexai.oracles.route import Route
from activexai.phrases import Phrases
from activexai.vocab import Edges
from activexai.vocab.distribution import Point
from activexai.vocab.scenes import Exhibit

MAX_EXHIBITS, _CHANGES_WORDED, _CHANGES_KEPT = 16, 6, 4096


def from_witnesses(probe: Probe, witnesses: Mapping[int, Point]) -> tuple[Exhibit, ...]:
    """Each keeps the rest of a why, and loses the outcome."""
    return tuple(exhibit(probe, row, variable) for variable, row in sorted(witnesses.items())[:MAX_EXHIBITS])


def from_pairs(
    probe: Probe, pairs: Mapping[int, tuple[Point, Point]], variables: Iterable[int]
) -> tuple[Exhibit, ...]:
    """The two inputs of a pair differ in one variable. The one shown is that which is not as in the instance."""
    centre, shown, variables = probe.distribution.centre, [], [v for v in variables if v in pairs]
    for variable in variables[:MAX_EXHIBITS]:
        other, row = sorted(pairs[variable], key=lambda point: point[variable] != centre[variable])
        # Far from the instance, the answer's own variables say more than a list of changes.
        near = (row != centre).sum() <= _CHANGES_WORDED
        about = None if near else [variable, *(v for v in variables if v != variable)]
        otherwise = (
            f"; if {_worded(probe, other, [variable])} instead, {probe.target.report(probe.answer(other))}"
        )
        shown.append(exhibit(probe, row, variable, about, otherwise))
    return tuple(shown)


def pairs_among_calls(probe: Probe, variables: Iterable[int]) -> dict[int, tuple[Point, Point]]:
    """For each variable, two calls so far that differ in it alone, and in outcome."""
    points, outcomes, pairs = probe.caller.recall(), probe.outcomes(), {}
    for variable in list(variables)[:MAX_EXHIBITS]:
        rest = [row.tobytes() for row in np.delete(points, variable, axis=1)]
        false = {rest[place]: place for place in np.flatnonzero(~outcomes).tolist()}
        if found := next(
            ((false[rest[p]], p) for p in np.flatnonzero(outcomes).tolist() if rest[p] in false), None
        ):
            pairs[variable] = points[found[0]], points[found[1]]
    return pairs


def exhibit(
    probe: Probe, row: Point, variable: int | None = None, about: list[int] | None = None, more: str = ""
) -> Exhibit:
    vocabulary, answer = probe.caller.vocabulary, probe.answer(row)
    changes = np.flatnonzero(row != probe.distribution.centre).tolist()
    if about is None:
        about = sorted(changes, key=lambda change: change != variable)
        about = about if len(about) <= _CHANGES_WORDED else about[: 1 + 2 * (variable is None)]
    about = about[:_CHANGES_WORDED]
    rest = len(set(changes) - set(about))
    state = Phrases(vocabulary).hidden if probe.distribution.spread else "changed"
    others = f", with {counted(rest, f'more {vocabulary.noun}')} {state}" * bool(rest)
    route = answer.output.cells if isinstance(answer.output, Route) else None
    if isinstance(vocabulary, Edges) and isinstance(answer.output, tuple):
        route = vocabulary.numbered(answer.output)
    kept = row.dtype == bool and len(changes) <= _CHANGES_KEPT
    return Exhibit(
        "" if variable is None else _name(probe, variable),
        _worded(probe, row, about) + others,
        probe.target.report(answer) + more,
        np.array(changes, np.int32) if kept else None,
        route,
    )


def _name(probe: Probe, variable: int) -> str:
    vocabulary = probe.caller.vocabulary
    binary = probe.distribution.binary
    return (
        vocabulary.wording(variable).name if binary else vocabulary.condition(variable, vocabulary.whole).name
    )


def _worded(probe: Probe, row: Point, variables: list[int]) -> str:
    return Phrases(probe.caller.vocabulary).values(row, variables)
