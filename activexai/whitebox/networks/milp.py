"""A ReLU network as a mixed-integer program, for ranges of numbers too many to split one by one.

HiGHS solves only the linear relaxations. With a few dozen switches, branching on them here from a warm start is
far quicker than its own search with cuts, and can be stopped at any node.
"""

from collections.abc import Callable

import numpy as np
from highspy import Highs, HighsModelStatus, MatrixFormat, ObjSense
from scipy import sparse

from activexai.logic.formula import BoolArray, Floats, IndexArray
from activexai.reasons.checker import Unknown
from activexai.whitebox.exact import TOO_LONG, WITHIN_ROUNDING
from activexai.whitebox.networks.graph import Graph

#: The solver's tolerances are 1e-7, so only leads this far from zero, relative to their size, are trusted.
TOLERANCE = 1e-5
_MAX_NODES, _MAX_STEPS = 50_000, 1_000
_WHOLE, _SMALL, _ROW_ROUNDING = 1e-7, 1e-8, 1e-13


class Program:
    """The unknowns are the atoms, a switch for each ReLU that says it is on, and the smallest lead.

    A ReLU y of x, which lies from l to u, has three rows: y ≥ x, y ≤ x − l (1 − switch) and y ≤ u switch.
    Each of a category's `groups` of input atoms has a row that sums to 1.
    """

    def __init__(self, graph: Graph, groups: list[slice]) -> None:
        self._first, self._width = first, width = 1 + graph.inputs, graph.width
        self._units = units = width - first
        own = np.arange(units)
        entries = [(own + block * units, own + first, np.ones(units)) for block in range(3)]
        for layer in graph.layers:
            weights = layer.weights.tocoo()
            rows = weights.row + layer.start - first
            entries += [(rows + block * units, weights.col, -weights.data) for block in range(2)]
        for row, group in enumerate(groups, 3 * units):
            atoms = 1 + np.arange(group.start, group.stop)
            entries.append((np.full(len(atoms), row), atoms, np.ones(len(atoms))))
        self._entries, self._groups = list(map(np.concatenate, zip(*entries, strict=True))), len(groups)

    def best_lead(
        self,
        ranges: list[tuple[Floats, Floats]],
        limits: tuple[Floats, Floats],
        whole_numbers: BoolArray,
        leads: Floats,
        margin: float,
        checkpoint: Callable[[], None],
        rounding: float = np.inf,
    ) -> Floats | None:
        """Input atoms at which the smallest lead is at least `-margin`, and well above it if it can be; or `None`.

        It is also `None` where the lead gets that far, but is shown to stay under `-rounding`.
        """
        units, width, own = self._units, self._width, np.arange(self._units)
        least, most = (np.concatenate([[], *(pair[side] for pair in ranges)]) for side in range(2))
        below, above = np.minimum(least, 0), np.maximum(most, 0)
        lead_rows, lead_atoms = np.nonzero(leads)
        first_lead = 3 * units + self._groups
        entries = [
            self._entries,
            (own + units, own + width, -below),
            (own + 2 * units, own + width, -above),
            (first_lead + lead_rows, lead_atoms, leads[lead_rows, lead_atoms]),
            (first_lead + np.arange(len(leads)), np.full(len(leads), width + units), -np.ones(len(leads))),
        ]
        unbounded, ones, zeros = np.full(units, np.inf), np.ones(self._groups), np.zeros(len(leads))
        lower = np.concatenate([[1], limits[0], np.zeros(units), least > 0, [-margin]])
        upper = np.concatenate([[1], limits[1], above, most > 0, [100 * margin]])
        integer = np.concatenate([[False], whole_numbers, own < 0, own >= 0, [False]])
        integer &= upper - lower <= _MAX_STEPS  # a longer range is relaxed, which loses no solution
        span = np.where(integer, upper > lower, upper - lower)
        top = np.where(integer, upper - lower, upper > lower)
        solver = _scaled(
            *map(np.concatenate, zip(*entries, strict=True)),
            floor=np.concatenate([np.zeros(units), -unbounded, -unbounded, ones, zeros]),
            ceiling=np.concatenate([unbounded, -below, np.zeros(units), ones, zeros + np.inf]),
            lower=lower,
            span=span,
            top=top,
        )
        needed = (margin - rounding) / span[-1]
        solution = _branched(solver, np.flatnonzero(integer & (top > 0)), top, needed, checkpoint)
        return None if solution is None else np.clip((lower + span * solution)[1 : self._first], *limits)


