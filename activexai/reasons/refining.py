"""Why and why not over fine tiles, from coarse blocks of which only those that matter are split."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from activexai.learn.shrink import thin
from activexai.learn.trial import Tester
from activexai.logic.formula import BoolArray, IndexArray
from activexai.oracles.blocks import in_blocks
from activexai.oracles.budget import STOPS
from activexai.oracles.probe import Probe
from activexai.reasons.sampling import Sampling
from activexai.reasons.why import Reason, find_why, screened
from activexai.reasons.why_not import Change, find_why_not

#: Splitting stops where the answer would need more blocks than a person can read.
_MAX_BLOCKS = 16
#: A split is kept if at most so many of its parts are needed, and only so many may fail to be.
_PARTS_KEPT, _FRUITLESS_SPLITS = 3, 12
#: The share of its margin that a why must keep with all else hidden, so that it survives other draws.
_MARGIN_KEPT = 0.9
_HARD_RATE = np.array([0.75])


def refined_why(probe: Probe, tester: Callable[[Probe], Tester], rng: np.random.Generator) -> Reason:
    levels = probe.caller.vocabulary.levels()
    owners, kept = levels[0].copy(), np.zeros(len(levels[0]), bool)
    with suppress(*STOPS):  # the search below then stops at once, and words the partial result
        coarse, blocks = in_blocks(probe, owners)
        checker = Sampling(coarse, tester(coarse), rng)
        kept = screened(coarse, checker, rng)[owners]
        alone = probe.margin(kept | ~probe.distribution.free)
        floor = -np.inf if alone is None else _MARGIN_KEPT * alone
        # Whatever else a draw shows can work against the label.
        rest = blocks.spread(blocks.distribution.draw_at(rng, _HARD_RATE)[0]) & ~kept

        def enough(shown: BoolArray) -> bool:
            row = shown | ~probe.distribution.free
            return probe.holds(row) and (probe.margin(row) or 0) >= floor and probe.holds(row | rest)

        _split(levels, owners, kept, enough)
    owners = np.unique(owners, return_inverse=True)[1]
    final, blocks = in_blocks(probe, owners)
    start = (np.bincount(owners, kept) > 0) & blocks.distribution.free
    reason = find_why(final, Sampling(final, tester(final), rng), rng, start=start)
    members = [blocks.members(block) for block in np.flatnonzero(reason.kept).tolist()]
    return replace(reason, kept=reason.kept[owners] & probe.distribution.free, blocks=members, witnesses=[])


def refined_why_not(goal: Probe, tester: Tester, rng: np.random.Generator) -> Change:
    levels = goal.caller.vocabulary.levels()
    coarse, blocks = in_blocks(goal, owners := levels[0].copy())
    change = find_why_not(coarse, Sampling(~coarse, tester, rng), tester, rng)
    if change.row is None:
        return change
    hidden, evidence = ~blocks.spread(change.row), change.evidence
    if evidence.kind != "partial":
        evidence = replace(evidence, reason="each block was needed when it was last split")
        with suppress(*STOPS):
            _split(levels, owners, hidden, lambda fewer: goal.holds(~fewer))
    members = [np.flatnonzero(owners == block) for block in np.unique(owners[hidden])]
    return Change(~hidden, evidence, blocks=members)


def _split(
    levels: list[IndexArray], owners: IndexArray, chosen: BoolArray, enough: Callable[[BoolArray], bool]
) -> None:
    """Split each chosen block, coarsest first, and drop the parts that can be spared. It works in place."""
    whole, fruitless = np.zeros(len(chosen), bool), 0
    for parts in levels[1:]:
        for block in np.unique(owners[chosen & ~whole]):
            members = chosen & (owners == block)
            if fruitless >= _FRUITLESS_SPLITS or len(np.unique(owners[chosen])) >= _MAX_BLOCKS:
                return
            every = np.unique(parts[members])
            needed = _needed(every, parts, members, chosen, enough)
            if len(every) > 1 and len(needed) > min(len(every) - 1, _PARTS_KEPT):
                whole, fruitless = whole | members, fruitless + 1
            else:
                chosen &= ~members | np.isin(parts, needed)
                owners[members] = owners.max() + 1 + parts[members]


def _needed(
    every: IndexArray,
    parts: IndexArray,
    members: BoolArray,
    chosen: BoolArray,
    enough: Callable[[BoolArray], bool],
) -> IndexArray:
    return thin(
        every, lambda some: enough(chosen & (~members | np.isin(parts, some))), run=max(1, len(every) // 2)
    )
