"""Compiled code that narrows an ensemble to a set of cells: the leaves in reach, arranged by variable.

Cells that no such leaf tells apart are merged into one *part*. A *pair* is a tree and a variable that it
still splits on. Its *choices* are the groups that its leaves need of that variable, and its *segments* are
the stretches of parts between the ends of those groups.

Loops stand in for whole-array operations here and in `_bounds`, since those take far longer to compile.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

from activexai.logic.formula import BoolArray, Floats, IndexArray


class Paths(NamedTuple):
    """The fields of `Leaves` that say where each leaf lies."""

    tree: IndexArray
    groups: IndexArray
    group_variable: IndexArray
    group_runs: IndexArray
    runs: IndexArray
    variable_cells: IndexArray


class Problem(NamedTuple):
    """A field named `a_bs` says where the b's of each a start, and ends with their number."""

    leaves: IndexArray
    tree_leaves: IndexArray
    #: Each cell's part, or -1 for a cell that is left out.
    cell_part: IndexArray
    variable_parts: IndexArray
    variable_pairs: IndexArray
    pair_tree: IndexArray
    pair_entries: IndexArray
    pair_choices: IndexArray
    pair_edges: IndexArray
    #: An entry is a leaf, by its place in `leaves`, and the choice that it needs.
    entry_leaf: IndexArray
    entry_choice: IndexArray
    choice_group: IndexArray
    choice_runs: IndexArray
    #: A run goes from one edge to another. An edge is the part at which a segment starts, or a pair's last ends.
    runs: IndexArray
    edges: IndexArray


@njit(cache=True)
def sums_at(paths: Paths, scores: Floats, columns: IndexArray) -> Floats:
    """For each column of cells, the sum of the scores of the leaves that it reaches."""
    sums, rows = np.zeros((columns.shape[1], scores.shape[1])), np.empty(columns.shape[1], np.intp)
    for leaf in range(len(paths.tree)):
        count = len(rows)
        for row in range(count):
            rows[row] = row
        for group in paths.groups[leaf]:
            if not group:
                break
            cells, left = columns[paths.group_variable[group]], 0
            for row in rows[:count]:
                rows[left] = row
                for run in range(paths.group_runs[group], paths.group_runs[group + 1]):
                    left += (paths.runs[run, 0] <= cells[row]) & (cells[row] < paths.runs[run, 1])
            count = left
        for row in rows[:count]:
            for label in range(scores.shape[1]):
                sums[row, label] += scores[leaf, label]
    return sums


@njit(cache=True, nogil=True)
def narrow(paths: Paths, inside: BoolArray, candidates: IndexArray) -> Problem:
    """The problem over the cells inside, whose leaves are among the candidates."""
    leaves, variable_entries, entry_leaf, entry_group = _entries(paths, inside, candidates)
    cell_part, parts_before = _parts(paths, inside, entry_group)
    variable_parts, (trees, tree_leaves) = np.empty(len(paths.variable_cells), np.intp), _trees(paths, leaves)
    for variable, cell in enumerate(paths.variable_cells):
        variable_parts[variable] = parts_before[cell]
    most_runs = 0
    for group in entry_group:
        most_runs += paths.group_runs[group + 1] - paths.group_runs[group]
    size, variables = len(entry_leaf) + 1, len(variable_parts) - 1
    pair_tree, entry_choice, choice_group = np.empty((3, size), np.intp)
    pair_entries, pair_choices, pair_edges, choice_runs = np.zeros((4, size), np.intp)
    runs, edges = np.empty((most_runs, 2), np.intp), np.empty(2 * most_runs + 2 * size, np.intp)
    variable_pairs, edge_of = np.zeros(variables + 1, np.intp), np.empty(parts_before[-1] + 1, np.intp)
    choice_of, pairs, choices, entry = np.zeros(len(paths.group_variable), np.intp), 0, 0, 0
    for variable in range(variables):
        while entry < variable_entries[variable + 1]:
            pair_tree[pairs], first_run = trees[entry_leaf[entry]], choice_runs[choices]
            while entry < variable_entries[variable + 1] and trees[entry_leaf[entry]] == pair_tree[pairs]:
                group = entry_group[entry]
                if not choice_of[group]:  # no two trees share a group
                    choice_runs[choices + 1] = _to_parts(
                        paths, group, parts_before, runs, choice_runs[choices]
                    )
                    choice_of[group], choice_group[choices] = choices + 1, group
                    choices += 1
                entry_choice[entry] = choice_of[group] - 1
                entry += 1
            start = pair_edges[pairs]
            edges[start], edges[start + 1] = variable_parts[variable], variable_parts[variable + 1]
            pairs += 1
            pair_entries[pairs], pair_choices[pairs] = entry, choices
            pair_edges[pairs] = _to_edges(runs, first_run, choice_runs[choices], edges, start, edge_of)
        variable_pairs[variable + 1] = pairs
    return Problem(
        leaves,
        tree_leaves,
        cell_part,
        variable_parts,
        variable_pairs,
        pair_tree[:pairs],
        pair_entries,
        pair_choices,
        pair_edges[: pairs + 1],
        entry_leaf,
        entry_choice,
        choice_group[:choices],
        choice_runs,
        runs,
        edges,
    )


