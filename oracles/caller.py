"""The one wrapper around the model: it remembers every answer, and votes where the model is randomised."""

from collections import ChainMap
from collections.abc import Callable

import numpy as np

from activexai.oracles.base import Answer, Oracle
from activexai.oracles.budget import STOPS, Budget
from activexai.oracles.dispatch import Dispatcher
from activexai.oracles.noise import Noise
from activexai.vocab import Vocabulary
from activexai.vocab.distribution import Point

_EXTRA_LEAD_IN_DOUBT = 2
_MOST_ASIDE = 10_000
_ANSWERS_TO_CONFIRM = 6


class Caller:
    def __init__(self, dispatcher: Dispatcher, vocabulary: Vocabulary, noise: Noise) -> None:
        self.dispatcher, self.vocabulary, self.noise = dispatcher, vocabulary, noise
        #: The answers that can be relied on, and every answer to the inputs that were or may be repeated.
        self._memory: dict[bytes, Answer] = {}
        self._tallies: dict[bytes, list[Answer]] = {}
        self._aside: dict[bytes, Answer] = {}

    @property
    def oracle(self) -> Oracle:
        return self.dispatcher.oracle

    @property
    def budget(self) -> Budget:
        return self.dispatcher.budget

    def through(self, vocabulary: Vocabulary) -> "Caller":
        """A caller for the same model and budget, with another vocabulary."""
        return Caller(self.dispatcher, vocabulary, self.noise)

    def ask(self, points: Point) -> list[Answer]:
        """The answer for each point. Only those never asked before cost calls."""
        keys = self._keys(points)
        new = list(dict.fromkeys(key for key in keys if key not in self._memory))
        if self.noise.noticed:
            self._settle(new, self.noise.lead)
        elif new:
            self._fetch(new, [0] * len(new), self._memory.__setitem__)
        return [self._memory[key] for key in keys]

    def ask_aside(self, points: Point) -> list[Answer]:
        """For a great many points, which searches should not learn from. Only the first thousands are kept."""
        if len(self._aside) + len(points) > _MOST_ASIDE:
            arrived: dict[int, Answer] = {}
            self.dispatcher.fetch(self.vocabulary, points, [0] * len(points), arrived)
            return [arrived[place] for place in range(len(points))]
        keys, known = self._keys(points), ChainMap(self._aside, self._memory)
        new = list(dict.fromkeys(key for key in keys if key not in known))
        self._fetch(new, [0] * len(new), self._aside.__setitem__)
        return [known[key] for key in keys]

    def ask_instance(self) -> Answer:
        """No result can do without this answer, so a vote that is cut short stands as it is."""
        centre = self.vocabulary.distribution.centre[None]
        try:
            return self.ask(centre)[0]
        except STOPS:
            [key] = self._keys(centre)
            if key not in self._tallies:
                raise
            return self._memory.setdefault(key, self.noise.winner(self._tallies[key]))

    def ask_expecting(self, points: Point, expected: Callable[[Answer], bool]) -> list[Answer]:
        """For fresh draws. A randomised model is asked once for each, and again only after a surprise."""
        if not self.noise.noticed:
            return self.ask(points)
        keys = self._keys(points)
        self._repeat([key for key in keys if key not in self._memory])
        surprises = [
            key for key in keys if key not in self._memory and not all(map(expected, self._tallies[key]))
        ]
        self._settle(list(dict.fromkeys(surprises)), self.noise.lead)
        return [self._memory.get(key) or self._tallies[key][0] for key in keys]

    def doubt(self, points: Point) -> None:
        """Ask again about answers that contradict others. If one changes, this raises `Revised`."""
        before = dict(zip(self._keys(points), self.ask(points), strict=True))
        noise = self.noise
        if noise.noticed:
            self._settle(list(before), noise.lead + _EXTRA_LEAD_IN_DOUBT)
            if any(noise.gist(answer) != noise.gist(self._memory[key]) for key, answer in before.items()):
                noise.revise()
        elif (new := [key for key in before if key not in self._tallies]) and noise.worth_a_repeat():
            new = new[: int(min(len(new), self.budget.calls_left))]  # a check is no reason to lose an answer
            self._tallies |= {key: [before[key]] for key in new}
            self._repeat(new)
            if any(self._strayed(*self._tallies[key]) for key in new):
                noise.revise()

    def confirm(self, point: Point) -> None:
        """Doubt an answer that is a proof by itself. A stray comes twice too often for one repeat to do."""
        self.doubt(point[None])
        if self.noise.noticed is None:
            [key] = self._keys(point[None])
            tally = self._tallies.setdefault(key, [self._memory[key]])
            self._repeat([key] * int(min(_ANSWERS_TO_CONFIRM - len(tally), self.budget.calls_left)))
            if any(self._strayed(tally[0], answer) for answer in tally):
                self.noise.revise()

    def unsettle(self) -> None:
        """Once the model is known to be randomised, its earlier answers are only votes."""
        for key, answer in self._memory.items():
            self._tallies.setdefault(key, [answer])
        self._memory = {
            key: answer
            for key, answer in self._memory.items()
            if not self.noise.votes_needed(self._tallies[key], self.noise.lead)
        }

    def remembered(self) -> list[Answer]:
        """Every answer so far, oldest first."""
        return list(self._memory.values())

    def recall(self, places: list[int] | None = None) -> Point:
        """The points behind `remembered`, or behind those at some of its places."""
        keys = list(self._memory)
        return self._points(keys if places is None else [keys[place] for place in places])

    def _strayed(self, first: Answer, second: Answer) -> bool:
        # A network's near tie can turn with the batch, which is rounding and not noise.
        rounding = self.oracle.batch_dependent and first.agrees_with(second)
        return self.noise.gist(first) != self.noise.gist(second) and not rounding

    def _settle(self, keys: list[bytes], lead: int) -> None:
        pending = keys
        while pending:
            self.noise.check_bearable()
            needs = {key: self.noise.votes_needed(self._tallies.get(key, []), lead) for key in pending}
            self._repeat([key for key in pending for _ in range(needs[key])])
            for key in (key for key in pending if not needs[key]):
                if key not in self._memory:
                    self.noise.measure(self._tallies[key])
                self._memory[key] = self.noise.winner(self._tallies[key])
            pending = [key for key in pending if needs[key]]

    def _repeat(self, keys: list[bytes]) -> None:
        asked, turns = {key: len(self._tallies.get(key, ())) for key in keys}, []
        for key in keys:
            turns.append(asked[key])
            asked[key] += 1
        self._fetch(keys, turns, lambda key, answer: self._tallies.setdefault(key, []).append(answer))

    def _fetch(self, keys: list[bytes], turns: list[int], keep: Callable[[bytes, Answer], None]) -> None:
        """Answers are kept in the order asked, so that what a cache happens to hold changes no result."""
        arrived: dict[int, Answer] = {}
        try:
            self.dispatcher.fetch(self.vocabulary, self._points(keys), turns, arrived)
        finally:
            for place in sorted(arrived):
                keep(keys[place], arrived[place])

    def _keys(self, points: Point) -> list[bytes]:
        points = self.vocabulary.as_asked(points)
        return [row.tobytes() for row in (np.packbits(points, axis=1) if points.dtype == bool else points)]

    def _points(self, keys: list[bytes]) -> Point:
        distribution = self.vocabulary.distribution
        width = len(distribution.centre)
        if not distribution.binary:
            return np.frombuffer(b"".join(keys)).reshape(len(keys), width)
        packed = np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), (width + 7) // 8)
        return np.unpackbits(packed, axis=1, count=width).view(bool)
