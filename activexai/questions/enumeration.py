"""All whys and all why-nots, one at a time, and which variables they use."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from activexai.evidence import INTERRUPTED, Evidence
from activexai.inquiry import NEEDS_PROOF, Inquiry, was_interrupted
from activexai.oracles.budget import STOPS, Stopped, stop_reason
from activexai.oracles.probe import Probe
from activexai.phrases import listed
from activexai.questions import reasons
from activexai.reasons.duality import both_kinds
from activexai.reasons.minimal import Minimiser
from activexai.reasons.why import Reason, find_why
from activexai.reasons.why_not import Change
from activexai.results import Result, Roles, Why, WhyNot
from activexai.vocab import Table
from activexai.whitebox.exact import Exact, SetAside

Answer = TypeVar("Answer", bound=Result)

_DISJOINT = "Without a proof, each of these avoids the variables of those before it, so there may be others."
_STEPS = 2_000


def all_why(inquiry: Inquiry, smallest_first: bool, widen: bool) -> Iterator[Why]:
    probe, notes = inquiry.ask("why", reasons.explained), inquiry.notes
    widen = widen and isinstance(inquiry.vocabulary, Table)
    with inquiry.white_box.checker(probe, inquiry.rng, everywhere=True) as exact:
        if exact is None:
            inquiry.checker(probe, None, smallest=smallest_first)
            yield from _disjoint_whys(inquiry, widen)
            return
        found = both_kinds(
            exact,
            probe.distribution.centre,
            probe.budget.check_time,
            proposing_whys=smallest_first,
            smallest_first=smallest_first,
        )

        def tell(reason: Reason) -> Why:
            reason = replace(reason, box=exact.widened(reason.kept)) if widen else reason
            facts, inquiry.notes = reasons.findings(inquiry, probe, reason), notes
            return inquiry.narrator(probe).why(reason, facts)

        def give_up(evidence: Evidence) -> Why:
            return inquiry.narrator(probe).why(
                Reason(np.zeros_like(probe.distribution.free), evidence), reasons.Findings()
            )

        yield from _one_by_one(inquiry, (one for one in found if isinstance(one, Reason)), tell, give_up)


def all_why_not(
    inquiry: Inquiry, label: Any, locked: tuple[int, ...], smallest_first: bool
) -> Iterator[WhyNot]:
    goal = replace(inquiry.ask("why not", lambda inquiry: inquiry.aim.goal(label)), locked=locked)
    with inquiry.white_box.checker(~goal, inquiry.rng, everywhere=True) as exact:
        if exact is None:
            inquiry.checker(goal, None, smallest=smallest_first)
            yield from _disjoint_why_nots(inquiry, label, locked)
            return
        found = both_kinds(
            exact,
            goal.distribution.centre,
            goal.budget.check_time,
            proposing_whys=not smallest_first,
            smallest_first=smallest_first,
        )
        yield from _one_by_one(
            inquiry,
            (one for one in found if isinstance(one, Change)),
            lambda change: inquiry.narrator(goal).why_not(change),
            lambda evidence: inquiry.narrator(goal).why_not(Change(None, evidence)),
        )


def roles(inquiry: Inquiry) -> Roles:
    """A variable is in every why if it can change the answer alone, and in some why if it is in some why-not."""
    probe = reasons.explained(inquiry)
    with inquiry.white_box.checker(probe, inquiry.rng, everywhere=True) as exact:
        if exact is None:
            raise ValueError(f"roles() {NEEDS_PROOF}")
        every, some, unsettled, evidence = _roles(probe, exact)
    vocabulary, narrator = inquiry.vocabulary, inquiry.narrator(probe)
    groups = {"every": every, "some": some - every, "unsettled": unsettled}
    groups["none"] = set(np.flatnonzero(probe.distribution.free).tolist()) - some - unsettled
    named: dict[str, Any] = {
        role: tuple(narrator.names(vocabulary.reported(sorted(members)).tolist()))
        for role, members in groups.items()
    }
    titles = {"some": "In some", "none": "In none", "unsettled": "Not settled"}
    notes = [f"{title}: {listed(named[role])}." for role, title in titles.items() if named[role]]
    sentence = f"every why that {probe.claim} has {listed(named['every'])}"
    if not every:
        sentence = (
            f"no {vocabulary.noun} {'was found' if unsettled else 'is'} in every why that {probe.claim}"
        )
    return Roles(
        **named, **narrator.common(sentence, vocabulary.reported(sorted(some)).tolist(), evidence, notes)
    )


def _roles(probe: Probe, exact: Exact) -> tuple[set[int], set[int], set[int], Evidence]:
    centre, every, some = probe.distribution.centre, set[int](), set[int]()
    usable = set(np.flatnonzero(probe.distribution.free).tolist())
    untried = set(usable)
    try:
        order, minimiser = exact.order(), Minimiser(exact, centre)
        usable = set(order.tolist())
        untried &= usable
        for variable in order.tolist():
            if exact.check(np.arange(len(centre)) != variable) is not None:
                exact.evidence()
                every.add(variable)
            untried.remove(variable)
        some |= every
        for variable in order[::-1].tolist():  # a why that holds on to it until last finds most of them
            exact.renew()
            if variable not in some:
                why = minimiser.kept(np.append(order[order != variable], variable))
                some.update(() if minimiser.doubt or not exact.evidence() else why.tolist())
        found = both_kinds(exact, centre, probe.budget.check_time, proposing_whys=True, smallest_first=False)
        for _ in range(10**9 if exact.required else _STEPS):
            if some == usable or (one := next(found, None)) is None:
                return every, some, set(), exact.evidence()
            some.update(np.flatnonzero(one.kept if isinstance(one, Reason) else one.row != centre).tolist())
        raise Stopped(f"there are more than {_STEPS:,} whys and why-nots")
    except (*STOPS, SetAside) as stop:
        scope = probe.caller.vocabulary.scope(drawn=False)
        return (
            every,
            some | every,
            usable - some - every | untried,
            Evidence("partial", scope, reason=stop_reason(stop)),
        )


def _one_by_one(
    inquiry: Inquiry,
    found: Iterator[Any],
    tell: Callable[[Any], Answer],
    give_up: Callable[[Evidence], Answer],
) -> Iterator[Answer]:
    def step(inquiry: Inquiry) -> Answer | None:
        try:
            if inquiry.aim.caller.noise.noticed:
                raise Stopped("the model turned out to be randomised")
            return None if (one := next(found, None)) is None else tell(one)
        except (*STOPS, SetAside) as stop:
            return give_up(_cut_short(inquiry.vocabulary.scope(drawn=False), stop_reason(stop)))

    return _until_partial(inquiry, "enumerate", step)


def _until_partial(inquiry: Inquiry, name: str, step: Callable[[Inquiry], Answer | None]) -> Iterator[Answer]:
    while (answer := inquiry.ask(name, step)) is not None:
        if answer.evidence.kind != "partial" and was_interrupted(answer):
            answer = replace(answer, evidence=_cut_short(answer.evidence.scope, INTERRUPTED))
        yield answer
        if answer.evidence.kind == "partial":
            return


def _cut_short(scope: str, reason: str) -> Evidence:
    return Evidence("partial", scope, reason=f"{reason}, so there may be more")


def _disjoint_whys(inquiry: Inquiry, widen: bool) -> Iterator[Why]:
    allowed = np.ones(len(inquiry.vocabulary), bool)

    def step(inquiry: Inquiry) -> Why | None:
        probe = reasons.explained(inquiry)
        reason = find_why(probe, inquiry.checker(probe, None), inquiry.rng, allowed=allowed, widen=widen)
        if reason.obstacle is not None:
            return None
        facts = reasons.findings(inquiry, probe, reason)
        allowed[reason.kept] = False
        inquiry.notes.append(_DISJOINT)
        return inquiry.narrator(probe).why(reason, facts)

    for why in _until_partial(inquiry, "why", step):
        yield why
        if not why.variables:
            return


def _disjoint_why_nots(inquiry: Inquiry, label: Any, locked: tuple[int, ...]) -> Iterator[WhyNot]:
    def step(inquiry: Inquiry) -> WhyNot:
        return reasons.why_not(inquiry, label, locked, False)

    for why_not in _until_partial(inquiry, "why not", step):
        yield replace(why_not, notes=(*why_not.notes, _DISJOINT))
        if not why_not.variables:
            return
        locked += inquiry.vocabulary.indices(why_not.variables)
