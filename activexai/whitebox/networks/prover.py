"""Branch and bound over a network's inputs."""

import copy
import itertools
import math
from collections import Counter
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from activexai.evidence import Evidence
from activexai.logic.formula import Floats, IndexArray
from activexai.oracles.probe import Probe
from activexai.reasons.checker import Unknown
from activexai.vocab.box import MISSING, Box, tidy
from activexai.vocab.distribution import Point
from activexai.whitebox.box_prover import BOXES_TO_WIDEN, BoxProver, Duels
from activexai.whitebox.exact import TOO_LONG, WITHIN_ROUNDING
from activexai.whitebox.networks.bounds import Bounds
from activexai.whitebox.networks.milp import TOLERANCE, Program
from activexai.whitebox.networks.network import FRESH_INPUTS, Network

# One pass of bounds costs about as much as computing the scores of this many points, or atoms in a small graph.
_POINTS_PER_BOUND, _ATOMS_PER_BOUND = 32, 50_000
_MAX_LISTED, _MAX_COMBINATIONS, _LARGEST_BATCH = 2**16, 10_000, 256
# Boxes looked at in one search. With white_box=True, only a search that might never end is limited.
_BOXES_OF_BITS, _BOXES_OF_NUMBERS = 400, 2_000
# Splitting works in few dimensions. In many, a ReLU network goes straight to the integer program.
_FEW_NUMBERS, _BOXES_OF_FEW = 8, 300
# Without white_box=True, the most undecided ReLUs that go to the integer program.
_MAX_SWITCHES = 24
# Without white_box=True, the most points that one question may list.
_LISTED_IN_ALL = 300_000
_CLIMBS = 3
_STOPS = 64


