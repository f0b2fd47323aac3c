"""Questions about the instance: why, and why not."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from activexai.inquiry import Inquiry
from activexai.logic.formula import BoolArray
from activexai.narration import Findings
from activexai.oracles.budget import STOPS
from activexai.oracles.probe import Probe
from activexai.oracles.targets import Label
from activexai.reasons.blank import against_blank
from activexai.reasons.refining import refined_why, refined_why_not
from activexai.reasons.why import Reason, find_why
from activexai.reasons.why_not import NOT_FOUND, Change, find_why_not
from activexai.results import Why, WhyNot
from activexai.vocab import Table, VideoTiles
from activexai.vocab.fills import fill_name
from activexai.vocab.tiles import Tiles
from activexai.whitebox.exact import Exact

_RECHECK_RATES = np.array([1.0, 0.75, 0.5])
_REAL_ROWS_ASKED = 30


def why(inquiry: Inquiry, smallest: bool, widen: bool) -> Why:
    refining = _refining(inquiry, smallest)
    probe = explained(inquiry, restate=refining)

    def search(exact: Exact | None) -> Reason:
        checker, table = (
            inquiry.checker(probe, exact, smallest=smallest),
            isinstance(inquiry.vocabulary, Table),
        )
        # Where a named region is enough too, blaming the background would suggest a shortcut that is not needed.
        background = (
            inquiry.vocabulary.background if isinstance(inquiry.vocabulary, Tiles) else np.empty(0, bool)
        )
        start = ~background if exact and background.any() else None
        return find_why(probe, checker, inquiry.rng, start=start, smallest=smallest, widen=widen and table)

    reason = (
        refined_why(probe, inquiry.tester, inquiry.rng)
        if refining
        else inquiry.exactly_if_possible(probe, search)
    )
    return inquiry.narrator(probe).why(reason, findings(inquiry, probe, reason))


def why_not(inquiry: Inquiry, label: Any, locked: Iterable[int | str], smallest: bool) -> WhyNot:
    goal = replace(inquiry.aim.goal(label), locked=inquiry.vocabulary.indices(locked))
    tester = inquiry.tester(goal)

    def search(exact: Exact | None) -> Change:
        checker = inquiry.checker(~goal, exact, smallest=smallest)
        return find_why_not(goal, checker, tester, inquiry.rng, smallest=smallest)

    if _refining(inquiry, smallest):
        change = refined_why_not(goal, tester, inquiry.rng)
    elif (planner := inquiry.planner_prover(~goal, insistent=smallest)) is None:
        change = inquiry.exactly_if_possible(~goal, search)
    else:
        change = planner.fewest(find_why_not(goal, inquiry.checker(~goal, None), tester, inquiry.rng))
    if change.row is None and change.evidence.reason == NOT_FOUND and isinstance(inquiry.vocabulary, Tiles):
        inquiry.notes.append("Not even hiding everything does it, but another fill may.")
    if change.row is None and isinstance(goal.target, Label):
        goal.target.refuse_misspelling(answer.label for answer in goal.caller.remembered())
    return inquiry.narrator(goal).why_not(change)


def explained(inquiry: Inquiry, *, restate: bool = False) -> Probe:
    """What a why is about: the instance's outcome, unless even a blank has that."""
    probe = inquiry.aim.as_on_instance()
    with suppress(*STOPS):
        probe, inquiry.notes = against_blank(probe, restate=restate or inquiry.white_box.form is None)
    return probe


def findings(inquiry: Inquiry, probe: Probe, reason: Reason) -> Findings:
    """What is worth knowing about a why besides that it holds, as far as the budget goes."""
    found, vocabulary = Findings(), probe.caller.vocabulary
    with suppress(*STOPS):
        if isinstance(vocabulary, Tiles) and vocabulary.background.any():
            own = inquiry.aim.as_on_instance()
            rows = np.array([vocabulary.background, np.zeros(len(vocabulary), bool)]) | ~own.distribution.free
            found.background_alone, found.blank_alone = own(rows).tolist()
        if not reason.kept.any():
            return found
        if isinstance(vocabulary, Table):
            _on_real_rows(inquiry, probe, reason, found)
        elif probe.distribution.spread and reason.evidence.kind != "partial":
            plain = replace(probe, target=inquiry.aim.probe.target)
            found.survives_hiding = plain.holds(~reason.kept)
            if isinstance(vocabulary, VideoTiles):
                _under_second_fill(inquiry, plain, reason.kept, found)
    return found


def _refining(inquiry: Inquiry, smallest: bool) -> bool:
    """Blocks are for a test. Who asks for a proof gets it over the single tiles."""
    vocabulary = inquiry.vocabulary
    wanted = vocabulary.distribution.spread and len(vocabulary.levels()) > 1
    return wanted and not smallest and not inquiry.white_box.required


def _on_real_rows(inquiry: Inquiry, probe: Probe, reason: Reason, found: Findings) -> None:
    table = probe.caller.vocabulary
    assert isinstance(table, Table)
    rows, box = (
        table.distribution.rows,
        reason.box or table.whole.pinned(table.distribution.centre, reason.kept),
    )
    meeting = rows[
        np.logical_and.reduce([box.admits(c, rows[:, c]) for c in np.flatnonzero(reason.kept).tolist()])
    ]
    found.coverage, found.rows = len(meeting) / len(rows), len(meeting)
    if reason.evidence.kind == "proved":
        found.precision, found.rows_asked = (1.0, len(meeting)) if len(meeting) else (None, 0)
    elif len(meeting) and reason.evidence.kind == "tested":
        asked = meeting[inquiry.rng.permutation(len(meeting))[:_REAL_ROWS_ASKED]]
        found.precision, found.rows_asked = float(probe(asked).mean()), len(asked)


def _under_second_fill(inquiry: Inquiry, probe: Probe, kept: BoolArray, found: Findings) -> None:
    vocabulary = next(probe.caller.vocabulary.alternatives())
    assert isinstance(vocabulary, VideoTiles)
    other = replace(probe, caller=probe.caller.through(vocabulary))
    found.second_fill = bool(
        other(probe.distribution.keeping(kept).draw_at(inquiry.rng, _RECHECK_RATES)).all()
    )
    found.second_fill_name = fill_name(vocabulary.fill)
