"""What is known about a model's randomness, and how many repeats settle an answer."""

import math
from collections import Counter
from collections.abc import Callable, Hashable

from activexai.oracles.base import Answer
from activexai.oracles.budget import Stopped

#: The chance that a settled vote is wrong, at the measured noise.
_WRONG_VOTE = 3e-4
_LEAST_LEAD, _MOST_LEAD, _MOST_VOTES = 3, 10, 61
#: Before any noise is seen, the first doubts are all followed up, and then one in a few.
_FIRST_DOUBTS, _LATER_DOUBTS = 10, 4
#: The share of an allowed error that a test may show, since a wrong draw can hide behind a noisy answer.
VISIBLE_SHARE = 0.6
TOO_NOISY = "the model's answers are too random to vote on"
_BEARABLE_RATE, _REPEATS_TO_JUDGE, _MOST_REVISIONS = 0.3, 500, 8


class Revised(Exception):
    """An answer that was relied on did not come again, so the question must start over."""


class Noise:
    """`gist` is the part of an answer that is voted on. `noticed` is `None` while it is an open question."""

    def __init__(self, gist: Callable[[Answer], Hashable], noticed: bool | None) -> None:
        self.gist, self.noticed = gist, noticed
        self._doubts = self._repeats = self._strays = self._revisions = 0

    @property
    def rate(self) -> float:
        """The share of repeated calls that did not give their input's majority answer."""
        return self._strays / max(1, self._repeats)

    @property
    def lead(self) -> int:
        """How far the commonest answer must be ahead of the next."""
        rate = min(0.45, (self._strays + 1) / (self._repeats + 12))
        return max(_LEAST_LEAD, min(_MOST_LEAD, math.ceil(math.log(_WRONG_VOTE, rate / (1 - rate)))))

    def revise(self) -> None:
        self.noticed, self._revisions = True, self._revisions + 1
        if self._revisions > _MOST_REVISIONS:
            raise Stopped(TOO_NOISY)
        raise Revised

    def check_bearable(self) -> None:
        if self._repeats > _REPEATS_TO_JUDGE and self.rate > _BEARABLE_RATE:
            raise Stopped(TOO_NOISY)

    def worth_a_repeat(self) -> bool:
        self._doubts += 1
        return self.noticed is None and (self._doubts <= _FIRST_DOUBTS or not self._doubts % _LATER_DOUBTS)

    def votes_needed(self, tally: list[Answer], lead: int) -> int:
        first, second, *_ = [*sorted(Counter(map(self.gist, tally)).values(), reverse=True), 0, 0]
        return max(0, min(lead - first + second, _MOST_VOTES - len(tally)))

    def winner(self, tally: list[Answer]) -> Answer:
        gists = list(map(self.gist, tally))
        return tally[gists.index(Counter(gists).most_common(1)[0][0])]

    def measure(self, tally: list[Answer]) -> None:
        # The first answer is left out: it is often repeated just because it was a surprise.
        majority = self.gist(self.winner(tally))
        self._repeats += len(tally) - 1
        self._strays += sum(self.gist(answer) != majority for answer in tally[1:])
