"""The compiled step of the search: an upper bound on a lead over a set of cells, and a good point in it.

Adding up each tree's best leaf overshoots, because those leaves want different values of a variable. So
each tree pays a toll for the cell that it takes, and the tolls on a cell sum to zero over the trees: a real
input pays nothing, and the sum of the best leaves after tolls is still a bound. Setting each variable's
tolls so that its trees agree (max-product linear programming) brings that bound down fast.

A pair is a tree and a variable that it splits on. Its choices are the distinct groups that the tree's
leaves need of that variable.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
NONE = -1e30
_MAX_SWEEPS = 40


class Problem(NamedTuple):
    tree_leaves: Ints  # where each tree's leaves start
    variable_pairs: Ints  # where each variable's pairs start
    variable_cells: Ints
    pair_tree: Ints
    pair_choices: Ints  # where each pair's choices start
    pair_leaves: Ints  # where its entries in `leaf_choice` start
    pair_tolls: Ints
    leaf_choice: Ints
    choice_mask: Ints  # where the choice's group starts in `masks`, or -1 if it takes any cell
    masks: Bools


@njit(cache=True)
def build(
    tree_leaves: Ints, groups: Ints, group_variable: Ints, mask_starts: Ints, masks: Bools, cells: Ints
) -> Problem:
    """Arrange leaves, whose `groups` are 0 where they constrain nothing, by variable."""
    trees, variables = len(tree_leaves) - 1, len(cells) - 1
    keys = [0 for _ in range(0)]
    for tree in range(trees):
        for group in groups[tree_leaves[tree] : tree_leaves[tree + 1]].ravel():
            if group:
                keys.append(group_variable[group] * trees + tree)
    pairs = np.unique(np.array(keys))
    pair_tree, pair_variable = pairs % trees, pairs // trees
    pair_leaves, pair_tolls = np.zeros(len(pairs) + 1, np.intp), np.zeros(len(pairs) + 1, np.intp)
    pair_leaves[1:] = np.cumsum(np.diff(tree_leaves)[pair_tree])
    pair_tolls[1:] = np.cumsum(np.diff(cells)[pair_variable])
    pair_choices, leaf_choice = np.zeros(len(pairs) + 1, np.intp), np.empty(pair_leaves[-1], np.intp)
    choice_mask, choices = np.empty(pair_leaves[-1], np.intp), 0
    choice_of = np.full(len(group_variable), -1)
    for pair in range(len(pairs)):
        first = tree_leaves[pair_tree[pair]]
        for place in range(pair_leaves[pair + 1] - pair_leaves[pair]):
            needed = 0
            for group in groups[first + place]:
                if group and group_variable[group] == pair_variable[pair]:
                    needed = group
            if choice_of[needed] < pair_choices[pair]:
                choice_of[needed], choice_mask[choices] = choices, mask_starts[needed] if needed else -1
                choices += 1
            leaf_choice[pair_leaves[pair] + place] = choice_of[needed]
        pair_choices[pair + 1] = choices
    variable_pairs = np.searchsorted(pair_variable, np.arange(variables + 1))
    return Problem(
        tree_leaves,
        variable_pairs,
        cells,
        pair_tree,
        pair_choices,
        pair_leaves,
        pair_tolls,
        leaf_choice,
        choice_mask[:choices],
        masks,
    )


@njit(cache=True, inline="always")
def _takes(p: Problem, choice: int, cell: int) -> bool:
    return p.choice_mask[choice] < 0 or p.masks[p.choice_mask[choice] + cell]


@njit(cache=True)
def _charge(p: Problem, pair: int, inside: Bools, tolls: Floats, paid: Floats, net: Floats) -> float:
    """Give each choice its best toll among the cells inside, and update the leaves; the tree's best leaf."""
    first, best = p.tree_leaves[p.pair_tree[pair]], NONE
    entries = p.leaf_choice[p.pair_leaves[pair] : p.pair_leaves[pair + 1]]
    for place, choice in enumerate(entries):
        net[first + place] -= paid[choice]
    for choice in range(p.pair_choices[pair], p.pair_choices[pair + 1]):
        toll = NONE
        for cell in range(len(inside)):
            if inside[cell] and _takes(p, choice, cell):
                toll = max(toll, tolls[p.pair_tolls[pair] + cell])
        paid[choice] = toll
    for place, choice in enumerate(entries):
        dead = net[first + place] < NONE / 2 or paid[choice] == NONE
        net[first + place] = NONE if dead else net[first + place] + paid[choice]
        best = max(best, net[first + place])
    for choice in range(p.pair_choices[pair], p.pair_choices[pair + 1]):
        if paid[choice] == NONE:
            paid[choice] = 0
    return best


