"""A claim's precision by counting the inputs that meet it."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from activexai.claims import Claim
from activexai.evidence import Evidence, percent
from activexai.inquiry import Inquiry
from activexai.logic.counting import count_solutions
from activexai.logic.words import counted
from activexai.oracles.budget import STOPS, Stopped, stop_reason
from activexai.oracles.probe import Probe
from activexai.questions.audits import settled
from activexai.results import Count
from activexai.vocab import Table
from activexai.vocab.distribution import Point
from activexai.vocab.space import Space
from activexai.whitebox.cnf.spaces import confined
from activexai.whitebox.encoding import Encoding
from activexai.whitebox.exporting import DEFAULT_BITS, measured_cnf
from activexai.whitebox.trees.leaves import Leaves

METHODS = ("auto", "exact", "approxmc", "sample")
#: The most inputs that are all put to a model, and the draws otherwise: if it was read, and if not.
_LISTED, _DRAWS = {True: 1_000_000, False: 2_000}, {True: 100_000, False: 400}
_FIRST_DRAWS = (8, 24, 64, 128, 256, 2_048, 16_384)
_GANAK_SECONDS, _APPROXMC_SECONDS, _LONGEST_SECONDS = 5, 20, 1e6


@dataclass(frozen=True)
class _Share:
    """Of the inputs on which the answer changes, with its bounds."""

    value: float | None
    low: float
    high: float
    method: str
    evidence: Evidence
    #: How many inputs it is of, where that is not the whole space.
    inputs: int | None = None


def count(
    inquiry: Inquiry, claim: Claim, size: int | None, radius: int | None, method: str, epsilon: float
) -> Count:
    probe, vocabulary = inquiry.aim.as_on_instance(), inquiry.vocabulary
    claim, claimed, ranges, problem = settled(inquiry, probe, claim, size)
    whole = vocabulary.whole
    box = (
        whole.pinned(probe.distribution.centre, claimed) if ranges is None else whole.taking(ranges, claimed)
    )
    space = Space.of(vocabulary, probe.distribution.free, box, radius)
    scope = "every combination of the values in the table" if isinstance(vocabulary, Table) else "every input"
    scope += f" within {counted(space.radius, 'change')} of the instance" * space.bounded
    scope += " that meets the constraints" * bool(vocabulary.constraints) + ", each counted once"
    try:
        share = (
            _Share(None, 0, 1, method, problem)
            if problem
            else _share(inquiry, probe, space, scope, method, epsilon)
        )
    except STOPS as stop:
        share = _Share(None, 0, 1, method, Evidence("partial", scope, reason=stop_reason(stop)))
    narrator = inquiry.narrator(probe)
    where = (
        f"the {_number(share.inputs or space.size)} inputs"
        if share.inputs or not vocabulary.constraints
        else "the inputs"
    )
    where += (
        f" where {narrator.values(probe.distribution.centre, sorted(claim.variables), ranges)}"
        if claimed.any()
        else ""
    )
    kept = "an unknown share" if share.value is None else _percent(1 - share.value)
    bounds = f" ({_percent(1 - share.high)} to {_percent(1 - share.low)})" * (0 < share.high - share.low < 1)
    notes = [] if claim.precision is None else [f"The claim's own figure is {_percent(claim.precision)}."]
    variables = vocabulary.reported(sorted(claim.variables)).tolist()
    return Count(
        precision=None if share.value is None else 1 - share.value,
        low=1 - share.high,
        high=1 - share.low,
        inputs=share.inputs or space.size,
        method=share.method,
        claimed_precision=claim.precision,
        **narrator.common(f"{probe.claim} on {kept}{bounds} of {where}", variables, share.evidence, notes),
    )


def _share(inquiry: Inquiry, probe: Probe, space: Space, scope: str, method: str, epsilon: float) -> _Share:
    form, read = inquiry.white_box.form, inquiry.white_box.complete
    risk = 1 - inquiry.confidence
    if probe.caller.noise.noticed:
        raise ValueError("a randomised model cannot be counted")
    listable = space.size <= min(_LISTED[read], probe.budget.calls_left)
    if space.size == 1 or (listable and method in ("auto", "exact")):
        wrong, close, asked = np.sum(
            [_tally(inquiry, probe, batch) for batch in space.every()], axis=0
        ).tolist()
        if close:
            inquiry.notes.append(f"The bounds allow for {counted(close, 'input')} within rounding of a tie.")
        low, high = wrong / asked, (wrong + close) / asked
        return _Share((low + high) / 2, low, high, "listing", Evidence("proved", scope, 0.0), asked)
    if method == "sample" or (
        method == "auto" and (not read or sys.platform == "win32")
    ):  # it has no counters
        return _sampled(inquiry, probe, space, scope, _DRAWS[read], risk)
    if not read:
        raise ValueError(
            f"method={method!r} needs a model that can be read, or few inputs and the calls for them all"
        )
    solved = partial(_solved, inquiry, probe, space, scope)
    if method != "auto":
        found = solved(_LONGEST_SECONDS, epsilon if method == "approxmc" else None, risk)
        if found is None:
            raise Stopped("the CNF has no solution")
        return found
    simple = isinstance(form, Encoding) or (isinstance(form, Leaves) and form.single)
    if simple and (found := solved(min(_GANAK_SECONDS, 0.5 * probe.budget.seconds_left), None, risk)):
        return found
    # Where the draws often lose the answer, they give closer bounds than ApproxMC could.
    drawn = _sampled(inquiry, probe, space, scope, _DRAWS[read], risk / 2)
    spent = drawn.evidence.kind == "partial" or not probe.budget.calls_left
    if drawn.high <= drawn.low * (1 + epsilon) ** 2 or spent:
        return drawn
    with suppress(*STOPS):
        if found := solved(min(_APPROXMC_SECONDS, 0.8 * probe.budget.seconds_left), epsilon, risk / 2):
            return found
    inquiry.notes.append("ApproxMC, which could have given closer bounds, did not finish.")
    return drawn


def _tally(inquiry: Inquiry, probe: Probe, batch: Point) -> tuple[int, int, int]:
    """How many of the possible points clearly lose the outcome, how many are near ties, and how many there are."""
    points = batch[probe.caller.vocabulary.possible(batch)]
    answers = probe.caller.ask_aside(points)
    close = inquiry.white_box.near_ties(probe, points, answers)
    lost = ~np.array(list(map(probe.accepts, answers)), bool)
    return (lost & ~close).sum(), close.sum(), len(points)


def _solved(
    inquiry: Inquiry,
    probe: Probe,
    space: Space,
    scope: str,
    seconds: float,
    epsilon: float | None,
    delta: float,
) -> _Share | None:
    """It counts the inputs that lose the answer, so that ApproxMC's relative error is small where they are few."""
    cnf = measured_cnf(inquiry.white_box, probe, inquiry.rng, DEFAULT_BITS, None)
    of_target, (clauses, over) = inquiry.white_box.stands_for_target(probe), confined(cnf, space)
    lost = [
        literal
        for label, literal in cnf.outputs.items()
        if not probe.accepts_label(label, of_target=of_target)
    ]
    seed = int(inquiry.rng.integers(2**31))
    options = None if epsilon is None else {"epsilon": epsilon, "delta": delta, "seed": seed}
    seconds = min(seconds, probe.budget.seconds_left)
    wrong = (
        count_solutions([*cnf.clauses, *clauses, lost], over, seconds=seconds, approximately=options)
        if lost
        else 0
    )
    size: int | None = space.size
    if wrong is not None and isinstance(
        inquiry.white_box.form, Encoding
    ):  # the user's clauses may rule inputs out
        size = count_solutions(
            [*cnf.clauses, *clauses], over, seconds=min(seconds, probe.budget.seconds_left)
        )
        scope += ", for which the CNF gives an output"
    if wrong is None or not size:
        probe.budget.check_time()
        return None
    share, (agreed, tried) = min(1, wrong / size), cnf.agreement
    agreement = f"which agreed with the model on {agreed} of {tried} inputs"
    if epsilon is not None:
        reason = f"ApproxMC with ε = {epsilon:g} and δ = {delta:.3g}, for the encoding, {agreement}"
        evidence = Evidence("tested", scope, confidence=inquiry.confidence, reason=reason)
        low, high = (((wrong + 1) * (1 + epsilon) ** power - 1) / size if wrong else 0 for power in (-1, 1))
        return _Share(share, max(0, low), min(1, high), "ApproxMC", evidence, size)
    if agreed < tried:
        return _Share(
            share,
            share,
            share,
            "Ganak",
            Evidence("partial", scope, reason=f"counted for an encoding {agreement}"),
        )
    return _Share(share, share, share, "Ganak", Evidence("proved", scope, 0.0, agreement=tried), size)


