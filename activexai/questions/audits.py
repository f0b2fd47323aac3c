"""Auditing a claimed why, and asking whether a why can do without some variables."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from activexai.claims import Claim
from activexai.evidence import CONFIRMED, Evidence
from activexai.exhibits import exhibit
from activexai.inquiry import Inquiry
from activexai.learn.shrink import shrunk
from activexai.logic.formula import BoolArray
from activexai.logic.words import listing, names
from activexai.narration import Narrator
from activexai.oracles.budget import STOPS
from activexai.oracles.probe import Probe
from activexai.questions.reasons import explained, findings
from activexai.reasons.audit import Judgement, judge
from activexai.reasons.why import Reason, find_why
from activexai.reasons.why_not import Change
from activexai.results import Audit, Dependence, Why
from activexai.vocab import Table
from activexai.vocab.box import Box
from activexai.vocab.distribution import Point
from activexai.whitebox.exact import WITHIN_ROUNDING, Exact

_DRAWS, _DRAWS_IF_READ = 60, 400


def audit(inquiry: Inquiry, claim: Claim, size: int | None) -> Audit:
    probe = explained(inquiry)
    claim, claimed, ranges, problem = settled(inquiry, probe, claim, size)

    def judged(ranges: Box | None) -> Judgement:
        def search(exact: Exact | None) -> Judgement:
            return judge(probe, inquiry.checker(probe, exact), claimed, ranges, inquiry.rng)

        return inquiry.exactly_if_possible(probe, search, everywhere=True)

    found = judged(ranges) if problem is None else Judgement(None, problem)
    if (row := found.counterexample) is not None and claim.rounding and ranges is not None:
        narrowest = claim.narrowest(ranges, inquiry.vocabulary)
        if not all(narrowest.admits(variable, row[[variable]]) for variable in claim.variables):
            unsure = Evidence(
                "partial", found.evidence.scope, reason="it turns on thresholds that the tool rounded"
            )
            again = judged(narrowest)
            found = (
                again if again.verdict == "incorrect" else Judgement(None, unsure, repaired=found.repaired)
            )
    precision = 1.0 if found.evidence.kind == "proved" and found.verdict != "incorrect" else None
    with suppress(*STOPS):
        precision = precision or _precision(inquiry, probe, claimed, ranges)
    repaired = None
    if found.repaired is not None:
        facts = findings(inquiry, probe, found.repaired)
        repaired = inquiry.narrator(probe).why(found.repaired, facts)
    return _told(inquiry.narrator(probe), probe, found, claimed, ranges, repaired, precision, claim.precision)


def settled(
    inquiry: Inquiry, probe: Probe, claim: Claim, size: int | None
) -> tuple[Claim, BoolArray, Box | None, Evidence | None]:
    """The claim, its variables and ranges, and what is amiss if its size could not be settled.

    A ranking gets as many variables as a why of our own has, so that a right claim of its size exists.
    """
    problem, vocabulary = None, inquiry.vocabulary
    if size is None and claim.open_ended:
        notes, own = (
            list(inquiry.notes),
            inquiry.exactly_if_possible(
                probe,
                lambda exact: find_why(probe, inquiry.checker(probe, exact), inquiry.rng),
                everywhere=True,
            ),
        )
        if own.evidence.kind == "partial":
            reason = f"{own.evidence.reason}, in the search for a size for the ranking; give one with size="
            problem = Evidence("partial", own.evidence.scope, reason=reason)
        else:
            size = int(own.kept.sum())
            notes.append(f"The claim is the first {size:,} of the ranking: as many as a why of our own has.")
        inquiry.notes = notes
    claim = claim if size is None else claim.first(size)
    return claim, np.isin(np.arange(len(vocabulary)), claim.variables), claim.ranges(vocabulary), problem


def without(inquiry: Inquiry, protected: Iterable[int]) -> Dependence:
    probe, protected = explained(inquiry), sorted(protected)
    allowed, widen = (
        ~np.isin(np.arange(len(inquiry.vocabulary)), protected),
        isinstance(inquiry.vocabulary, Table),
    )

    def search(exact: Exact | None) -> Reason:
        if exact is None and (row := _changing_only(inquiry, probe, allowed)) is not None:
            found = Reason(~allowed, Evidence("proved", CONFIRMED), obstacle=row)
        else:
            found = find_why(probe, inquiry.checker(probe, exact), inquiry.rng, allowed=allowed, widen=widen)
        if exact is None and found.obstacle is not None and inquiry.nearly_tied(probe, found.obstacle):
            return Reason(allowed & probe.distribution.free, inquiry.tester(probe).partial(WITHIN_ROUNDING))
        return found

    reason, why, why_not = inquiry.exactly_if_possible(probe, search, everywhere=True), None, None
    named = listing([inquiry.vocabulary.wording(variable).name for variable in protected])
    avoidable: bool | None
    if reason.obstacle is not None:
        why_not = inquiry.narrator(~probe).why_not(Change(reason.obstacle, reason.evidence))
        avoidable, sentence = False, f"no why does without {named}. {why_not.sentence[:-1]}"
    else:
        facts = findings(inquiry, probe, reason)
        why = inquiry.narrator(probe).why(reason, facts)
        avoidable = None if reason.evidence.kind == "partial" else True
        settled = "a why does" if avoidable else "it is not settled whether a why does"
        sentence = f"{settled} without {named}. {why.sentence[:-1]}"
    inner = why or why_not
    assert inner is not None
    common = inquiry.narrator(probe).common(
        sentence, inquiry.vocabulary.reported(protected).tolist(), reason.evidence
    )
    common["calls"] += inner.calls
    return Dependence(avoidable=avoidable, why=why, why_not=why_not, **common)


def _changing_only(inquiry: Inquiry, probe: Probe, allowed: BoolArray) -> Point | None:
    """A change of the protected variables alone, which ordinary draws may be too unlikely to make."""
    distribution = probe.distribution.keeping(allowed)
    if distribution.binary:
        distribution = replace(distribution, rates=np.array([0.5, 1.0]))
    with suppress(*STOPS):
        if len(found := (rows := distribution.draw(inquiry.rng, _DRAWS))[~probe(rows)]):
            probe.doubt(found[0], distribution.centre)
            probe.caller.confirm(row := shrunk(~probe, found[0]))
            return row
    return None


def _precision(inquiry: Inquiry, probe: Probe, claimed: BoolArray, ranges: Box | None) -> float | None:
    distribution = probe.distribution.keeping(claimed)
    if ranges is not None:
        distribution = distribution.within(ranges)
    rows = distribution.independent(inquiry.rng, _DRAWS_IF_READ if inquiry.white_box.complete else _DRAWS)
    return float(1 - probe.surprises(rows).mean()) if len(rows) else None


def _told(
    narrator: Narrator,
    probe: Probe,
    found: Judgement,
    claimed: BoolArray,
    ranges: Box | None,
    repaired: Why | None,
    precision: float | None,
    claimed_precision: float | None,
) -> Audit:
    vocabulary, centre = probe.caller.vocabulary, probe.distribution.centre
    row, notes = found.counterexample, []
    members = np.flatnonzero(claimed).tolist()
    kept = claimed if found.repaired is None else found.repaired.kept
    spare = vocabulary.reported(np.flatnonzero(claimed & ~kept)).tolist()
    added = vocabulary.reported(np.flatnonzero(kept & ~claimed)).tolist()
    if row is not None:
        changes = np.flatnonzero(row != centre).tolist()
        change = narrator.values(row, changes)
        if probe.distribution.spread and (row == claimed)[probe.distribution.free].all():
            change = f"everything else is {narrator.hidden}"
        notes.append(f"A counterexample: {probe.target.report(probe.answer(row))} if {change}.")
    if found.verdict == "redundant":
        notes.append(f"It can do without {names(list(map(vocabulary.wording, spare)))}.")
    if repaired is not None and found.verdict in ("incorrect", "redundant"):
        notes.append(f"Repaired ({repaired.evidence.kind}): {repaired.sentence}")
    if precision is not None and (row is not None or precision < 1):
        own = "" if claimed_precision is None else f"; its own figure is {claimed_precision:.0%}"
        notes.append(f"The answer stays on {precision:.0%} of the draws that meet the claim{own}.")
    claim = f"because {narrator.values(centre, members, ranges)}" if members else "whatever the input"
    sentence = f"{found.verdict or 'not settled'}: the claim that {probe.claim} {claim}"
    conditions = narrator.conditions(centre, members, ranges)
    reported = vocabulary.reported(members).tolist()
    changed = row if isinstance(vocabulary, Table) else None
    common = narrator.common(
        sentence, reported, found.evidence, notes, changed=changed, conditions=conditions
    )
    return Audit(
        verdict=found.verdict,
        label=probe.target.label(probe.answer(centre)),
        conditions=conditions,
        exhibits=() if row is None else (exhibit(probe, row),),
        counterexample=None if row is None else vocabulary.single(row),
        repaired=repaired,
        spare=tuple(narrator.names(spare)),
        added=tuple(narrator.names(added)),
        precision=precision,
        claimed_precision=claimed_precision,
        **common | {"calls": common["calls"] + (repaired.calls if repaired else 0)},
    )