@njit(cache=True)
def _offers(p: Problem, pair: int, net: Floats, paid: Floats, scratch: Floats, offers: Floats) -> None:
    """For each cell of the pair's variable, the tree's best leaf before that variable's toll."""
    first = p.tree_leaves[p.pair_tree[pair]]
    scratch[p.pair_choices[pair] : p.pair_choices[pair + 1]] = NONE
    for place, choice in enumerate(p.leaf_choice[p.pair_leaves[pair] : p.pair_leaves[pair + 1]]):
        scratch[choice] = max(scratch[choice], net[first + place] - paid[choice])
    offers[:] = NONE
    for choice in range(p.pair_choices[pair], p.pair_choices[pair + 1]):
        if scratch[choice] > NONE / 2:
            for cell in range(len(offers)):
                if _takes(p, choice, cell):
                    offers[cell] = max(offers[cell], scratch[choice])


@njit(cache=True, nogil=True)
def tighten(
    p: Problem, leads: Floats, needed: float, domain: Bools, tolls: Floats, chosen: Ints, net: Floats
) -> float:
    """An upper bound on the sum of `leads`, or a value under `needed`.

    It drops cells that cannot reach `needed` from `domain`, improves `tolls`, puts each variable's best
    cell in `chosen`, and leaves each leaf's lead after tolls in `net`.
    """
    net[:] = leads
    paid, scratch = np.zeros(len(p.choice_mask)), np.empty(len(p.choice_mask))
    for variable in range(len(p.variable_cells) - 1):
        for pair in range(p.variable_pairs[variable], p.variable_pairs[variable + 1]):
            _charge(
                p, pair, domain[p.variable_cells[variable] : p.variable_cells[variable + 1]], tolls, paid, net
            )
    best = np.array(
        [net[p.tree_leaves[tree] : p.tree_leaves[tree + 1]].max() for tree in range(len(p.tree_leaves) - 1)]
    )
    bound, totals = best.sum(), np.empty(np.diff(p.variable_cells).max())
    for _ in range(_MAX_SWEEPS):
        before = bound
        for variable in range(len(p.variable_cells) - 1):
            inside = domain[p.variable_cells[variable] : p.variable_cells[variable + 1]]
            first, last = p.variable_pairs[variable], p.variable_pairs[variable + 1]
            if bound < needed or first == last or (inside.sum() == 1 and inside[chosen[variable]]):
                continue
            total = totals[: len(inside)]
            total[:] = 0
            for pair in range(first, last):
                offers = tolls[p.pair_tolls[pair] : p.pair_tolls[pair + 1]]
                _offers(p, pair, net, paid, scratch, offers)
                total += offers
                bound -= best[p.pair_tree[pair]]
            inside &= bound + total >= needed
            if not inside.any():
                _forget(p, first, last, tolls)
                return NONE
            chosen[variable] = np.argmax(np.where(inside, total, NONE))
            for pair in range(first, last):
                offers = tolls[p.pair_tolls[pair] : p.pair_tolls[pair + 1]]
                for cell in range(len(inside)):
                    offers[cell] = total[cell] / (last - first) - offers[cell] if inside[cell] else 0
                best[p.pair_tree[pair]] = _charge(p, pair, inside, tolls, paid, net)
                bound += best[p.pair_tree[pair]]
        if before - bound <= 0.08 * (bound - needed) or bound < needed:
            break
    return best.sum()


@njit(cache=True)
def _forget(p: Problem, first: int, last: int, tolls: Floats) -> None:
    tolls[p.pair_tolls[first] : p.pair_tolls[last]] = 0


