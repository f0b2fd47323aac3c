"""The compiled step of the search: an upper bound on a lead over a set of cells, and a good point in it.

Adding up each tree's best leaf overshoots, because those leaves want different values of a variable. So
each leaf is paid a toll for the values that it takes, and the tolls on a value add up to nothing or more: a
real input loses nothing, and the sum of the best leaves after tolls is still a bound. Setting each variable's
tolls so that its trees agree (max-product linear programming) brings that bound down fast.
"""

import numpy as np
from numba import njit
from numba.extending import register_jitable

from activexai.logic.formula import BoolArray, Floats, IndexArray
from activexai.whitebox.trees._problem import Problem

_NONE = -1e300
_MAX_SWEEPS, _STALLED = 40, 0.08


@njit(cache=True, nogil=True)
def ceiling(p: Problem, scores: Floats, exact: BoolArray, weights: Floats, base: Floats) -> float:
    """A quick upper bound on the smallest lead, from each tree's best leaf."""
    leads, bound = _leads(p, scores, exact, weights), np.inf
    for duel in range(len(base)):
        bound = min(bound, base[duel] + _total(_best_leaves(p, leads[duel])))
    return bound


@njit(cache=True, nogil=True)
def examine(
    p: Problem,
    scores: Floats,
    exact: BoolArray,
    weights: Floats,
    base: Floats,
    tolls: Floats,
    home: IndexArray,
    rounding: float,
    clear: float,
    from_home: bool,
) -> tuple[BoolArray, IndexArray, float, int]:
    """Look for a point at which every lead is above `clear`.

    It returns the cells in which all leads may still be above `-rounding`; the best point found, and its smallest
    lead; and a cell at which to split the rest, or -1 where there is no need.
    `tolls` has a row for each lead and a column for each group. They may start anywhere, and are improved.
    """
    parts, chosen = np.ones(p.variable_parts[-1], np.bool_), _nearest_parts(p, home)
    leads, split = _leads(p, scores, exact, weights), -1
    # Climbing from the instance first gives counterexamples that stay close to it.
    lead = _climb(p, leads, base, parts, chosen, rounding) if from_home else _NONE
    if lead <= clear:
        tightest, least = 0, np.inf
        for duel in range(len(base)):
            slack = _tighten(p, leads[duel], -base[duel] - rounding, parts, tolls[duel], chosen)
            if slack < 0:
                return np.zeros(0, np.bool_), chosen, _NONE, -1
            tightest, least = (duel, slack) if slack < least else (tightest, least)
        lead = _climb(p, leads, base, parts, chosen, rounding)
        if lead <= clear:
            split = _branch(p, leads[tightest], parts)
    domain, point, split_cell = np.zeros(len(p.cell_part), np.bool_), np.full(len(home), -1), -1
    variable = 0
    for cell, part in enumerate(p.cell_part):
        if part >= 0:
            variable += part >= p.variable_parts[variable + 1]
            domain[cell] = parts[part]
            if part == chosen[variable] and (point[variable] < 0 or cell <= home[variable]):
                point[variable] = cell
            if part == split and split_cell < 0:
                split_cell = cell
    return domain, point, lead, split_cell


@register_jitable
def _leads(p: Problem, scores: Floats, exact: BoolArray, weights: Floats) -> Floats:
    """Each leaf's part in each lead. The last weight is for a leaf that is not exact."""
    leads = np.empty((len(weights), len(p.leaves)))
    for duel in range(len(weights)):
        for place, leaf in enumerate(p.leaves):
            leads[duel, place] = 0 if exact[leaf] else weights[duel, -1]
        for column in range(scores.shape[1]):
            if weights[duel, column]:
                for place, leaf in enumerate(p.leaves):
                    leads[duel, place] += weights[duel, column] * scores[leaf, column]
    return leads


@register_jitable
def _nearest_parts(p: Problem, home: IndexArray) -> IndexArray:
    chosen = np.empty(len(home), np.intp)
    for variable, cell in enumerate(home):
        chosen[variable] = max(p.cell_part[cell], p.variable_parts[variable])
    return chosen


