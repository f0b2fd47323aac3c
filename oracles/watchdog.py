"""Ending work from outside: by Ctrl-C, or because it hangs, as a call of the model may.

On the main thread a hang ends as Ctrl-C would end it: a signal raises an exception inside it, so it stays on
its own thread and cleans up after itself. Signals reach no other thread, so there a stand-in does the work.
"""

import contextvars
import ctypes
import math
import queue
import signal
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import partial
from types import FrameType
from typing import Any, TypeVar

Done = TypeVar("Done")

_POLL_SECONDS = 0.05
# numba runs these from compiled code, which crashes or raises SystemError if they raise.
_NUMBA_CALLBACKS = ("_numba_unpickle", "typeof_pyval")
_this_thread = threading.local()


class Overdue(BaseException):
    """Like `KeyboardInterrupt`, it passes through a model's `except Exception`."""


@contextmanager
def noting_ctrl_c(note: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C calls `note`, and raises as usual wherever that is safe. The user's own handler is left alone."""

    def interrupt(_number: int, frame: FrameType | None) -> None:
        note()
        if not any(caller.f_code.co_name in _NUMBA_CALLBACKS for caller, _ in traceback.walk_stack(frame)):
            signal.signal(signal.SIGINT, signal.default_int_handler)  # this may be the clean-up below
            raise KeyboardInterrupt

    try:
        if _on_main_thread() and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, interrupt)
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)


class Watchdog:
    """Work may run `grace` seconds past the deadline or, if it began later, past its own start."""

    def __init__(self, grace: float) -> None:
        self._grace = grace
        self._deadline = self._limit = math.inf
        self._signalling = False
        #: Whether the work can be done on another thread, once that is known.
        self._movable: bool | None = None

    @contextmanager
    def watching(self, seconds: float) -> Iterator[None]:
        self._deadline = time.perf_counter() + seconds
        self._signalling = seconds < math.inf and _signals_arrive()
        try:
            if self._signalling:
                with self._alarm():
                    yield
            else:
                yield
        finally:
            self._deadline = math.inf

    def run(self, work: Callable[[], Done]) -> Done:
        """It raises `Overdue` if the work is ended."""
        if self._deadline == math.inf:
            return work()
        self._limit = max(self._deadline, time.perf_counter()) + self._grace
        try:
            return work() if self._signalling or self._movable is False else self._by_stand_in(work)
        finally:
            self._limit = math.inf

    @contextmanager
    def _alarm(self) -> Iterator[None]:
        """SIGURG is ignored by default, so a late one does no harm, and SIGALRM stays the model's own."""
        over, main = threading.Event(), threading.get_ident()

        def ring() -> None:
            over.wait(min(self._deadline - time.perf_counter(), threading.TIMEOUT_MAX))
            while not over.wait(_POLL_SECONDS):
                if time.perf_counter() > self._limit:
                    signal.pthread_kill(main, signal.SIGURG)

        def end_work(number: int, frame: FrameType | None) -> None:
            if time.perf_counter() > self._limit and _may_end(frame):
                self._limit = time.perf_counter() + self._grace  # for its clean-up
                raise Overdue
            if callable(previous):
                previous(number, frame)

        previous = signal.getsignal(signal.SIGURG)
        try:
            signal.signal(signal.SIGURG, end_work)
            threading.Thread(target=ring, name="activexai watchdog", daemon=True).start()
            yield
        finally:
            over.set()
            signal.signal(signal.SIGURG, previous)

    def _by_stand_in(self, work: Callable[[], Done]) -> Done:
        if "stand_in" not in vars(_this_thread):
            _this_thread.stand_in = _StandIn()
        outcome: Future[Done] = _this_thread.stand_in.start(work)
        try:
            while not wait([outcome], _POLL_SECONDS).done:
                if time.perf_counter() > self._limit:
                    raise Overdue
        except BaseException:
            vars(_this_thread).pop("stand_in").dismiss()
            raise
        if self._movable is None:
            # A model may be tied to its own thread, as one that holds an SQLite connection is.
            self._movable = not isinstance(outcome.exception(), Exception)
        return outcome.result() if self._movable else work()


class _StandIn:
    """A thread that works for another for as long as that lives, and never keeps the program from ending."""

    def __init__(self) -> None:
        self._jobs = queue.SimpleQueue[Any]()
        self._thread = threading.Thread(target=_serve, args=[self._jobs], name="activexai", daemon=True)
        self._thread.start()
        weakref.finalize(self, self._jobs.put, None)

    def start(self, work: Callable[[], Done]) -> Future[Done]:
        outcome = Future[Done]()
        self._jobs.put((partial(contextvars.copy_context().run, work), outcome))
        return outcome

    def dismiss(self) -> None:
        """Its work ends at the next line of Python that it reaches."""
        thread = ctypes.c_ulong(self._thread.ident or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(SystemExit))


def _serve(jobs: queue.SimpleQueue[Any]) -> None:
    for work, outcome in iter(jobs.get, None):
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        del work, outcome  # or an idle thread would keep the model in memory


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _signals_arrive() -> bool:
    """A handler that was not set from Python could not be put back."""
    return (
        _on_main_thread() and hasattr(signal, "pthread_kill") and signal.getsignal(signal.SIGURG) is not None
    )


def _may_end(innermost: FrameType | None) -> bool:
    """Only watched work is ended, and not during an import, which would leave a library half loaded."""
    for frame, _ in traceback.walk_stack(innermost):
        if frame.f_code is Watchdog.run.__code__:
            return True
        if (
            frame.f_code.co_filename.startswith("<frozen importlib")
            or frame.f_code.co_name in _NUMBA_CALLBACKS
        ):
            return False
    return False