@register_jitable
def _entries(
    paths: Paths, inside: BoolArray, candidates: IndexArray
) -> tuple[IndexArray, IndexArray, IndexArray, IndexArray]:
    """The leaves in reach, and by variable those of their groups that leave out a cell inside."""
    before, sizes = np.zeros(len(inside) + 1, np.intp), np.empty(len(paths.variable_cells) - 1, np.intp)
    for cell in range(len(inside)):
        before[cell + 1] = before[cell] + inside[cell]
    for variable in range(len(sizes)):
        sizes[variable] = before[paths.variable_cells[variable + 1]] - before[paths.variable_cells[variable]]
    leaves, found = (
        np.empty(len(candidates), np.intp),
        np.empty((len(candidates) * paths.groups.shape[1], 2), np.intp),
    )
    count = entries = 0
    for leaf in candidates:
        earlier, held = entries, 1
        for place in range(paths.groups.shape[1]):
            group = paths.groups[leaf, place]
            if not (group and held):
                break
            held = 0
            for run in range(paths.group_runs[group], paths.group_runs[group + 1]):
                held += before[paths.runs[run, 1]] - before[paths.runs[run, 0]]
            found[entries, 0], found[entries, 1] = count, group
            entries += held < sizes[paths.group_variable[group]]
        leaves[count] = leaf
        count, entries = (count + 1, entries) if held else (count, earlier)
    starts = np.zeros(len(sizes) + 2, np.intp)
    for entry in range(entries):
        starts[paths.group_variable[found[entry, 1]] + 2] += 1
    for variable in range(len(sizes)):
        starts[variable + 2] += starts[variable + 1]
    entry_leaf, entry_group = np.empty(entries, np.intp), np.empty(entries, np.intp)
    for entry in range(entries):
        variable = paths.group_variable[found[entry, 1]]
        place = starts[variable + 1]
        entry_leaf[place], entry_group[place], starts[variable + 1] = (
            found[entry, 0],
            found[entry, 1],
            place + 1,
        )
    return leaves[:count], starts[:-1], entry_leaf, entry_group


@register_jitable
def _trees(paths: Paths, leaves: IndexArray) -> tuple[IndexArray, IndexArray]:
    """Each leaf's tree, among those that have any, and where each tree's leaves start."""
    trees, starts, count = np.empty(len(leaves), np.intp), np.empty(len(leaves) + 1, np.intp), 0
    for place, leaf in enumerate(leaves):
        if place == 0 or paths.tree[leaf] != paths.tree[leaves[place - 1]]:
            starts[count], count = place, count + 1
        trees[place] = count - 1
    starts[count] = len(leaves)
    return trees, starts[: count + 1]


@register_jitable
def _parts(paths: Paths, inside: BoolArray, groups: IndexArray) -> tuple[IndexArray, IndexArray]:
    """Each cell's part, and how many parts start before each cell."""
    cut = np.zeros(len(inside) + 1, np.bool_)
    for cell in paths.variable_cells:
        cut[cell] = True
    for group in groups:
        for run in range(paths.group_runs[group], paths.group_runs[group + 1]):
            cut[paths.runs[run, 0]] = cut[paths.runs[run, 1]] = True
    cell_part, before, fresh = np.empty(len(inside), np.intp), np.zeros(len(inside) + 1, np.intp), True
    for cell in range(len(inside)):
        fresh |= cut[cell]
        before[cell + 1] = before[cell] + (fresh and inside[cell])
        cell_part[cell], fresh = (before[cell + 1] - 1, False) if inside[cell] else (-1, fresh)
    return cell_part, before


@register_jitable(forceinline=True)
def _to_parts(paths: Paths, group: int, parts_before: IndexArray, runs: IndexArray, count: int) -> int:
    """Add a group's runs that hold a part to the first `count` of `runs`; how many there are then."""
    for run in range(paths.group_runs[group], paths.group_runs[group + 1]):
        runs[count, 0], runs[count, 1] = parts_before[paths.runs[run, 0]], parts_before[paths.runs[run, 1]]
        count += runs[count, 0] < runs[count, 1]
    return count


@register_jitable(forceinline=True)
def _to_edges(
    runs: IndexArray, first: int, last: int, edges: IndexArray, start: int, edge_of: IndexArray
) -> int:
    """Insert the ends of some runs between the two edges at `start`, and renumber them; where the edges end."""
    end = start + 2
    for run in range(first, last):
        for side in range(2):
            place = end - 1
            while edges[place] > runs[run, side]:
                place -= 1
            if edges[place] < runs[run, side]:
                for later in range(end, place + 1, -1):
                    edges[later] = edges[later - 1]
                edges[place + 1], end = runs[run, side], end + 1
    for edge in range(start, end):
        edge_of[edges[edge]] = edge
    for run in range(first, last):
        runs[run, 0], runs[run, 1] = edge_of[runs[run, 0]], edge_of[runs[run, 1]]
    return end
