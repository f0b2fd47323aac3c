"""Asking a model in other processes, each of which loads it once."""

import hashlib
import math
import pickle
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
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

    def each(
        self,
        function: Callable[[Any, Any], Any],
        items: Mapping[int, Any],
        workers: int,
        seconds: float = math.inf,
    ) -> Iterator[tuple[int, Any]]:
        """Each item's key with `function(model, item)` or the exception that it raised, as they finish.

        A killed worker is a `ChildProcessError`. After `seconds` without a result, it is a `TimeoutError`.
        """
        from multiprocessing import TimeoutError as Late

        from joblib import Parallel, delayed
        from joblib.externals.loky.process_executor import TerminatedWorkerError
        from joblib.parallel import get_active_backend

        pending, deadline = dict(items), time.perf_counter() + seconds
        options = {
            "max_nbytes": None,  # or large batches arrive read-only, unlike in a serial run
            "batch_size": 1,
            "return_as": "generator_unordered"
            if get_active_backend()[0].supports_return_generator
            else "list",
        }
        try:
            for pickled in (None, self._pickled):
                jobs = [delayed(_run)(self._digest, pickled, function, *job) for job in pending.items()]
                left = max(0, deadline - time.perf_counter()) if seconds < math.inf else None
                for key, result in filter(
                    None, Parallel(workers, timeout=left, **options)(jobs) if jobs else ()
                ):
                    del pending[key]
                    yield key, result
        except TerminatedWorkerError as error:
            raise ChildProcessError(
                "a worker process died: it was killed, ran out of memory, or crashed in the model"
            ) from error
        except Late:
            raise TimeoutError("a worker gave no answer in time") from None


def _run(
    digest: str, pickled: bytes | None, function: Callable[[Any, Any], Any], key: int, item: Any
) -> tuple[int, Any] | None:
    with _loading:
        if digest not in _loaded:
            if pickled is None:
                return None
            while len(_loaded) >= _MODELS_KEPT:
                del _loaded[next(iter(_loaded))]
            _loaded[digest] = pickle.loads(pickled)
        model = _loaded[digest]
    try:
        return key, function(model, item)
    except Exception as error:  # raised, it would make joblib drop the other workers' results
        return key, _portable(error)


def _portable(error: Exception) -> Exception:
    """The error with its traceback as a note. One that cannot be unpickled would break the whole pool."""
    import cloudpickle

    trace = "".join(traceback.format_tb(error.__traceback__))
    try:
        copy: Exception = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    copy.__notes__ = [*getattr(error, "__notes__", ()), f"In a worker:\n{trace}"]
    return copy
