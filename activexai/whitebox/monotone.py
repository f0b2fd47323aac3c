"""The prover for a target that the user says is monotone: a box's worst corner settles the whole box."""

import itertools

import numpy as np

from activexai.evidence import Evidence
from activexai.logic.formula import Floats
from activexai.oracles.probe import Probe
from activexai.vocab.box import Box
from activexai.vocab.distribution import Point
from activexai.whitebox.box_prover import BoxProver, Duels
from activexai.whitebox.exact import MAX_EXHAUSTED

_SPOT_CHECKS = 12
_STOPS = 256


class MonotoneProver(BoxProver):
    """A few bits may be left without a direction; their values are all tried."""

    def __init__(self, probe: Probe, rng: np.random.Generator) -> None:
        super().__init__(probe, [], rng)
        self._settled: list[tuple[Box, bool]] = []

    @staticmethod
    def suits(probe: Probe) -> bool:
        if (directions := probe.knowledge.directions) is None or probe.caller.vocabulary.constraints:
            return False
        others = (probe.distribution.free & (directions == 0)).sum()
        return bool(others <= MAX_EXHAUSTED * probe.distribution.binary)

    def proof(self) -> Evidence:
        """Some draws from the boxes that were settled put the user's word to the test."""
        latest = itertools.cycle(self._settled[::-1])
        for (box, outcome), row in zip(
            latest, self._distribution.draw(self._rng, _SPOT_CHECKS), strict=False
        ):
            if self._probe.holds(row := row.clip(box.low, box.high).astype(row.dtype)) == outcome:
                self._probe.doubt(row)
                raise ValueError(
                    "the target is not monotone as stated: two of the model's answers contradict it"
                )
        self._settled.clear()
        return super().proof()

    def _search(self, box: Box, goals: list[Duels], outcome: bool) -> Point | None:
        probe = self._probe
        start = self._distribution.centre.clip(box.low, box.high).astype(self._distribution.centre.dtype)
        corner = probe.knowledge.pushed(start, box.low, box.high, towards=outcome == probe.wanted)
        others = np.flatnonzero(
            (probe.knowledge.directions == 0) & (box.low < box.high) & self._distribution.free
        )
        for values in itertools.product((False, True), repeat=len(others)):
            corner[others] = values
            if probe.holds(corner) == outcome:
                return corner
        self._settled.append((box, outcome))
        return None

    def _stops(self, variable: int, upwards: bool) -> Floats:
        values = np.linspace(self._whole.low[variable], self._whole.high[variable], _STOPS + 1)
        return np.unique(values.astype(self._vocabulary.kind(variable)).astype(float))
