"""Asking a model in other processes, each of which loads it once."""

import hashlib
import pickle
import threading
from collections.abc import Callable, Sequence
from typing import Any

_MODELS_KEPT = 2
_loaded: dict[str, Any] = {}
_loading = threading.Lock()


def worker_count(n_jobs: int) -> int:
    if n_jobs == 0:
        raise ValueError("n_jobs must be a number of workers, or -1 for all")
    if n_jobs == 1:
        return 1
    from joblib import effective_n_jobs

    return int(effective_n_jobs(n_jobs))


class Shipped:
    """An object that joblib's workers keep between jobs, whichever back end they belong to.

    A job first names it by its digest alone, and is sent again with the pickle if the worker lacks it.
    """

    def __init__(self, model: Any) -> None:
        import cloudpickle

        try:
            self._pickled: bytes = cloudpickle.dumps(model)
        except (pickle.PicklingError, TypeError) as error:
            raise ValueError(
                f"n_jobs needs a model that can be pickled, and {error}. "
                "Load it inside the function instead, through functools.cache"
            ) from None
        self._digest = hashlib.sha256(self._pickled).hexdigest()

    def map(self, function: Callable[[Any, Any], Any], items: Sequence[Any], workers: int) -> list[Any]:
        """`function(model, item)` for each item."""
        from joblib import Parallel, delayed

        results: dict[int, Any] = {}
        for pickled in (None, self._pickled):
            if places := [place for place in range(len(items)) if place not in results]:
                jobs = (delayed(_run)(self._digest, pickled, function, items[place]) for place in places)
                # Without max_nbytes=None, large batches arrive read-only, unlike in a serial run.
                done = Parallel(workers, max_nbytes=None, batch_size=1)(jobs)
                results |= {place: result[0] for place, result in zip(places, done, strict=True) if result}
        return [results[place] for place in range(len(items))]


def _run(digest: str, pickled: bytes | None, function: Callable[[Any, Any], Any], item: Any) -> list[Any]:
    with _loading:
        if digest not in _loaded:
            if pickled is None:
                return []
            while len(_loaded) >= _MODELS_KEPT:
                del _loaded[next(iter(_loaded))]
            _loaded[digest] = pickle.loads(pickled)
        model = _loaded[digest]
    return [function(model, item)]
