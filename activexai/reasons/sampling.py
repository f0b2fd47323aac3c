"""The checker that needs only calls."""

import itertools
from dataclasses import replace
from functools import partial

import numpy as np

from activexai.evidence import CONFIRMED, NOTHING_CHANGED, Evidence, percent
from activexai.learn.causes import Hunter
from activexai.learn.search import find
from activexai.learn.trial import BRISK, PATIENT, Side, Tester, measure
from activexai.logic.formula import BoolArray
from activexai.logic.words import counted
from activexai.oracles.budget import Stopped
from activexai.oracles.probe import Probe
from activexai.reasons.checker import Checker, Unknown
from activexai.vocab import Distribution

_MAX_CAUSES = 256
_RECENT_FAILURES = 2
_HARD_RATES = np.linspace(0.93, 0.7, 12)


class Sampling(Checker):
    """Holds when draws seldom change the outcome, and the known ways to change it no longer do.

    Those are: for tiles, hiding everything else; for a map, each smallest change that was found to alter
    the outcome, however rarely it is drawn; and for all, the latest counterexamples.
    """

    exact = False
    _least_batch = 2

    def __init__(self, probe: Probe, tester: Tester, rng: np.random.Generator) -> None:
        self._probe, self._tester, self._rng = probe, tester, rng
        self._distribution = probe.distribution
        self._patience = PATIENT if self._distribution.sparse else BRISK
        self._threats: list[BoolArray] | None = None
        self._failures: list[BoolArray] = []
        self._sides: dict[bytes, Side] = {}
        self._screened: set[bytes] = set()
        self._passed: list[Side] = []

    def screen(self, kept: BoolArray) -> BoolArray | None:
        centre = self._distribution.centre
        for failure in self._failures:
            if (failure == centre)[kept].all():
                return failure
        for threat in (*self._known_threats(), *self._failures[: -_RECENT_FAILURES - 1 : -1]):
            if not self._probe.holds(row := np.where(kept, centre, threat)):
                return row
        if not self._distribution.spread:
            side = self._side(kept)
            return None if self._tester.screen([side], self._patience) else self._failed(side)
        if (key := self._key(kept)) not in self._screened:
            # Tiles fail mostly when little else is shown. A test of a set that sometimes does is long.
            for row in self._distribution.keeping(kept).draw_at(self._rng, _HARD_RATES):
                if not self._probe.holds(row):
                    self._failures.append(row)
                    return np.asarray(row)
            self._screened.add(key)
        return None

    def check(self, kept: BoolArray) -> BoolArray | None:
        if (row := self.screen(kept)) is not None:
            return row
        side = self._side(kept)
        if not self._tester.test([side], self._patience):
            return self._failed(side)
        self._passed = [side]
        return None

    def judge(self, kept: BoolArray) -> tuple[BoolArray | None, Evidence]:
        distribution, tester = self._distribution, self._tester
        if distribution.spread or distribution.sparse or not kept.any():
            for threat in self._known_threats():
                if not self._probe.holds(row := np.where(kept, distribution.centre, threat)):
                    self._probe.doubt(row)
                    reason = (
                        "with all else hidden it fails"
                        if distribution.spread
                        else "an input that meets it fails"
                    )
                    return row, replace(tester.tested([]), scope=CONFIRMED, error=0.0, reason=reason)
        self._sides.pop(self._key(kept), None)
        if (holds := tester.decide(side := self._side(kept))) is None:
            raise Unknown(f"its error is too near {percent(tester.error)} to tell")
        if holds:
            self._passed = [side]
            return None, self.evidence()
        failed = f"{len(side.failures):,} of {counted(side.draws, 'fresh draw')} failed"
        reason = f"error above {percent(tester.error)} with {percent(tester.confidence)} confidence; {failed}"
        return self._failed(side), replace(tester.tested([]), error=None, reason=reason)

    def evidence(self) -> Evidence:
        return self._tester.tested(self._passed)

    def unfinished(self, kept: BoolArray, reason: str, *, may_call: bool) -> Evidence:
        side = self._side(kept)
        if may_call:
            measure([side])
        return self._tester.partial(reason, [side])

    def _known_threats(self) -> list[BoolArray]:
        if self._threats is None:
            distribution, other = self._distribution, ~self._probe
            if distribution.sparse:
                causes = itertools.islice(Hunter(other, self._rng).causes(), _MAX_CAUSES)
                threats = [distribution.flipped(cause) for cause in causes]
            else:
                threats = [distribution.opposite] if distribution.spread else []
            if not any(other.holds(threat) for threat in threats):
                if (found := find(other, self._rng, self._tester.error)) is None:
                    raise Stopped(NOTHING_CHANGED)
                threats.append(found)
            self._threats = threats
        return self._threats

    def _side(self, kept: BoolArray) -> Side:
        distribution = self._distribution.keeping(kept)
        if self.ranges is not None:
            distribution = distribution.within(self.ranges)
        return self._sides.setdefault(self._key(kept), self._new_side(distribution))

    def _key(self, kept: BoolArray) -> bytes:
        return np.packbits(np.append(kept, self.ranges is None)).tobytes()

    def _new_side(self, distribution: Distribution) -> Side:
        draw = partial(distribution.draw, self._rng)
        return Side(draw, self._probe.surprises, self._tester.limit, least_batch=self._least_batch)

    def _failed(self, side: Side) -> BoolArray:
        self._probe.doubt(side.failures[-1], self._distribution.centre)
        known = {failure.tobytes() for failure in self._failures}
        self._failures += [failure for failure in side.failures if failure.tobytes() not in known]
        return side.failures[-1]
