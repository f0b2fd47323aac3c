"""The sampling checker for tables, which asks in few batches and can widen a why's values to intervals."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from activexai.evidence import NOTHING_CHANGED, Evidence
from activexai.learn.search import find
from activexai.learn.trial import BRISK, Side
from activexai.logic.formula import BoolArray
from activexai.logic.words import counted
from activexai.oracles.budget import STOPS, Stopped
from activexai.reasons.sampling import Sampling
from activexai.reasons.trimming import Trimmer
from activexai.vocab.box import Box
from activexai.vocab.distribution import Distribution, Point
from activexai.vocab.donors import Donors

# An estimator takes about as long over one row as over a hundred.
_BATCH, _FIRST_BATCH, _HARD_BATCH = 24, 8, 4
#: The share of the allowed error that known failures may take up, out of all draws so far.
_TOLERATED = 0.25
_FEWEST_DONORS = 10
_WIDENING_ROUNDS, _WIDENING_DRAWS = 12, 48


class RowSampling(Sampling):
    """A set is first tried on the donors that have failed before, which refutes most sets in a few calls."""

    _least_batch = _BATCH

    def screen(self, kept: BoolArray) -> Point | None:
        probe, centre, side = self._probe, self._distribution.centre, self._side(kept)
        tolerated = _TOLERATED * self._tester.limit * sum(side.draws for side in self._sides.values())
        hard = np.where(kept, centre, np.reshape(self._failures[::-1], (-1, len(centre))))
        failed = hard[:0]
        for batch in np.split(hard, [_HARD_BATCH]):
            if len(failed := np.vstack([failed, batch[~probe(batch)]])) > tolerated * kept.any():
                return np.asarray(failed[0])
        for draws in (_FIRST_BATCH, _BATCH):
            if side.draws < draws and not side.hopeless(BRISK):
                side.sample(draws - side.draws)
        if side.hopeless(BRISK):
            return self._failed(side)
        if not self._failures:
            if (found := find(~probe, self._rng, self._tester.error)) is None:
                raise Stopped(NOTHING_CHANGED)
            self._failures.append(found)
            return self.screen(kept)
        return None

    def check(self, kept: BoolArray) -> Point | None:
        return self._if_possible(kept) if (row := super().check(kept)) is None else row

    def judge(self, kept: BoolArray) -> tuple[Point | None, Evidence]:
        row, evidence = super().judge(kept)
        return self._if_possible(kept) if row is None else row, evidence

    def _if_possible(self, kept: BoolArray) -> Point | None:
        """Under an equation among the columns, hardly any donor goes with a why, and passing says nothing."""
        donors = self._distribution
        assert isinstance(donors, Donors)
        if donors.possible is not None:
            fitting = len(donors.keeping(kept).fitting)
            if fitting < min(_FEWEST_DONORS, len(donors.rows) / 4):
                raise Stopped(
                    f"the constraints leave {counted(fitting, 'row')} to test it on; ask for a realistic why"
                )
        return None

    def _new_side(self, distribution: Distribution) -> Side:
        assert isinstance(distribution, Donors)
        side = super()._new_side(distribution)

        def draw(count: int) -> Point:
            if len(rows := distribution.independent(self._rng, count)) < count:
                raise Stopped("the constraints leave too few rows to test its intervals on")
            return rows

        return side if distribution.box is None else replace(side, draw=draw)

    def widened(self, kept: BoolArray) -> Box | None:
        """Trim each number's range where draws fail, until a test of draws from all of the ranges passes."""
        trimmer, donors = Trimmer(self._probe, kept), self._distribution.keeping(kept)
        assert isinstance(donors, Donors)
        with suppress(*STOPS):
            for _ in range(_WIDENING_ROUNDS if trimmer.columns else 0):
                side = self._new_side(donors.within(trimmer.box))
                side.sample(_WIDENING_DRAWS)
                if not side.hopeless(BRISK) and trimmer.pin_untrimmed():
                    continue
                if not side.hopeless(BRISK) and self._tester.test([side], BRISK):
                    self._passed.append(side)
                    return trimmer.box
                trimmer.trim(np.array(side.failures))
        return None
