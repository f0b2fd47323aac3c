"""Finding the variables that matter, by Hamming binary search between stored examples."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from activexai.learn.causes import Hunter
from activexai.learn.sample import row_groups
from activexai.learn.search import find
from activexai.logic.formula import BoolArray, IndexArray
from activexai.oracles.probe import Probe

# The closest pair is sought among this many recent examples of each outcome.
_RECENT = 32
_CAUSES_SURVEYED = 3


class Relevance:
    """Labelled examples, and the variables shown to matter so far.

    The examples are the calls that a formula must match. For a map that leaves out the group tests,
    which change so many cells that they say nothing about typical draws.
    """

    def __init__(self, probe: Probe, rng: np.random.Generator) -> None:
        self.probe, self._rng = probe, rng
        self.distribution = probe.distribution
        #: For each relevant variable, two inputs that differ in it alone: outcome false, then true.
        self.witnesses: dict[int, tuple[BoolArray, BoolArray]] = {}
        self._examples: dict[bytes, bool] = {}
        self._drawn: set[bytes] = set()
        self._unprobed: list[BoolArray] = []
        #: On a map, the smallest changes that alter the outcome, once a hunt for them has finished.
        self.causes: list[IndexArray] | None = None

    @property
    def variables(self) -> list[int]:
        return list(self.witnesses)

    def label(self, rows: BoolArray, *, drawn: bool = False) -> BoolArray:
        """Ask about the rows and keep them as examples. `drawn` rows are independent of the others."""
        outcomes, keys = self.probe(rows), list(map(bytes, np.packbits(rows, axis=1)))
        self._examples.update(zip(keys, outcomes.tolist(), strict=True))
        self._drawn.update(keys if drawn else ())
        return outcomes

    def surprises(self, rows: BoolArray, expected: bool) -> BoolArray:
        """As the probe's. The draws become examples too, unless their answers may be strays."""
        if self.probe.caller.noise.noticed:
            return self.probe.surprises(rows, expected)
        return np.asarray(self.label(rows, drawn=True) != expected)

    def drawn(self) -> BoolArray:
        """Which examples are independent draws, rather than steps of a search."""
        return np.fromiter((key in self._drawn for key in self._examples), bool, len(self._examples))

    def examples(self, variables: list[int]) -> tuple[BoolArray, BoolArray]:
        """The examples' values for these variables, and their outcomes."""
        columns = np.array(variables, np.intp)
        values = (self._packed()[:, columns >> 3] >> (7 - (columns & 7)).astype(np.uint8)) & 1
        return values.astype(bool), np.fromiter(self._examples.values(), bool, len(self._examples))

    def absorb(self) -> None:
        """Take on the calls that other questions have paid for."""
        if not self.distribution.sparse:
            self.label(self.probe.caller.recall())

    def seed(self, error: float, limit: int) -> bool:
        """Get examples of both outcomes (on a map, the causes in up to `limit` cells); False if one is missing."""
        self.absorb()
        if self.distribution.sparse:
            self._hunt(limit)
        else:
            self.label(self.distribution.draw(self._rng, 2))
        for missing in {False, True} - set(self._examples.values()):
            if (found := find(self.probe if missing else ~self.probe, self._rng, error)) is not None:
                self.label(found[None])
        self.absorb()
        return len(set(self._examples.values())) == 2

    def settle(self, limit: int) -> bool:
        """Bisect until no two examples contradict each other. False once more than `limit` variables matter."""
        while len(self.witnesses) <= limit:
            if pair := self._contradiction():
                self._bisect(*pair)
            elif self._unprobed:
                self.label(self.redrawn(self._unprobed.pop()[None]))
            else:
                return True
        return False

    def redrawn(self, rows: BoolArray) -> BoolArray:
        """The rows with fresh values for every variable not known to matter."""
        fresh = self.distribution.draw(self._rng, len(rows))
        fresh[:, self.variables] = rows[:, self.variables]
        return fresh

    def follow(self, counterexample: BoolArray) -> None:
        """Learn from an input that a formula got wrong.

        Its known variables are put into the most similar example of the other outcome. If the outcome
        changes, an unknown variable is at work, and the pair is ready to bisect.
        """
        outcome = self.label(counterexample[None])[0]
        values, outcomes = self.examples(self.variables)
        opposite = np.flatnonzero(outcomes != outcome)
        if len(opposite) and not self._contradiction():
            nearest = opposite[(values[opposite] != counterexample[self.variables]).sum(axis=1).argmin()]
            hybrid = self._row(int(nearest))
            hybrid[self.variables] = counterexample[self.variables]
            self.label(hybrid[None])

    def explore(self, count: int) -> None:
        """Add examples near the boundary: stored ones of each outcome, redrawn, half with one variable flipped."""
        _, outcomes = self.examples([])
        weights = 1 / np.bincount(outcomes)[outcomes.astype(int)]
        places = self._rng.choice(len(outcomes), count, p=weights / weights.sum())
        rows = self.redrawn(np.array([self._row(place) for place in places.tolist()]))
        if self.witnesses:
            rows[np.arange(count // 2), self._rng.choice(self.variables, count // 2)] ^= True
        self.label(rows)

    def survey_exceptions(self, negligible: float, limit: int, room: float) -> bool:
        """On a map, find the cells that cancel each cause, unless together they are rarer than `negligible`.

        False once more than `limit` cells matter, or the causes' cells and one's exceptions exceed `room`.
        """
        caller, hunter = self.probe.caller, self._hunter()
        enough = negligible / self.distribution.rates[0]
        exceptions, found = set[int](), 0
        room -= len({variable for cause in self.causes or [] for variable in cause.tolist()})
        for done, cause in enumerate(self.causes or [], 1):
            answer = self.probe.answer(self.distribution.flipped(cause))
            if len(caller.oracle.suspects(caller.vocabulary, answer)) > enough:
                cancelling = set(hunter.toggles(cause, passes=0, also=sorted(exceptions)))
                # Causes tend to share their exceptions, so only a new kind is worth a search of the whole map.
                if len(cancelling - exceptions) > enough / 2:
                    cancelling.update(hunter.toggles(cause, passes=1, also=sorted(exceptions)))
                for variable in sorted(cancelling):
                    self.label(self.distribution.flipped(np.append(cause, variable))[None])
                exceptions, found = exceptions | cancelling, found + len(cancelling)
            if not self.settle(limit) or found / done > room:
                return False
            if done >= _CAUSES_SURVEYED and found / done < enough / 2:
                break
        return True

    def _hunter(self) -> Hunter:
        at_instance = self.label(self.distribution.centre[None])[0]
        return Hunter(~self.probe if at_instance else self.probe, self._rng)

    def _hunt(self, limit: int) -> None:
        if self.causes is not None:
            return
        causes, hunter = [], self._hunter()
        for cause in hunter.causes():
            causes.append(cause)
            self.label(np.array(list(self._with_each_undone(cause))))
            if not self.settle(limit):
                return
        self.causes = causes if hunter.finished else None

    def _with_each_undone(self, cause: IndexArray) -> Iterator[BoolArray]:
        yield self.distribution.flipped(cause)
        for place in range(len(cause)):
            yield self.distribution.flipped(np.delete(cause, place))

    def _contradiction(self) -> tuple[BoolArray, BoolArray] | None:
        """The closest two examples that agree on the known variables but not in outcome: false, then true."""
        values, outcomes = self.examples(self.variables)
        _, groups = row_groups(values)
        packed, pairs = self._packed(), []
        for group in np.intersect1d(groups[outcomes], groups[~outcomes])[:_RECENT]:
            false, true = (
                np.flatnonzero((groups == group) & (outcomes == value))[-_RECENT:] for value in (0, 1)
            )
            distances = np.bitwise_count(packed[false, None] ^ packed[true]).sum(axis=2)
            row, column = np.unravel_index(distances.argmin(), distances.shape)
            pairs.append((int(distances[row, column]), int(false[row]), int(true[column])))
        if not pairs:
            return None
        _, false_place, true_place = min(pairs)
        return self._row(false_place), self._row(true_place)

    def _bisect(self, false: BoolArray, true: BoolArray) -> None:
        while len(differing := np.flatnonzero(false != true)) > 1:
            self.probe.budget.check_reserve()
            middle = false.copy()
            middle[differing[: len(differing) // 2]] ^= True
            false, true = (false, middle) if self.label(middle[None])[0] else (middle, true)
        self.probe.doubt(false, true)
        self.witnesses[int(differing[0])] = (false, true)
        if not self.distribution.sparse:
            # The outcome is on a knife edge at a witness, so other variables show up there first.
            self._unprobed += [false, true]

    def _packed(self) -> NDArray[np.uint8]:
        width = (len(self.distribution.centre) + 7) // 8
        return np.frombuffer(b"".join(self._examples), np.uint8).reshape(len(self._examples), width)

    def _row(self, place: int) -> BoolArray:
        packed = np.frombuffer(list(self._examples)[place], np.uint8)
        return np.unpackbits(packed, count=len(self.distribution.centre)).view(bool)