def _sampled(inquiry: Inquiry, probe: Probe, space: Space, scope: str, draws: int, risk: float) -> _Share:
    from scipy.stats import binomtest

    probe.budget.check_calls()
    totals, evidence = np.zeros(3, int), Evidence("tested", scope, confidence=inquiry.confidence)
    try:
        for batch in _draws(space, inquiry.rng, int(min(draws, probe.budget.calls_left))):
            totals += _tally(inquiry, probe, batch)
    except STOPS as stop:
        evidence = Evidence("partial", scope, reason=stop_reason(stop))
    wrong, close, asked = totals.tolist()
    if not asked:
        reason = evidence.reason or "no draw met the constraints"
        return _Share(None, 0, 1, "sample", replace(evidence, kind="partial", reason=reason))
    low, high = (
        float(binomtest(n, asked).proportion_ci(1 - risk)[end])
        for end, n in enumerate((wrong, wrong + close))
    )
    reason = f"an interval with {percent(1 - risk)} confidence, from {counted(asked, 'uniform draw')}"
    reason = f"{evidence.reason}, with {reason}" if evidence.reason else reason
    return _Share((wrong + close / 2) / asked, low, high, "sample", replace(evidence, reason=reason))


def _draws(space: Space, rng: np.random.Generator, count: int) -> Iterator[Point]:
    """In batches that start small, so that a stop still leaves an estimate."""
    step = max(1, 2**22 // len(space.values))
    for done in range(0, count, step):
        batch = space.draw(rng, min(step, count - done))
        yield from np.split(batch, [] if done else [size for size in _FIRST_DRAWS if size < len(batch)])


def _percent(share: float) -> str:
    """Never 100% for less."""
    return "over 99.99%" if 0.9999 < share < 1 else f"{100 * share:.4g}%"


def _number(size: int) -> str:
    return f"{size:,}" if size < 10**12 else f"over 2^{size.bit_length() - 1}"