@register_jitable
def _total(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return total


@register_jitable
def _smallest(values: Floats) -> float:
    smallest = np.inf
    for value in values:
        smallest = min(smallest, value)
    return smallest


@register_jitable
def _best_leaves(p: Problem, values: Floats) -> Floats:
    best = np.full(len(p.tree_leaves) - 1, _NONE)
    for tree in range(len(best)):
        for leaf in range(p.tree_leaves[tree], p.tree_leaves[tree + 1]):
            best[tree] = max(best[tree], values[leaf])
    return best


@register_jitable(forceinline=True)
def _offer(
    p: Problem, pair: int, net: Floats, paid: Floats, best: float, tops: Floats, offers: Floats
) -> float:
    """The tree's best leaf, before this variable's toll, for each choice and segment; and with no choice at all."""
    first, last, highest = p.pair_choices[pair], p.pair_choices[pair + 1], _NONE
    for choice in range(first, last):
        tops[choice] = _NONE
    for entry in range(p.pair_entries[pair], p.pair_entries[pair + 1]):
        choice, value = p.entry_choice[entry], net[p.entry_leaf[entry]]
        tops[choice], highest = max(tops[choice], value), max(highest, value)
    if highest >= best - 1e-12 * abs(best):  # otherwise the best leaf is one that needs no choice
        best, leaf = _NONE, p.tree_leaves[p.pair_tree[pair]]
        for entry in range(p.pair_entries[pair], p.pair_entries[pair + 1]):
            for other in range(leaf, p.entry_leaf[entry]):
                best = max(best, net[other])
            leaf = p.entry_leaf[entry] + 1
        for other in range(leaf, p.tree_leaves[p.pair_tree[pair] + 1]):
            best = max(best, net[other])
    for segment in range(p.pair_edges[pair], p.pair_edges[pair + 1] - 1):
        offers[segment] = best
    for choice in range(first, last):
        tops[choice] -= paid[choice]
        for run in range(p.choice_runs[choice], p.choice_runs[choice + 1]):
            for segment in range(p.runs[run, 0], p.runs[run, 1]):
                offers[segment] = max(offers[segment], tops[choice])
    return best


@register_jitable
def _tighten(
    p: Problem, leads: Floats, needed: float, parts: BoolArray, tolls: Floats, chosen: IndexArray
) -> float:
    """How far an upper bound on the sum of `leads` lies above `needed`.

    It drops the `parts` that cannot reach that, and puts each variable's best part in `chosen`.
    """
    net, paid, reach = leads.copy(), np.empty(len(p.choice_group)), 0.0
    slack = _total(_best_leaves(p, leads)) - needed
    if slack < 0:
        return slack
    for lead in leads:
        reach = max(reach, abs(lead) * len(p.tree_leaves))
    for choice, group in enumerate(p.choice_group):
        paid[choice] = max(-reach, min(tolls[group], reach))  # larger ones would only add rounding
    for entry in range(len(p.entry_leaf)):
        net[p.entry_leaf[entry]] += paid[p.entry_choice[entry]]
    best, variables = _best_leaves(p, net), len(p.variable_parts) - 1
    tops, raises, offers = np.empty(len(paid)), np.empty(len(paid)), np.empty(p.pair_edges[-1])
    others, lifts = np.empty(len(p.pair_tree)), np.zeros(variables)
    totals = np.empty((1 + int(np.log2(len(parts))), len(parts) + 1))
    # Tolls kept from another search make a bound only once every variable has had its turn.
    bound = np.inf
    for _ in range(_MAX_SWEEPS):
        before = bound
        for variable in range(variables):
            first, last = p.variable_pairs[variable], p.variable_pairs[variable + 1]
            low, high = p.variable_parts[variable], p.variable_parts[variable + 1]
            if first == last or bound < needed:
                continue
            totals[0, low : high + 1] = 0
            bound -= lifts[variable]
            for pair in range(first, last):
                others[pair] = _offer(p, pair, net, paid, best[p.pair_tree[pair]], tops, offers)
                bound -= best[p.pair_tree[pair]]
                _add_offers(p, pair, offers, totals)
            part = _share(totals, low, high, last - first, bound, needed, parts)
            if part < 0:
                bound = _NONE
                break
            chosen[variable], lifts[variable] = part, 0
            _tabulate(totals, low, high)
            for pair in range(first, last):
                lift = _charge(p, pair, totals, offers, raises)
                top = max(others[pair], _pay(p, pair, lift, tops, raises, paid, net))
                best[p.pair_tree[pair]] = top
                lifts[variable] += lift
                bound += top + lift
        if bound < needed:
            break
        bound = _total(best) + _total(lifts)
        if bound < needed or before - bound <= _STALLED * (bound - needed):
            break
    for choice, group in enumerate(p.choice_group):
        tolls[group] = paid[choice]
    return bound - needed


@register_jitable(forceinline=True)
def _add_offers(p: Problem, pair: int, offers: Floats, totals: Floats) -> None:
    """Row 0 of `totals` holds each part's difference from the one before."""
    for segment in range(p.pair_edges[pair], p.pair_edges[pair + 1] - 1):
        if offers[segment] > _NONE / 2:  # only parts that were dropped lead to no leaf
            totals[0, p.edges[segment]] += offers[segment]
            totals[0, p.edges[segment + 1]] -= offers[segment]


@register_jitable(forceinline=True)
def _share(
    totals: Floats, low: int, high: int, trees: int, rest: float, needed: float, parts: BoolArray
) -> int:
    """Turn those differences into the trees' mean, and drop the parts that fall short; the best one, or -1."""
    total, highest, best = 0.0, _NONE, -1
    for part in range(low, high):
        total += totals[0, part]
        parts[part] &= rest + total >= needed
        totals[0, part] = total / trees if parts[part] else _NONE
        if totals[0, part] > highest:
            highest, best = totals[0, part], part
    return best


@register_jitable(forceinline=True)
def _tabulate(table: Floats, low: int, high: int) -> None:
    """Row k gets the largest of the 2^k values of row 0 from each place on."""
    level = 1
    while 1 << level <= high - low:
        for part in range(low, high - (1 << level) + 1):
            table[level, part] = max(table[level - 1, part], table[level - 1, part + (1 << level - 1)])
        level += 1


@register_jitable(forceinline=True)
def _charge(p: Problem, pair: int, shares: Floats, offers: Floats, tolls: Floats) -> float:
    """Each choice's toll: the most that brings one of its parts to the trees' mean. The same, over every part."""
    lift = _NONE
    for segment in range(p.pair_edges[pair], p.pair_edges[pair + 1] - 1):
        low, high, level = p.edges[segment], p.edges[segment + 1], 0
        while 2 << level <= high - low:
            level += 1
        share = max(shares[level, low], shares[level, high - (1 << level)])
        offers[segment] = share - offers[segment] if share > _NONE else _NONE
        lift = max(lift, offers[segment])
    for choice in range(p.pair_choices[pair], p.pair_choices[pair + 1]):
        tolls[choice] = _NONE
        for run in range(p.choice_runs[choice], p.choice_runs[choice + 1]):
            for segment in range(p.runs[run, 0], p.runs[run, 1]):
                tolls[choice] = max(tolls[choice], offers[segment])
    return lift


@register_jitable(forceinline=True)
def _pay(
    p: Problem, pair: int, lift: float, tops: Floats, raises: Floats, paid: Floats, net: Floats
) -> float:
    """Replace the tolls paid by those charged in `raises`, less the lift; the best leaf that needs a choice.

    A choice whose parts were all dropped takes its leaves with it.
    """
    top = _NONE
    for choice in range(p.pair_choices[pair], p.pair_choices[pair + 1]):
        toll = raises[choice] - lift
        top, dead = max(top, tops[choice] + toll), toll < _NONE / 2
        raises[choice], paid[choice] = _NONE if dead else toll - paid[choice], 0 if dead else toll
    for entry in range(p.pair_entries[pair], p.pair_entries[pair + 1]):
        leaf = p.entry_leaf[entry]
        net[leaf] = max(_NONE, net[leaf] + raises[p.entry_choice[entry]])
    return top


@register_jitable
def _climb(
    p: Problem, leads: Floats, base: Floats, parts: BoolArray, chosen: IndexArray, rounding: float
) -> float:
    """Move one variable at a time to raise the smallest of the leads, until it is positive; that lead."""
    met, misses = np.ones(len(p.choice_group), np.bool_), np.zeros(len(p.leaves), np.intp)
    for variable in range(len(chosen)):
        _move(p, variable, chosen[variable], met, misses)
    lead, sums, moved = _lead(leads, base, misses), np.empty((len(parts) + 1, len(base))), True
    while moved and _smallest(lead) <= 0:
        moved = False
        for variable in range(len(chosen)):
            first, last = p.variable_pairs[variable], p.variable_pairs[variable + 1]
            low, high = p.variable_parts[variable], p.variable_parts[variable + 1]
            if first == last:
                continue
            sums[low : high + 1] = 0
            for entry in range(p.pair_entries[first], p.pair_entries[last]):
                leaf, choice = p.entry_leaf[entry], p.entry_choice[entry]
                if misses[leaf] + met[choice] == 1:  # no other variable keeps the point from it
                    for run in range(p.choice_runs[choice], p.choice_runs[choice + 1]):
                        for duel in range(len(base)):
                            sums[p.edges[p.runs[run, 0]], duel] += leads[duel, leaf]
                            sums[p.edges[p.runs[run, 1]], duel] -= leads[duel, leaf]
            for part in range(low + 1, high):
                for duel in range(len(base)):
                    sums[part, duel] += sums[part - 1, duel]
            now = better = chosen[variable]
            highest = _smallest(lead) + rounding
            for part in range(low, high):
                smallest = np.inf
                for duel in range(len(base)):
                    smallest = min(smallest, lead[duel] + (sums[part, duel] - sums[now, duel]))
                if parts[part] and smallest > highest:
                    better, highest = part, smallest
            if better != now:
                for duel in range(len(base)):
                    lead[duel] += sums[better, duel] - sums[now, duel]
                chosen[variable], moved = better, True
                _move(p, variable, better, met, misses)
    return _smallest(_lead(leads, base, misses))


@register_jitable
def _lead(leads: Floats, base: Floats, misses: IndexArray) -> Floats:
    lead = base.copy()
    for duel in range(len(base)):
        for leaf in range(len(misses)):
            lead[duel] += 0 if misses[leaf] else leads[duel, leaf]
    return lead


@register_jitable(forceinline=True)
def _move(p: Problem, variable: int, part: int, met: BoolArray, misses: IndexArray) -> None:
    """Keep count, for each leaf, of the variables that keep the point from it."""
    first, last = p.variable_pairs[variable], p.variable_pairs[variable + 1]
    for entry in range(p.pair_entries[first], p.pair_entries[last]):
        misses[p.entry_leaf[entry]] += met[p.entry_choice[entry]]
    for choice in range(p.pair_choices[first], p.pair_choices[last]):
        met[choice] = False
        for run in range(p.choice_runs[choice], p.choice_runs[choice + 1]):
            met[choice] |= p.edges[p.runs[run, 0]] <= part < p.edges[p.runs[run, 1]]
    for entry in range(p.pair_entries[first], p.pair_entries[last]):
        misses[p.entry_leaf[entry]] -= met[p.entry_choice[entry]]


@register_jitable
def _branch(p: Problem, leads: Floats, parts: BoolArray) -> int:
    """The part at which to split its variable, or -1 where each variable has one part left.

    It picks the split on which the most lead hangs: what its trees lose on one side, times the other.
    """
    best, unpaid = _best_leaves(p, leads), np.zeros(len(p.choice_group))
    tops, offers, later = np.empty(len(unpaid)), np.empty(p.pair_edges[-1]), np.empty(p.pair_edges[-1])
    losses, split, best_worth = np.zeros((len(parts) + 1, 2)), -1, -1.0
    for pair in range(len(p.pair_tree)):
        _offer(p, pair, leads, unpaid, best[p.pair_tree[pair]], tops, offers)
        first, last, earlier = p.pair_edges[pair], p.pair_edges[pair + 1] - 1, _NONE
        later[last] = _NONE
        for segment in range(last - 1, first - 1, -1):
            later[segment] = max(later[segment + 1], offers[segment])
        for segment in range(first, last):
            # A split at the segment's start has it on one side, and a split within it has it on both.
            start, end, top = p.edges[segment], p.edges[segment + 1], later[first]
            if segment > first:
                losses[start, 0] += top - earlier
                losses[start + 1, 0] -= top - earlier
            earlier = max(earlier, offers[segment])
            losses[start + 1, 0] += top - earlier
            losses[end, 0] -= top - earlier
            losses[start, 1] += top - later[segment]
            losses[end, 1] -= top - later[segment]
    below = above = 0.0
    for variable in range(len(p.variable_parts) - 1):
        some_before = False
        for part in range(p.variable_parts[variable], p.variable_parts[variable + 1]):
            below, above = below + losses[part, 0], above + losses[part, 1]
            worth = (abs(below) + 1e-6) * (abs(above) + 1e-6)
            if parts[part] and some_before and worth > best_worth:
                split, best_worth = part, worth
            some_before |= parts[part]
    return split
