"""The one wrapper around the model: it batches, counts, remembers and keeps to the budget."""

import math
import time
from functools import cached_property

import numpy as np

from activexai.oracles.base import Answer, Oracle
from activexai.oracles.budget import Budget
from activexai.vocab import Vocabulary
from activexai.vocab.distribution import Point

_BATCH_BYTES = 32 * 2**20
# Short batches keep the progress bar, Ctrl-C and max_seconds responsive.
_BATCH_SECONDS = 1.0
_BATCH_GROWTH = 128
_WORTH_WORKERS_SECONDS = 0.02


class Caller:
    def __init__(
        self, oracle: Oracle, vocabulary: Vocabulary, budget: Budget, *, labelled: bool, n_jobs: int = 1
    ) -> None:
        self.oracle, self.vocabulary, self.budget = oracle, vocabulary, budget
        self._labelled = labelled
        self._workers = 1
        if n_jobs != 1 and oracle.parallel:
            from joblib import effective_n_jobs

            self._workers = effective_n_jobs(n_jobs)
        self._memory: dict[bytes, Answer] = {}
        self._seconds_per_call = math.inf
        self._largest_batch = 0

    def through(self, vocabulary: Vocabulary) -> "Caller":
        """A caller for the same model and budget, with another vocabulary."""
        return Caller(self.oracle, vocabulary, self.budget, labelled=self._labelled, n_jobs=self._workers)

    def ask(self, bits: Point) -> list[Answer]:
        """The answer for each row. Only rows never asked before cost a call."""
        keys = [row.tobytes() for row in (np.packbits(bits, axis=1) if bits.dtype == bool else bits)]
        pending = list({key: row for row, key in enumerate(keys) if key not in self._memory}.items())
        while pending:
            self.budget.check_calls()
            if self.budget.calls:  # no question can begin without the instance's answer
                self.budget.check_time()
            size = self._batch_size()
            batch, pending = dict(pending[:size]), pending[size:]
            self._memory.update(zip(batch, self._call(bits[list(batch.values())]), strict=True))
        return [self._memory[key] for key in keys]

    def remembered(self) -> list[Answer]:
        """Every answer so far, oldest first."""
        return list(self._memory.values())

    def recall(self, places: list[int] | None = None) -> Point:
        """The bits behind `remembered`, or behind those at some of its places."""
        keys = list(self._memory)
        keys = keys if places is None else [keys[place] for place in places]
        width = len(self.vocabulary)
        if not self.vocabulary.distribution.binary:
            return np.frombuffer(b"".join(keys)).reshape(len(keys), width)
        packed = np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), (width + 7) // 8)
        return np.unpackbits(packed, axis=1, count=width).view(bool)

    @cached_property
    def _input_bytes(self) -> int:
        return np.asarray(self.vocabulary.inputs(self.vocabulary.distribution.centre[None])).nbytes

    def _batch_size(self) -> int:
        seconds = min(_BATCH_SECONDS, self.budget.seconds_left)
        each = min(
            seconds / self._seconds_per_call,
            _BATCH_BYTES / self._input_bytes,
            _BATCH_GROWTH * self._largest_batch,
        )
        return int(min(max(1, int(each)) * self._workers, self.budget.calls_left))

    def _call(self, bits: Point) -> list[Answer]:
        started = time.perf_counter()
        slow = len(bits) * self._seconds_per_call > _WORTH_WORKERS_SECONDS
        workers = min(self._workers, len(bits)) if slow else 1
        batches = (self.vocabulary.inputs(part) for part in np.array_split(bits, workers))
        self.budget.spend(len(bits))  # counted first, so that a batch that fails or is interrupted counts
        if workers == 1:
            answers = self.oracle.answers(next(batches), labelled=self._labelled)
        else:
            from joblib import Parallel, delayed

            jobs = (delayed(self.oracle.answers)(batch, labelled=self._labelled) for batch in batches)
            # Without max_nbytes=None, large batches arrive read-only, unlike in a serial run.
            answers = [answer for part in Parallel(self._workers, max_nbytes=None)(jobs) for answer in part]
        self._seconds_per_call = max(1e-9, (time.perf_counter() - started) * workers / len(bits))
        self._largest_batch = max(self._largest_batch, len(bits))
        return answers
