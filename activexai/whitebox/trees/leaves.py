"""An ensemble as a list of leaves, each reached by certain cells of certain variables."""

import bisect
import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from activexai.logic.formula import BoolArray, Floats, IndexArray
from activexai.vocab.cells import Cells
from activexai.vocab.distribution import Point
from activexai.whitebox.exact import Unreadable
from activexai.whitebox.features import NO_VARIABLE
from activexai.whitebox.trees.cutting import cut
from activexai.whitebox.trees.readers import ZERO_BAND, Ensemble, Tree

if TYPE_CHECKING:
    from activexai.whitebox.trees._problem import Paths

#: Stretches of cells, each from its first to just past its last.
Runs = tuple[tuple[int, int], ...]

_FRESH_INPUTS = 64
_MAX_SCORES = 50_000_000
# Sums of multiples of this are exact, so their ties are known rather than within rounding.
_QUANTUM = 2.0**-16


@dataclass(frozen=True)
class Leaves:
    """A group is a set of one variable's cells, and a leaf is reached when each of its groups holds a value.

    Group 0 holds everything, and pads the lists. Any other belongs to one tree.
    """

    cells: Cells
    labels: list[object]
    tree: IndexArray
    scores: Floats
    groups: IndexArray
    group_variable: IndexArray
    #: Where each group's runs of cells start, and those runs.
    group_runs: IndexArray
    runs: IndexArray
    base: Floats
    #: A lead smaller than this may come out either way in the model's own arithmetic.
    rounding: float
    #: Leaves whose scores add up without rounding. A tie among only those goes to the earlier class.
    exact: BoolArray

    @property
    def single(self) -> bool:
        return not self.tree.any()

    @cached_property
    def paths(self) -> "Paths":
        from activexai.whitebox.trees._problem import Paths

        return Paths(
            self.tree, self.groups, self.group_variable, self.group_runs, self.runs, self.cells.starts
        )

    @cached_property
    def counting(self) -> "Leaves":
        """With a stump for each variable, which scores 1 in an extra, last column when it is not as in the instance."""
        starts, home = self.cells.starts, self.cells.holding(self.cells.vocabulary.distribution.centre)
        count = len(home)
        variables = np.arange(count).repeat(2)
        groups, scores = (
            np.zeros((2 * count, self.groups.shape[1]), np.intp),
            np.zeros((2 * count, len(self.base) + 1)),
        )
        groups[:, 0], scores[1::2, -1] = len(self.group_variable) + np.arange(2 * count), 1
        return replace(
            self,
            tree=np.r_[self.tree, self.tree[-1] + 1 + variables],
            scores=np.vstack([np.c_[self.scores, np.zeros(len(self.scores))], scores]),
            groups=np.vstack([self.groups, groups]),
            group_variable=np.r_[self.group_variable, variables],
            group_runs=np.r_[self.group_runs, len(self.runs) + np.cumsum([1, 2] * count)],
            runs=np.vstack(
                [self.runs, np.c_[home, home + 1, starts[:-1], home, home + 1, starts[1:]].reshape(-1, 2)]
            ),
            exact=np.r_[self.exact, np.ones(2 * count, bool)],
        )

    def live_groups(self, inside: BoolArray) -> BoolArray:
        before = np.concatenate([[0], inside.cumsum()])
        live: BoolArray = np.logical_or.reduceat(
            before[self.runs[:, 0]] < before[self.runs[:, 1]], self.group_runs[:-1]
        )
        return live

    def reachable(self, inside: BoolArray) -> IndexArray:
        return np.flatnonzero(self.live_groups(inside)[self.groups].all(axis=1))

    def sums(self, cells: IndexArray) -> Floats:
        """The class scores for one cell of each variable, or for each row of those."""
        from activexai.whitebox.trees._problem import sums_at

        sums: Floats = self.base + sums_at(self.paths, self.scores, np.atleast_2d(cells).T.copy())
        return sums if cells.ndim > 1 else sums[0]


def flatten(ensemble: Ensemble) -> Leaves:
    """Read the leaves, and check their sums against the model's own scores in every cell."""
    features, trees = ensemble.features, ensemble.trees
    if sum(tree.scores.size for tree in trees) > _MAX_SCORES:
        raise Unreadable(f"the trees hold more than {_MAX_SCORES:,} scores")

    def features_of(points: Point) -> Floats:
        return ensemble.compared(features.transform(points))

    cells = cut(features.vocabulary, features.owners, _thresholds(trees, len(features.owners)), features_of)
    counts = np.diff(cells.starts)
    # Row r takes cell r of every variable that has so many, so a column lists its feature's value in each cell.
    ladder = cells.starts[:-1] + np.minimum(np.arange(counts.max())[:, None], counts - 1)
    dtype = features.vocabulary.distribution.centre.dtype
    values = features_of(cells.low[ladder].astype(dtype))
    sparse = hasattr(features.transform(cells.low[ladder[:1]].astype(dtype)), "toarray")
    if sparse and ensemble.sparse_is_missing and (cells.low < cells.high).any():
        # A number that turns missing at exactly zero no longer rises with its variable.
        raise Unreadable(
            "XGBoost on sparse numbers cannot be read; set the ColumnTransformer's sparse_threshold=0"
        )
    variables, runs, splits = (
        [0],
        list[Runs]([((0, int(counts[0])),)]),
        _Splits(cells, features.owners, values),
    )
    reached = [_paths(tree, splits, variables, runs) for tree in trees]
    paths = [path for found in reached for path in found.values()]
    lengths = np.fromiter(map(len, paths), np.intp)
    groups = np.zeros((len(paths), max(1, lengths.max())), np.intp)
    groups[np.arange(groups.shape[1]) < lengths[:, None]] = [group for path in paths for group in path]
    table = np.vstack([tree.scores[list(found)] for tree, found in zip(trees, reached, strict=True)])
    leaves = Leaves(
        cells,
        ensemble.labels,
        np.arange(len(trees)).repeat(list(map(len, reached))),
        table,
        groups,
        np.array(variables),
        np.cumsum([0, *map(len, runs)]),
        np.array([run for own in runs for run in own]),
        np.zeros(table.shape[1]),
        0.0,
        np.logical_and(~(table % _QUANTUM).any(axis=1), not ensemble.boosted),
    )
    return _calibrated(leaves, ensemble, ladder)