class NetworkProver(BoxProver):
    def __init__(self, probe: Probe, network: Network, rng: np.random.Generator) -> None:
        super().__init__(probe, network.labels, rng)
        self._network, self._inputs = network, network.inputs
        self._used = network.used
        self._whole = self._whole.pinned(self._distribution.centre, ~self._used)
        self._bounds = Bounds(network.graph, network.inputs, 0 if network.exact else network.epsilon)
        self._at_point = copy.copy(self._bounds)  # so that a climb leaves the box's bounds as they are
        self._outputs = network.graph.outputs.toarray()
        self._piecewise_linear = all(layer.kind == "relu" for layer in network.graph.layers)
        # For each size of box, as a power of two, how often bounds were tried and how often they settled the box.
        self._tried, self._settled = Counter[int](), Counter[int]()
        self._order: IndexArray | None = None
        self._listed = 0.0

    @cached_property
    def _program(self) -> Program:
        return Program(self._network.graph, list(self._inputs.groups.values()))

    @cached_property
    def _kinds(self) -> NDArray[np.str_]:
        return np.array([self._vocabulary.kind(variable).str for variable in range(len(self._vocabulary))])

    def renew(self) -> None:
        super().renew()
        self._listed = 0

    def order(self) -> IndexArray:
        """By how much freeing each variable alone could cost the instance's lead, on a linear estimate."""
        if self._order is None:
            centre, (low, high) = (
                self._inputs.atoms(self._distribution.centre[None]),
                self._inputs.limits(self._whole),
            )
            leads = self._leads(
                max(self._goals(False), key=lambda goal: self._smallest_lead(goal, centre), default=[])
            )
            slopes = self._gradient(centre[0], leads)
            gains = np.maximum(slopes * (low - centre[0]), slopes * (high - centre[0])) + 0.2 * np.abs(
                slopes
            ) * (high - low)
            used = np.flatnonzero(self._used & self._distribution.free)
            self._order = used[
                np.argsort(np.maximum.reduceat(gains, self._inputs.starts[:-1])[used], kind="stable")
            ]
        return self._order

    def proof(self) -> Evidence:
        proof = super().proof()
        if not self._network.sampled_preprocessing:
            return proof
        scope = f"{proof.scope}, given that the preprocessing treats the tiles independently"
        return Evidence("proved", scope, 0.0, agreement=1 + FRESH_INPUTS)

    def changing_at_most(self, count: int, *, insist: bool) -> Point | None:
        order = self.order()
        if not self._distribution.binary or math.comb(len(order), count) > _MAX_COMBINATIONS:
            return super().changing_at_most(count, insist=insist)
        changes = itertools.combinations(order[::-1].tolist(), count)
        row = self._first_of(np.array(list(map(self._distribution.flipped, changes))), False)
        return self._to_confirm(row, False)

    def _stops(self, variable: int, upwards: bool) -> Floats:
        stops = np.linspace(self._whole.low[variable], self._whole.high[variable], _STOPS + 1)
        kind = self._vocabulary.kind(variable)
        return np.unique((stops if kind.kind == "f" else stops.round()).astype(kind)).astype(float)

    def _search(self, box: Box, goals: list[Duels], outcome: bool) -> Point | None:
        if not all(goals):  # every label has the outcome
            return self._inputs.best_point(box, np.zeros(len(self._inputs.variable)))
        pending, looked_at, doubt = [(box, goals)] if goals else [], 0, None
        numbers = not self._distribution.binary
        limit = _BOXES_OF_NUMBERS if numbers else np.inf if self.required else _BOXES_OF_BITS
        limit = BOXES_TO_WIDEN if self._widening else limit
        many = ((box.low < box.high) & ~self._inputs.integer).sum() > _FEW_NUMBERS
        before_milp = 0 if many else _BOXES_OF_FEW
        while pending:
            self._probe.budget.check_time()
            looked_at += 1
            if looked_at > limit or (self._listed > _LISTED_IN_ALL and not self.required):
                raise Unknown(TOO_LONG)
            if numbers and self._piecewise_linear and not self._widening and looked_at > before_milp:
                return self._solved(box, goals)
            try:
                if isinstance(
                    found := self._step(*pending.pop(), outcome, climbs=_CLIMBS * (looked_at == 1)), list
                ):
                    pending += found
                else:
                    return found
            except Unknown as unknown:  # a clear counterexample may still be elsewhere
                doubt = unknown
        if doubt:
            raise doubt
        return None

    def _step(
        self, box: Box, goals: list[Duels], outcome: bool, *, climbs: int
    ) -> Point | list[tuple[Box, list[Duels]]]:
        """A point that reaches a goal, or the parts of the box that still might."""
        low, high = self._inputs.limits(box)
        free = np.unique(self._inputs.variable[low < high])
        if self._listing_is_cheaper(size := self._inputs.count(box, free)):
            self._listed += size
            found = self._first_of(self._inputs.every_point(box, free), outcome)
            return [] if found is None else found
        self._tried[_scale(size)] += 1
        self._bounds.propagate(low, high)
        alive = self._hopeful(goals)
        if not alive:
            self._settled[_scale(size)] += 1
            return []
        bound, goal, slopes, slack = alive[0]
        point = self._inputs.best_point(box, slopes)
        if (found := self._climbed(box, point, goal, climbs)) is not None:
            return found
        if bound <= self._network.rounding and not self._distribution.binary and len(alive) == 1:
            raise Unknown(WITHIN_ROUNDING)
        worth = np.abs(slopes) * (high - low) + self._bounds.blame(slack)
        variable = int(free[np.add.reduceat(worth, self._inputs.starts[:-1])[free].argmax()])
        return [(part, [goal for _, goal, _, _ in alive]) for part in self._halves(box, variable, point)]

    def _hopeful(self, goals: list[Duels]) -> list[tuple[float, Duels, Floats, Floats]]:
        """The goals that the bounds leave open, best first, with their weakest duel's bound, slopes and slack."""
        bounds, slopes, slack = self._bounds.upper(self._leads([duel for goal in goals for duel in goal]))
        starts = np.cumsum([0, *map(len, goals)]).tolist()
        weakest = [start + int(bounds[start:end].argmin()) for start, end in itertools.pairwise(starts)]
        found = [
            (bounds[row], goal, np.nan_to_num(slopes[row]), slack[row])
            for row, goal in zip(weakest, goals, strict=True)
            if bounds[row] >= -self._network.rounding
        ]
        return sorted(found, key=lambda one: -one[0])

    def _listing_is_cheaper(self, size: float) -> bool:
        """Whether trying every point beats bounds, going by how often those have settled a box of this size."""
        tried, settled = self._tried[_scale(size)], self._settled[_scale(size)]
        helps = (settled + 1) / (tried + 1) if tried < 6 or settled else 0
        return size <= _MAX_LISTED and size * helps < max(
            _POINTS_PER_BOUND, _ATOMS_PER_BOUND / self._network.graph.width
        )

    def _first_of(self, points: Point, outcome: bool) -> Point | None:
        """The first of the points that clearly has the outcome."""
        network, close, done = self._network, False, 0
        while done < len(points):
            self._probe.budget.check_time()
            batch = points[done : (done := done + min(done + 32, _LARGEST_BATCH))]
            atoms = network.graph.atoms(self._inputs.atoms(batch))
            scores = self._outputs @ atoms
            ahead, behind = (
                scores[side].max(axis=0, initial=-np.inf) for side in (self._accepted, ~self._accepted)
            )
            clear = (np.abs(ahead - behind) > network.rounding) | network.exact
            reached = self._accepted[scores.argmax(axis=0)] == outcome
            for place in np.flatnonzero(clear & self._bounds.on_an_edge(atoms)):
                winner = int(scores[:, place].argmax())
                rivals = np.flatnonzero(self._accepted != self._accepted[winner])
                clear[place] = self._steady(
                    atoms[1 : 1 + network.graph.inputs, place], self._outputs[winner] - self._outputs[rivals]
                )
            if (reached & clear).any():
                return batch[(reached & clear).argmax()].copy()
            close |= not clear.all()
        if close:
            raise Unknown(WITHIN_ROUNDING)
        return None

    def _climbed(self, box: Box, point: Point, goal: Duels, climbs: int) -> Point | None:
        """The point, or a corner reached by following the gradient from it, if that clearly reaches the goal."""
        leads = self._leads(goal)
        for left in range(climbs, -1, -1):
            atoms = self._inputs.atoms(point[None])
            values = leads @ self._network.graph.atoms(atoms)[:, 0]
            if values.min() > self._network.rounding and self._steady(atoms[0], leads):
                return point
            if left:
                last, point = (
                    point,
                    self._inputs.best_point(box, self._gradient(atoms[0], leads[[values.argmin()]])),
                )
                if (point == last).all():
                    break
        return None

    def _gradient(self, atoms: Floats, leads: Floats) -> Floats:
        self._at_point.propagate(atoms, atoms)
        return np.asarray(np.nan_to_num(self._at_point.upper(leads)[1].sum(axis=0)))

    def _steady(self, atoms: Floats, leads: Floats) -> bool:
        """Whether the leads stay clear even if rounding tips the steps that sit on their edge."""
        if self._network.exact or all(layer.kind != "step" for layer in self._network.graph.layers):
            return True
        self._at_point.propagate(atoms, atoms)
        return bool(self._at_point.upper(-leads)[0].max(initial=-np.inf) < -self._network.rounding)

    def _halves(self, box: Box, variable: int, favoured: Point) -> list[Box]:
        """The box in two parts; the one with the favoured point comes last, to be searched first."""
        value, low, high = favoured[variable], box.low[variable], box.high[variable]
        if variable in box.categories:
            only = np.arange(len(box.categories[variable])) == value
            return [box.allowing(variable, box.categories[variable] & ~only), box.allowing(variable, only)]
        if box.missing[variable]:
            absent = box.pinned(np.full(len(favoured), MISSING), np.arange(len(favoured)) == variable)
            return [absent, box.or_missing(variable, allowed=False)]
        kind = self._vocabulary.kind(variable)
        middle = float(
            np.floor((low + high) / 2)
            if kind.kind != "f"
            else min(kind.type((low + high) / 2), np.nextafter(kind.type(high), kind.type(low)))
        )
        after = middle + 1 if kind.kind != "f" else float(np.nextafter(kind.type(middle), kind.type(high)))
        halves = [box.between(variable, low, middle), box.between(variable, after, high)]
        return halves if value > middle else halves[::-1]

    def _solved(self, box: Box, goals: list[Duels]) -> Point | None:
        inputs, limits, close = self._inputs, self._inputs.limits(box), False
        whole_numbers = (inputs.integer & ~box.missing)[inputs.variable]
        self._bounds.propagate(*limits)
        ranges, rounding = self._bounds.ranges, self._network.rounding
        switches = sum(((least < 0) & (most > 0)).sum() for least, most in ranges)
        hopeful = self._hopeful(goals)
        for _, goal, slopes, _ in hopeful:
            if (found := self._climbed(box, inputs.best_point(box, slopes), goal, _CLIMBS)) is not None:
                return found
        if hopeful and switches > _MAX_SWITCHES and not self.required:
            raise Unknown(TOO_LONG)
        for _, goal, _, _ in hopeful:
            leads = self._leads(goal)
            margin = rounding + TOLERANCE * max(1, np.abs(self._bounds.extent(leads)).max())
            atoms = self._program.best_lead(
                ranges, limits, whole_numbers, leads, margin, self._probe.budget.check_time, rounding
            )
            if atoms is None:
                continue
            exact = self._as_point(box, atoms)
            for point in (self._tidied(box, exact), exact):
                if self._climbed(box, point, goal, 0) is not None:
                    return point
            close = True
        if close and len(mixed := np.flatnonzero(box.missing & (box.low <= box.high))):
            # The program took "missing" for any number in between, so try with and without.
            points = (self._solved(half, goals) for half in self._halves(box, int(mixed[0]), box.low))
            return next((point for point in points if point is not None), None)
        if close:
            raise Unknown(WITHIN_ROUNDING)
        return None

    def _as_point(self, box: Box, atoms: Floats) -> Point:
        values = atoms[self._inputs.starts[:-1]]
        values = np.where(self._inputs.integer, values.round(), values)
        for kind in set(self._kinds.tolist()):
            values[self._kinds == kind] = values[self._kinds == kind].astype(kind)
        point = np.where(box.low <= box.high, np.clip(values, box.low, box.high), MISSING)
        for variable, group in self._inputs.groups.items():
            point[variable] = atoms[group].argmax()
        return point

    def _tidied(self, box: Box, point: Point) -> Point:
        inside = np.flatnonzero((box.low < point) & (point < box.high))
        tidied = point.copy()
        tidied[inside] = [tidy(point[v], box.high[v], self._vocabulary.kind(v)) for v in inside.tolist()]
        return tidied

    def _leads(self, goal: Duels) -> Floats:
        winners, losers = np.array(goal, np.intp).reshape(-1, 2).T
        leads: Floats = self._outputs[winners] - self._outputs[losers]
        return leads

    def _smallest_lead(self, goal: Duels, atoms: Floats) -> float:
        return float((self._leads(goal) @ self._network.graph.atoms(atoms)).min(initial=np.inf))


def _scale(size: float) -> int:
    return round(math.log2(min(size, 2 * _MAX_LISTED)))
