"""An ensemble as a list of leaves, each reached by certain cells of certain variables."""

from dataclasses import dataclass, replace

import numpy as np

from activexai.logic.formula import BoolArray, IndexArray
from activexai.vocab.cells import Cells
from activexai.vocab.distribution import Point
from activexai.whitebox.exact import Unreadable
from activexai.whitebox.features import NO_VARIABLE
from activexai.whitebox.trees.cutting import cut
from activexai.whitebox.trees.readers import ZERO_BAND, Ensemble, Floats, Tree

_FRESH_INPUTS = 64
_MAX_SCORES = 50_000_000
# Sums of multiples of this are exact, so their ties are known rather than within rounding.
_QUANTUM = 2.0**-16


@dataclass(frozen=True)
class Leaves:
    """A group is a set of one variable's cells, and a leaf is reached when each of its groups holds a value.

    Group 0 holds everything, and pads the lists.
    """

    cells: Cells
    labels: list[object]
    tree: IndexArray
    scores: Floats
    groups: IndexArray
    group_variable: IndexArray
    #: Each group's mask over its variable's cells, end to end; where each starts; and each entry's cell.
    masks: BoolArray
    mask_starts: IndexArray
    mask_cells: IndexArray
    base: Floats
    #: A lead smaller than this may come out either way in the model's own arithmetic.
    rounding: float
    #: Leaves whose scores add up without rounding. A tie among only those goes to the earlier class.
    exact: BoolArray

    @property
    def single(self) -> bool:
        return not self.tree.any()

    def live_groups(self, inside: BoolArray) -> BoolArray:
        live: BoolArray = np.logical_or.reduceat(self.masks & inside[self.mask_cells], self.mask_starts[:-1])
        return live

    def reachable(self, inside: BoolArray) -> IndexArray:
        return np.flatnonzero(self.live_groups(inside)[self.groups].all(axis=1))

    def counting(self, home: IndexArray) -> "Leaves":
        """With a stump for each variable, which scores 1 in an extra, last column when it leaves its home cell."""
        cells, count = self.cells, len(home)
        at_home = np.isin(np.arange(len(cells.low)), home)
        variables = np.arange(count).repeat(2)
        entries = [np.arange(len(at_home))[cells.of(variable)] for variable in variables.tolist()]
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
            masks=np.concatenate(
                [self.masks, *(at_home[entry] ^ bool(away % 2) for away, entry in enumerate(entries))]
            ),
            mask_starts=np.r_[self.mask_starts, self.mask_starts[-1] + np.cumsum(list(map(len, entries)))],
            mask_cells=np.concatenate([self.mask_cells, *entries]),
            exact=np.r_[self.exact, np.ones(2 * count, bool)],
        )

    def sums(self, cells: IndexArray) -> Floats:
        """The class scores for one cell of each variable."""
        inside = np.zeros(len(self.cells.low), bool)
        inside[cells] = True
        sums: Floats = self.base + self.scores[self.reachable(inside)].sum(axis=0)
        return sums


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
    group_ids = {(0, np.ones(counts[0], bool).tobytes()): 0}
    owner_tree, scores, paths = [], [], []
    for number, tree in enumerate(trees):
        for node, path in _paths(tree, features.owners, values, counts):
            owner_tree.append(number)
            scores.append(tree.scores[node])
            paths.append(
                [group_ids.setdefault((v, mask.tobytes()), len(group_ids)) for v, mask in path.items()]
            )
    groups = np.zeros((len(paths), max(1, *map(len, paths))), np.intp)
    for row, path_groups in zip(groups, paths, strict=True):
        row[: len(path_groups)] = path_groups
    variables = np.array([variable for variable, _ in group_ids])
    table, tree_of = np.array(scores), np.array(owner_tree)
    leaves = Leaves(
        cells,
        ensemble.labels,
        tree_of,
        table,
        groups,
        variables,
        np.frombuffer(b"".join(mask for _, mask in group_ids), bool).copy(),
        np.r_[0, np.cumsum(counts[variables])],
        np.concatenate([np.arange(cells.starts[v], cells.starts[v + 1]) for v in variables.tolist()]),
        np.zeros(table.shape[1]),
        0.0,
        ~(table % _QUANTUM).any(axis=1) & (not ensemble.boosted),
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
    offsets = own - np.array([leaves.sums(row) for row in chosen])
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


def _paths(
    tree: Tree, owners: IndexArray, values: Floats, counts: IndexArray
) -> list[tuple[int, dict[int, BoolArray]]]:
    """Each leaf that can be reached, with the cells that its path leaves to each variable on it."""
    found, pending = [], [(0, dict[int, BoolArray]())]
    while pending:
        node, path = pending.pop()
        if tree.left[node] < 0:
            found.append((node, path))
            continue
        feature = tree.feature[node]
        variable = int(owners[feature])
        left = tree.goes_left(node, values[: 1 if variable == NO_VARIABLE else counts[variable], feature])
        for child, taken in ((tree.left[node], left), (tree.right[node], ~left)):
            if taken.all():
                pending.append((child, path))
            elif (mask := taken & path.get(variable, True)).any():
                pending.append((child, path | {variable: mask}))
    return found
