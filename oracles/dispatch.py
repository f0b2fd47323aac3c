"""Getting answers from the model: in batches, within the budget, through the cache and the workers."""

import copy
import math
import os
import time
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from activexai.logic.formula import IndexArray
from activexai.oracles.base import Answer, Oracle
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
        self._cache = None if cache is None else Cache(cache, _identity(oracle, model_id, labelled))
        self._noisy = noisy
        self._seconds_per_call, self._largest_batch = math.inf, 0

    def answers(
        self, vocabulary: Vocabulary, points: Point, turns: Sequence[int]
    ) -> Iterator[tuple[int, Answer]]:
        """Each point's place and answer, as they arrive. `turns` says how often each was asked before."""
        if self._cache is None:
            yield from self._from_model(vocabulary, points, np.arange(len(points)), {})
            return
        if not self._cache.checked:
            self._check(self._cache)
            self._cache.mark_checked()
        keys: dict[int, Key] = {}
        step = max(1, _BATCH_BYTES // vocabulary.input_bytes)
        for first in range(0, len(points), step):
            part = list(zip(digests(vocabulary.inputs(points[first:][:step])), turns[first:], strict=False))
            for place, (key, answer) in enumerate(zip(part, self._cache.get(part), strict=True), first):
                if answer is None:
                    keys[place] = key
                else:
                    yield place, answer
        yield from self._from_model(vocabulary, points, np.array(list(keys), np.intp), keys)

    def _from_model(
        self, vocabulary: Vocabulary, points: Point, pending: IndexArray, keys: dict[int, Key]
    ) -> Iterator[tuple[int, Answer]]:
        while len(pending):
            self.budget.check_calls()
            if self._largest_batch:  # no question can begin without the instance's answer
                self.budget.check_time()
            size = self._batch_size(vocabulary)
            places, pending = pending[:size], pending[size:]
            answers = self._call(vocabulary, points[places])
            if self._cache is not None:
                self._cache.put([keys[place] for place in places], answers)
                for place, answer in zip(places, answers, strict=True):
                    if self._cache.wants_sample(answer):
                        self._cache.put_sample(keys[place][0], vocabulary.inputs(points[[place]]), answer)
            yield from zip(places.tolist(), answers, strict=True)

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
        return stored.agrees_with(*self.oracle.answers(copy.deepcopy(batch), labelled=self.labelled))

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

    def _call(self, vocabulary: Vocabulary, points: Point) -> list[Answer]:
        started = time.perf_counter()
        slow = len(points) * self._seconds_per_call > _WORTH_WORKERS_SECONDS
        workers = min(self._workers, len(points)) if slow else 1
        batches = [
            vocabulary.inputs(part) for part in (np.array_split(points, workers) if workers > 1 else [points])
        ]
        self.budget.spend(len(points))  # counted first, so that a batch that fails or is interrupted counts
        ask = partial(_ask, labelled=self.labelled)
        parts = [ask(self.oracle, *batches)] if workers == 1 else self._shipped.map(ask, batches, workers)
        self._seconds_per_call = max(1e-9, (time.perf_counter() - started) * workers / len(points))
        self._largest_batch = max(self._largest_batch, len(points))
        return [answer for part in parts for answer in part]


def _ask(oracle: Oracle, batch: Any, *, labelled: bool) -> list[Answer]:
    return oracle.answers(batch, labelled=labelled)


def _identity(oracle: Oracle, model_id: str | None, labelled: bool) -> str:
    fingerprint = oracle.fingerprint()
    if fingerprint is None and not model_id:
        raise ValueError(
            "cache= needs a model_id for this model: a name that you change whenever the model does"
        )
    return repr((model_id, fingerprint, oracle.settings(), labelled))