@njit(cache=True, nogil=True)
def climb(p: Problem, leads: Floats, base: Floats, domain: Bools, chosen: Ints, misses: Ints) -> float:
    """Move one variable at a time to raise the smallest of the leads, until it is positive; that lead.

    `misses` is left counting, for each leaf, the variables that keep the point from it.
    """
    misses[:] = 0
    for variable in range(len(chosen)):
        _count(p, variable, chosen[variable], 1, misses)
    lead = base + leads @ (misses == 0).astype(np.float64)
    moved = True
    while moved and lead.min() <= 0:
        moved = False
        for variable in range(len(chosen)):
            inside = domain[p.variable_cells[variable] : p.variable_cells[variable + 1]]
            if p.variable_pairs[variable] == p.variable_pairs[variable + 1] or inside.sum() == 1:
                continue
            _count(p, variable, chosen[variable], -1, misses)
            sums = np.zeros((len(inside), len(lead)))
            for pair in range(p.variable_pairs[variable], p.variable_pairs[variable + 1]):
                first = p.tree_leaves[p.pair_tree[pair]]
                for place, choice in enumerate(p.leaf_choice[p.pair_leaves[pair] : p.pair_leaves[pair + 1]]):
                    if misses[first + place] == 0:
                        for cell in range(len(inside)):
                            if _takes(p, choice, cell):
                                for duel in range(len(lead)):
                                    sums[cell, duel] += leads[duel, first + place]
            others = lead - sums[chosen[variable]]
            for cell in range(len(inside)):
                if inside[cell] and (others + sums[cell]).min() > lead.min() + 1e-9:
                    lead, chosen[variable], moved = others + sums[cell], cell, True
            _count(p, variable, chosen[variable], 1, misses)
    return lead.min()


@njit(cache=True)
def _count(p: Problem, variable: int, cell: int, step: int, misses: Ints) -> None:
    for pair in range(p.variable_pairs[variable], p.variable_pairs[variable + 1]):
        first = p.tree_leaves[p.pair_tree[pair]]
        for place, choice in enumerate(p.leaf_choice[p.pair_leaves[pair] : p.pair_leaves[pair + 1]]):
            if not _takes(p, choice, cell):
                misses[first + place] += step


@njit(cache=True, nogil=True)
def branch(p: Problem, leads: Floats, net: Floats, domain: Bools) -> tuple[int, int]:
    """A variable and the start of a mask that splits its cells, or −1 where every tree has one leaf left.

    It picks the split on which the most lead hangs: what its trees lose on one side, times the other.
    """
    best_variable, best_mask, best_worth = -1, -1, -1.0
    zeros, scratch = np.zeros(len(p.choice_mask)), np.empty(len(p.choice_mask))
    alive = np.where(net > NONE / 2, leads, NONE)
    for variable in range(len(p.variable_cells) - 1):
        inside = domain[p.variable_cells[variable] : p.variable_cells[variable + 1]]
        first, last = p.variable_pairs[variable], p.variable_pairs[variable + 1]
        if first == last or inside.sum() == 1:
            continue
        offers = np.empty((last - first, len(inside)))
        for pair in range(first, last):
            _offers(p, pair, alive, zeros, scratch, offers[pair - first])
        tried = [0 for _ in range(0)]
        for choice in range(p.pair_choices[first], p.pair_choices[last]):
            start = p.choice_mask[choice]
            if start < 0 or start in tried or (len(tried) >= 12 and best_variable >= 0):
                continue
            mask = p.masks[start : start + len(inside)]
            if not 0 < (mask & inside).sum() < inside.sum():
                continue
            tried.append(start)
            lost_in = lost_out = 1e-6
            for row in offers:
                within = beyond = NONE
                for cell in range(len(inside)):
                    if inside[cell] and mask[cell]:
                        within = max(within, row[cell])
                    elif inside[cell]:
                        beyond = max(beyond, row[cell])
                lost_in, lost_out = lost_in + max(0, beyond - within), lost_out + max(0, within - beyond)
            if lost_in * lost_out > best_worth:
                best_variable, best_mask, best_worth = variable, start, lost_in * lost_out
    return best_variable, best_mask
