"""The statistical test behind the word "tested".

For each side, the hypothesis "its error is above the limit" is rejected once a mixture of likelihood
ratios reaches 1 / risk. By Ville's inequality a true hypothesis is rejected with chance at most `risk`,
whenever we choose to stop. A wrong claim needs its bad side to pass, so the sides do not split the risk;
attempts do, and their risks sum to less than 1 − confidence.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from activexai.evidence import Evidence
from activexai.logic.formula import BoolArray
from activexai.oracles.budget import STOPS
from activexai.vocab.distribution import Point

MEASURING_DRAWS = 40
_LARGEST_BATCH = 256


@dataclass(frozen=True)
class Patience:
    """`bets` are the stakes on error rates, given as shares of the limit. A side is given up once its
    failures pass the highest of those rates by more than `slack`."""

    bets: dict[float, float]
    slack: float = 0


STRICT = Patience({0.0: 1.0})
BRISK = Patience({0.0: 0.35, 0.2: 0.5, 0.5: 0.15})
PATIENT = Patience({0.0: 0.3, 0.25: 0.4, 0.55: 0.3}, slack=2)
_THOROUGH_BETS = {0.0: 0.3, 0.25: 0.3, 0.5: 0.2, 0.7: 0.2}
#: A decision gives up after this many times 1 / error draws.
_LONGEST_DECISION = 100


@dataclass
class Side:
    """One stream of draws that should all get one outcome. `wrong` asks the model and marks those that do not."""

    draw: Callable[[int], Point]
    wrong: Callable[[Point], BoolArray]
    limit: float
    #: Draws to make even after it has passed, to look for rare causes.
    at_least: int = 0
    least_batch: int = 2
    draws: int = 0
    failures: list[Point] = field(default_factory=list)

    @property
    def rate(self) -> float:
        return len(self.failures) / max(1, self.draws)

    def sample(self, count: int) -> None:
        rows = self.draw(count)
        self.failures.extend(rows[self.wrong(rows)])
        self.draws += count

    def hopeless(self, patience: Patience) -> bool:
        allowed = patience.slack + max(patience.bets) * self.limit * self.draws
        return len(self.failures) > allowed


class Tester:
    """Tests the candidates for one question, and words the evidence.

    `visible` is the share of errors that a test is sure to see. Testers of one question share `attempts`.
    """

    def __init__(
        self,
        error: float,
        confidence: float,
        scope: str,
        *,
        visible: float = 1,
        attempts: Iterator[int] | None = None,
    ) -> None:
        self.error, self.confidence, self.scope = error, confidence, scope
        #: The error that a side may show.
        self.limit = visible * error
        self._attempts = attempts or itertools.count(1)

    def screen(self, sides: Sequence[Side], patience: Patience) -> bool:
        """A few draws that weed out bad candidates before any confidence is spent on them."""
        return _run(sides, patience, lambda side: math.ceil(0.4 / self.error) - side.draws)

    def test(self, sides: Sequence[Side], patience: Patience) -> bool:
        """Whether every side's error is within its limit, judged on draws made from now on."""
        risk = self._next_risk()
        before = {id(side): (side.draws, len(side.failures)) for side in sides}

        def still_needed(side: Side) -> int:
            draws, failures = before[id(side)]
            needed = _draws_needed(
                side.draws - draws, len(side.failures) - failures, side.limit, risk, patience.bets
            )
            return max(needed, side.at_least - side.draws)

        return _run(sides, patience, still_needed)

    def decide(self, side: Side) -> bool | None:
        """Whether a fresh side's error is within the limit, or above the allowed one; `None` if too near."""
        risk = self._next_risk()
        rates = self.error + (1 - self.error) * np.minimum(
            [0.5 * self.error, 1.5 * self.error, 4 * self.error, 0.8], 0.8
        )
        while side.draws < _LONGEST_DECISION / self.limit:
            side.sample(min(max(side.least_batch, side.draws // 6 * 2), _LARGEST_BATCH))
            failed, passed = len(side.failures), side.draws - len(side.failures)
            if not _draws_needed(side.draws, failed, side.limit, risk, _THOROUGH_BETS):
                return True
            wealth = failed * np.log(rates / self.error) + passed * np.log((1 - rates) / (1 - self.error))
            if np.logaddexp.reduce(wealth) >= math.log(len(rates) / risk):
                return False
        return None

    def _next_risk(self) -> float:
        return (1 - self.confidence) * 0.6 / next(self._attempts) ** 2  # the sum of 0.6 / i² is 0.987

    def passes(self, sides: Sequence[Side], patience: Patience) -> bool:
        return bool(sides) and self.screen(sides, patience) and self.test(sides, patience)

    def tested(self, sides: Sequence[Side]) -> Evidence:
        return Evidence("tested", self.scope, self.error, self.confidence, sum(side.draws for side in sides))

    def partial(self, reason: str, sides: Sequence[Side] = ()) -> Evidence:
        error = max((side.rate for side in sides if side.draws), default=None)
        return Evidence(
            "partial", self.scope, error, samples=sum(side.draws for side in sides), reason=reason
        )


def measure(sides: Sequence[Side]) -> None:
    """Enough draws for a rough error rate on each side, as far as the budget goes."""
    with suppress(*STOPS):
        while short := [side for side in sides if side.draws < MEASURING_DRAWS]:
            min(short, key=lambda side: side.draws).sample(2)


def _run(sides: Sequence[Side], patience: Patience, still_needed: Callable[[Side], int]) -> bool:
    unsettled = list(sides)
    while unsettled:
        side = unsettled.pop(0)
        if (needed := still_needed(side)) > 0:
            # Batches grow with the draws so far, which bounds the calls wasted after a failure.
            # They are even where they can be, so that two workers share them evenly.
            side.sample(min(needed, max(side.least_batch, side.draws // 6 * 2), _LARGEST_BATCH))
            if side.hopeless(patience):
                return False
            unsettled.append(side)
    return True


def _draws_needed(draws: int, failures: int, limit: float, risk: float, bets: dict[float, float]) -> int:
    """How many more draws, if none fails, bring the mixture to 1 / risk."""
    live = {share: stake for share, stake in bets.items() if share or not failures}
    shares, stakes = np.array(list(live)), np.array(list(live.values()))
    per_success = np.log1p(-shares * limit) - math.log1p(-limit)
    wealth = (
        np.log(stakes) + (draws - failures) * per_success + np.log(np.where(shares, shares, 1)) * failures
    )
    # The best single bet is enough by itself, so the answer is at most its count.
    low, high = 0, max(0, math.ceil(((-math.log(risk) - wealth) / per_success).min()))
    while low < high:
        middle = (low + high) // 2
        enough = np.logaddexp.reduce(wealth + middle * per_success) >= -math.log(risk)
        low, high = (low, middle) if enough else (middle + 1, high)
    return low