def _calibrated(leaves: Leaves, ensemble: Ensemble, ladder: IndexArray) -> Leaves:
    """Take the constant that boosting starts from out of the model's own scores, which must then all match."""
    cells, rng = leaves.cells, np.random.default_rng(0)
    drawn = rng.integers(cells.starts[:-1], cells.starts[1:], (_FRESH_INPUTS, ladder.shape[1]))
    chosen = np.vstack([rng.permuted(ladder, axis=0), drawn])
    ends = np.where(rng.random(chosen.shape) < 0.5, cells.low[chosen], cells.high[chosen])
    own = ensemble.own_scores(
        ensemble.features.transform(ends.astype(cells.vocabulary.distribution.centre.dtype))
    )
    offsets = own - leaves.sums(chosen)
    base = np.median(offsets, axis=0) if ensemble.boosted else leaves.base
    # The worst case of two running sums, once for the prediction and once for the estimate of the base.
    firsts = np.searchsorted(leaves.tree, range(len(ensemble.trees)))
    largest = np.maximum.reduceat(np.abs(leaves.scores), firsts)
    summing = ((largest > 0).sum(axis=0) + 4) * ensemble.epsilon * (1 + largest.sum(axis=0) + np.abs(base))
    rounding = 1e-10 * (1 + largest.sum()) + 2 * summing.max()  # the first term is for the search's own sums
    if np.abs(offsets - base).max() > rounding:
        raise Unreadable("the trees, as read, do not reproduce the model's own scores")
    return replace(leaves, base=base, rounding=rounding, exact=leaves.exact & (4 * rounding < _QUANTUM))


def _thresholds(trees: list[Tree], width: int) -> list[Floats]:
    features = np.concatenate([tree.feature[tree.left >= 0] for tree in trees])
    thresholds = np.concatenate([tree.threshold[tree.left >= 0] for tree in trees])
    zero = [np.nextafter(-ZERO_BAND, -1), ZERO_BAND] if any(tree.zero_missing for tree in trees) else []
    order = np.argsort(features, kind="stable")
    return [
        np.union1d(part, zero)
        for part in np.split(thresholds[order], np.searchsorted(features[order], range(1, width)))
    ]


class _Splits:
    """The cells that a split sends each way. `values` has each feature's value in each cell of its variable."""

    def __init__(self, cells: Cells, owners: IndexArray, values: Floats) -> None:
        self._starts, self._owners, self._values = cells.starts.tolist(), owners.tolist(), values
        # For a feature that rises through all its cells, the place of the threshold says it all.
        rising = (np.diff(values, axis=0, prepend=-np.inf) >= 0).all(axis=0) & (owners != NO_VARIABLE)
        self._rising = {feature: values[:, feature].tolist() for feature in np.flatnonzero(rising).tolist()}

    def of(self, tree: Tree, node: int) -> tuple[int, Runs, Runs]:
        """Its variable, and the runs that go left and right."""
        feature = int(tree.feature[node])
        variable = self._owners[feature]
        first, last = (0, 1) if variable == NO_VARIABLE else self._starts[variable : variable + 2]
        if feature in self._rising and node not in tree.categories and node not in tree.zero_missing:
            middle = first + bisect.bisect(self._rising[feature], tree.threshold[node], hi=last - first)
            return variable, ((first, middle),) * (first < middle), ((middle, last),) * (middle < last)
        left = tree.goes_left(node, self._values[: last - first, feature])
        runs = tuple(
            itertools.pairwise([first, *(first + 1 + np.flatnonzero(left[1:] != left[:-1])).tolist(), last])
        )
        return (variable, runs[::2], runs[1::2]) if left[0] else (variable, runs[1::2], runs[::2])


def _paths(tree: Tree, splits: _Splits, variables: list[int], runs: list[Runs]) -> dict[int, list[int]]:
    """Each leaf that can be reached, with its groups. New groups are added to `variables` and `runs`."""
    found, pending = {}, [(0, dict[int, int]())]
    lefts, rights, known = tree.left.tolist(), tree.right.tolist(), dict[Runs, int]()
    while pending:
        node, path = pending.pop()
        if lefts[node] < 0:
            found[node] = list(path.values())
            continue
        variable, left, right = splits.of(tree, node)
        if not (left and right):
            pending.append((lefts[node] if left else rights[node], path))
            continue
        for child, taken in ((lefts[node], left), (rights[node], right)):
            if variable in path:
                earlier = runs[path[variable]]
                taken = tuple((max(a, c), min(b, d)) for a, b in earlier for c, d in taken if a < d and c < b)
            if taken:
                if (group := known.setdefault(taken, len(runs))) == len(runs):
                    variables.append(variable)
                    runs.append(taken)
                pending.append((child, path | {variable: group}))
    return found