def _scaled(
    rows: IndexArray,
    columns: IndexArray,
    values: Floats,
    *,
    floor: Floats,
    ceiling: Floats,
    lower: Floats,
    span: Floats,
    top: Floats,
) -> Highs:
    """The solver drops tiny coefficients and has absolute tolerances, so every unknown and row is scaled to about 1."""
    fixed = values * lower[columns]
    shift, slack = (np.bincount(rows, terms, len(floor)) for terms in (fixed, _ROW_ROUNDING * np.abs(fixed)))
    floor, ceiling, values = floor - shift - slack, ceiling - shift + slack, values * span[columns]
    sizes = np.zeros(len(floor))
    np.maximum.at(sizes, rows, np.abs(values))
    # A term that the solver would drop or overlook goes into its row's limits instead, which loses no solution.
    small = np.abs(values) <= _SMALL * sizes[rows]
    reach = values * top[columns] * small
    floor, ceiling = (
        limit - np.bincount(rows, side(reach, 0), len(limit))
        for limit, side in ((floor, np.maximum), (ceiling, np.minimum))
    )
    order = np.flatnonzero(~small)
    order = order[np.argsort(rows[order], kind="stable")]
    rows, columns, values = rows[order], columns[order], values[order]
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    moving = rows[starts]
    if (np.delete(floor, moving) > TOLERANCE).any() or (np.delete(ceiling, moving) < -TOLERANCE).any():
        raise Unknown(WITHIN_ROUNDING)  # only rounding in the bounds can break a row that has no unknown
    solver = Highs()
    solver.silent()
    solver.setOptionValue("presolve", "off")
    solver.passModel(
        len(top),
        len(moving),
        len(values),
        int(MatrixFormat.kRowwise),
        int(ObjSense.kMaximize),
        0.0,
        np.eye(1, len(top), len(top) - 1)[0],
        np.zeros(len(top)),
        top,
        floor[moving] / sizes[moving],
        ceiling[moving] / sizes[moving],
        starts.astype(np.int32),
        columns.astype(np.int32),
        values / sizes[rows],
        np.zeros(len(top), np.int32),
    )
    return solver


def _branched(
    solver: Highs, whole: IndexArray, top: Floats, needed: float, checkpoint: Callable[[], None]
) -> Floats | None:
    """A solution in which the `whole` unknowns are whole, and the last is at half of its range if it can be."""
    columns, best = np.append(whole, len(top) - 1).astype(np.int32), None
    pending = [(np.zeros(len(columns)), top[columns])]
    for _ in range(_MAX_NODES):
        if not pending:
            return best
        checkpoint()
        low, high = pending.pop()
        low[-1] = 0 if best is None else best[-1] + 0.01
        solver.changeColsBounds(len(columns), columns, low, high)
        solver.run()
        if (status := solver.getModelStatus()) == HighsModelStatus.kInfeasible:
            continue
        if status != HighsModelStatus.kOptimal:
            raise Unknown(WITHIN_ROUNDING)
        solution = np.array(solver.getSolution().col_value)
        if solution[-1] < needed and _dual_bound(solver) < needed:
            continue
        values = solution[whole].clip(low[:-1], high[:-1])
        if (distances := np.abs(values - values.round())).max(initial=0) <= _WHOLE:
            if (best := solution)[-1] >= 0.5:
                return best
            continue
        place = int(distances.argmax())
        down, up = (low, high.copy()), (low.copy(), high)
        down[1][place], up[0][place] = np.floor(values[place]), np.ceil(values[place])
        pending += [down, up] if values[place] % 1 > 0.5 else [up, down]
    if best is None:
        raise Unknown(TOO_LONG)
    return best


def _dual_bound(solver: Highs) -> float:
    """A bound on the objective that owes nothing to the solver's tolerances: any prices on the rows give one."""
    program, prices = solver.getLp(), np.array(solver.getSolution().row_dual)
    stored, limits = program.a_matrix_, np.where(prices > 0, program.row_upper_, program.row_lower_)
    prices, limits = (np.where(np.isfinite(limits), part, 0) for part in (prices, limits))
    parts, shape = (stored.value_, stored.index_, stored.start_), (program.num_row_, program.num_col_)
    matrix = (sparse.csc_array if stored.format_ == MatrixFormat.kColwise else sparse.csr_array)(parts, shape)
    gains = program.col_cost_ - prices @ matrix
    bound = prices @ limits + np.maximum(gains * program.col_lower_, gains * program.col_upper_).sum()
    return float(
        bound
        + _ROW_ROUNDING * (np.abs(prices) @ (np.abs(limits) + abs(matrix) @ np.array(program.col_upper_)))
    )
