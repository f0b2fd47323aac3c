"""The real inputs of a vocabulary as the population that a claim is about."""

import math

import numpy as np

from activexai.evidence import Evidence
from activexai.learn.trial import PATIENT, Side, Tester, measure
from activexai.logic.formula import BoolArray, IndexArray
from activexai.oracles.probe import Probe
from activexai.vocab.donors import Donors

_BATCH = 24
#: A side is asked about in full if that takes no more new calls than about this many times 1 / error.
_CENSUS_CALLS = 4


class Population:
    """It knows the outcome on some rows. A claim says, with a mask for each outcome, which rows have it."""

    def __init__(self, probe: Probe, tester: Tester, rng: np.random.Generator) -> None:
        assert isinstance(probe.distribution, Donors)
        self.probe, self.tester, self.rng = probe, tester, rng
        self.rows = probe.distribution.rows
        self.known, self.outcomes = np.zeros(len(self.rows), bool), np.zeros(len(self.rows), bool)
        #: The rows that were known when the last claim was made. It was chosen to suit them.
        self.fitted = self.known.copy()

    def label(self, places: IndexArray) -> BoolArray:
        self.outcomes[places] = self.probe(self.rows[places])
        self.known[places] = True
        return self.outcomes[places]

    def draw(self, count: int, among: BoolArray | None = None) -> None:
        """Ask about so many more rows."""
        new = self.rng.permutation(np.flatnonzero(~self.known if among is None else ~self.known & among))[
            :count
        ]
        self.label(new)

    def seek(self, outcome: bool) -> bool:
        """Draw until a row has this outcome, or the search has been long."""
        length = min(len(self.rows), self.probe.distribution.search_length(self.tester.error))
        while not (found := bool((self.outcomes[self.known] == outcome).any())) and self.known.sum() < length:
            self.draw(max(_BATCH, int(self.known.sum()) // 2))
        return found

    def judge(self, claims: dict[bool, BoolArray]) -> Evidence | None:
        """The evidence that each outcome's rows have it, or `None` if they fail."""
        counted, sides, wrong = 0, [], [0.0]
        self.fitted = self.known.copy()
        for outcome, rows in claims.items():
            if (rows & ~self.known).sum() > _CENSUS_CALLS / self.tester.limit:
                sides.append(self._side(outcome, rows))
                continue
            places = self.rng.permutation(np.flatnonzero(rows))
            for part in np.array_split(places, math.ceil(len(places) / (4 * _BATCH)) or 1):
                self.label(part)
                if (self.outcomes != outcome)[rows & self.known].sum() > self.tester.limit * len(places):
                    return None
            counted += len(places)
            wrong.append(float((self.outcomes[rows] != outcome).sum() / max(1, len(places))))
        if sides:
            return self.tester.tested(sides) if self.tester.passes(sides, PATIENT) else None
        reason = f"error {max(wrong):.1%}, counted on all {counted:,} that it is about"
        return Evidence("tested", self.tester.scope, self.tester.error, self.tester.confidence, reason=reason)

    def measured(self, claims: dict[bool, BoolArray], reason: str, *, may_call: bool) -> Evidence:
        sides = [self._side(outcome, rows) for outcome, rows in claims.items() if rows.any()]
        if may_call:
            measure(sides)
        return self.tester.partial(reason, sides)

    def fair_sample(self, rows: BoolArray) -> BoolArray:
        """All of the rows if they are known, and else those that were drawn after the last claim was made."""
        return rows if self.known[rows].all() else rows & self.known & ~self.fitted

    def coverage(self, rows: BoolArray, outcome: bool) -> float | None:
        """An estimate of the share of this outcome that falls among the rows.

        Rows that a claim was fitted to flatter it, and so do fresh ones if it is retried until they are kind.
        So this is the lower of the estimates without and with the former as a sample.
        """
        shares = []
        for apart in (self.fitted, np.zeros_like(self.fitted)):
            inside, outside = self._count(rows, outcome, apart), self._count(~rows, outcome, apart)
            if inside is None or outside is None or not inside + outside:
                return None
            shares.append(inside / (inside + outside))
        return min(shares)

    def conflict(self, bits: BoolArray) -> tuple[int, int] | None:
        """Two known rows with the same bits, the first without the outcome and the second with it."""
        first: dict[tuple[bytes, bool], int] = {}
        for place in np.flatnonzero(self.known).tolist():
            key, outcome = bits[place].tobytes(), bool(self.outcomes[place])
            if (other := first.get((key, not outcome))) is not None:
                return (other, place) if outcome else (place, other)
            first.setdefault((key, outcome), place)
        return None

    def _count(self, rows: BoolArray, outcome: bool, apart: BoolArray) -> float | None:
        """About how many of the rows have the outcome. The known ones set `apart` speak only for themselves."""
        has, others = self.outcomes == outcome, rows & ~apart
        count, sample = float(has[rows & apart].sum()), has[others & self.known]
        if not others.any():
            return count
        return count + float(others.sum() * sample.mean()) if len(sample) else None

    def _side(self, outcome: bool, rows: BoolArray) -> Side:
        places = np.flatnonzero(rows)
        return Side(
            lambda count: self.rng.choice(places, count),
            lambda drawn: self.label(drawn) != outcome,
            self.tester.limit,
            least_batch=_BATCH,
        )
