"""Getting answers from the model: in batches, within the budget, through the cache and the workers."""

import copy
import math
import os
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from activexai.logic.formula import IndexArray
from activexai.oracles.base import Answer, Oracle
from activexai.oracles.blame import blame_model
from activexai.oracles.budget import Budget
from activexai.oracles.cache import Cache, Key, digests
from activexai.oracles.workers import Shipped, worker_count
from activexai.vocab import Vocabulary
from activexai.vocab.distribution import Point

_BATCH_BYTES = 32 * 2**20
# Short batches keep the progress bar, Ctrl-C and max_seconds responsive.
_BATCH_SECONDS = 1.0
_BATCH_GROWTH = 128
_WORTH_WORKERS_SECONDS = 0.02
# A randomised model gets this many tries to give a stored answer again.
_TRIES_TO_MATCH = 3
_WAITING = "waiting for the model"


class Dispatcher:
    def __init__(
        self,
        oracle: Oracle,
        budget: Budget,
        *,
        labelled: bool,
        n_jobs: int = 1,
        cache: str | os.PathLike[str] | None = None,
        model_id: str | None = None,
        noisy: bool = False,
    ) -> None:
        self.oracle, self.budget, self.labelled = oracle, budget, labelled
        self._n_jobs = n_jobs if worker_count(n_jobs) and oracle.parallel else 1
        self._cache = None
        if cache is not None:
            self._cache = Cache(cache, _identity(oracle, model_id, labelled), lambda: budget.patience)
        self._noisy, self._begun = noisy, False
        self._seconds_per_call, self._largest_batch = math.inf, 0

    def fetch(
        self, vocabulary: Vocabulary, points: Point, turns: Sequence[int], arrived: dict[int, Answer]
    ) -> None:
        """Put each point's answer in `arrived`, by its place, where it stays if a later batch fails.

        `turns` says how often each was asked before.
        """
        try:
            keys = (
                {}
                if self._cache is None
                else self._from_cache(self._cache, vocabulary, points, turns, arrived)
            )
            pending = np.arange(len(points)) if self._cache is None else np.array(list(keys), np.intp)
            while len(pending):
                self.budget.check_calls()
                self._check_time()
                size = self._batch_size(vocabulary)
                places, pending = pending[:size], pending[size:]
                try:
                    self._call(vocabulary, points, places, arrived)
                finally:
                    if self._cache is not None:
                        done = [place for place in places.tolist() if place in arrived]
                        _store(self._cache, vocabulary, points[done], [(keys[p], arrived[p]) for p in done])
        except KeyboardInterrupt:
            self.budget.interrupt()
            raise

    def _check_time(self) -> None:
        if self._begun:  # no question can begin without the instance's answer
            self.budget.check_time()

    def _from_cache(
        self,
        cache: Cache,
        vocabulary: Vocabulary,
        points: Point,
        turns: Sequence[int],
        arrived: dict[int, Answer],
    ) -> dict[int, Key]:
        """It returns the keys of the points that are not there."""
        if not cache.checked:
            self._check(cache)
            cache.mark_checked()
        keys: dict[int, Key] = {}
        step = max(1, _BATCH_BYTES // vocabulary.input_bytes)
        for first in range(0, len(points), step):
            self._check_time()
            part = list(zip(digests(vocabulary.inputs(points[first:][:step])), turns[first:], strict=False))
            for place, (key, answer) in enumerate(zip(part, cache.get(part), strict=True), first):
                if answer is None:
                    keys[place] = key
                else:
                    arrived[place], self._begun = answer, True
        return keys

    def _check(self, cache: Cache) -> None:
        """Ask again about a few stored inputs. One of a randomised model's may have been a stray answer."""
        samples, noisy = cache.samples(), self._noisy or cache.shows_noise()
        matches = sum(
            any(self._matches(batch, stored) for _ in range(_TRIES_TO_MATCH if noisy else 1))
            for batch, stored in samples
        )
        if matches < (len(samples) // 2 if noisy else len(samples)):
            raise ValueError(
                f"the cache {cache.path} has other answers than this model gives. "
                "If the model has changed, give it a new model_id"
            )

    def _matches(self, batch: Any, stored: Answer) -> bool:
        if self.budget.calls_left < 2:  # the last call is for the instance
            return True
        self.budget.spend(1)
        return stored.agrees_with(*self._ask_here(partial(copy.deepcopy, batch)))

    @property
    def _workers(self) -> int:
        return worker_count(self._n_jobs)  # anew each time: the user may have entered another back end

    @cached_property
    def _shipped(self) -> Shipped:
        return Shipped(self.oracle)

    def _batch_size(self, vocabulary: Vocabulary) -> int:
        seconds = min(_BATCH_SECONDS, self.budget.seconds_left)
        each = min(
            seconds / self._seconds_per_call,
            _BATCH_BYTES / vocabulary.input_bytes,
            _BATCH_GROWTH * self._largest_batch,
            self.oracle.largest_batch,
        )
        return int(min(max(1, int(each)) * self._workers, self.budget.calls_left))

    def _call(
        self, vocabulary: Vocabulary, points: Point, places: IndexArray, arrived: dict[int, Answer]
    ) -> None:
        started = time.perf_counter()
        slow = len(places) * self._seconds_per_call > _WORTH_WORKERS_SECONDS
        workers = min(self._workers, len(places)) if slow else 1
        self.budget.spend(len(places))  # counted first, so that a batch that fails or is interrupted counts
        if workers == 1:
            answers = self._ask_here(partial(vocabulary.inputs, points[places]))
            arrived.update(zip(places.tolist(), answers, strict=True))
        else:
            self._ask_workers(vocabulary, points, np.array_split(places, workers), arrived)
        self._seconds_per_call = max(1e-9, (time.perf_counter() - started) * workers / len(places))
        self._largest_batch, self._begun = max(self._largest_batch, len(places)), True

    def _ask_here(self, batch: Callable[[], Any]) -> list[Answer]:
        def ask() -> list[Answer]:
            return _ask(self.oracle, batch(), labelled=self.labelled)

        # The built-in planners compile their search on first use, which ends.
        warming_up = not self._largest_batch and self.oracle.deterministic
        return ask() if warming_up else self.budget.within_time(ask, _WAITING)

    def _ask_workers(
        self, vocabulary: Vocabulary, points: Point, parts: list[IndexArray], arrived: dict[int, Answer]
    ) -> None:
        batches = {number: vocabulary.inputs(points[part]) for number, part in enumerate(parts)}
        ask, errors = partial(_ask, labelled=self.labelled), list[Exception]()
        try:
            for number, answers in self._shipped.each(ask, batches, len(parts), self.budget.patience):
                if isinstance(answers, Exception):
                    errors.append(answers)
                else:
                    arrived.update(zip(parts[number].tolist(), answers, strict=True))
        except TimeoutError:
            errors.append(self.budget.overdue(_WAITING))
        if errors:
            raise errors[0]


def _ask(oracle: Oracle, batch: Any, *, labelled: bool) -> list[Answer]:
    try:
        return oracle.answers(batch, labelled=labelled)
    except Exception as error:
        blame_model(error)
        raise


def _store(cache: Cache, vocabulary: Vocabulary, points: Point, entries: list[tuple[Key, Answer]]) -> None:
    cache.put(entries)
    for point, ((digest, _), answer) in zip(points, entries, strict=True):
        if cache.wants_sample(answer):
            cache.put_sample(digest, vocabulary.inputs(point[None]), answer)


def _identity(oracle: Oracle, model_id: str | None, labelled: bool) -> str:
    fingerprint = oracle.fingerprint()
    if fingerprint is None and not model_id:
        raise ValueError(
            "cache= needs a model_id for this model: a name that you change whenever the model does"
        )
    return repr((model_id, fingerprint, oracle.settings(), labelled))
