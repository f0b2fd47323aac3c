"""Limits on calls and time, and the progress bar that shows them."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from activexai.evidence import INTERRUPTED
from activexai.oracles.watchdog import Done, Overdue, Watchdog, noting_ctrl_c

_RESERVED_SHARE, _RESERVED_CALLS = 0.2, 60
# A call that is under way when the time is up has been paid for, so it gets a little longer.
_GRACE_SECONDS, _GRACE_SHARE = 1.0, 0.05
_SETTING_UP_SECONDS = 30


class Stopped(Exception):
    """A question must end now with what it has; the message says why."""


#: What ends a question early, with a partial result.
STOPS = (Stopped, KeyboardInterrupt)


def stop_reason(stop: BaseException) -> str:
    return INTERRUPTED if isinstance(stop, KeyboardInterrupt) else str(stop)


class Budget:
    """Shared by all the questions to one explainer. The clock runs only while one is being answered."""

    def __init__(self, max_calls: int | None, max_seconds: float | None, *, progress: bool) -> None:
        for name, limit in (("max_calls", max_calls), ("max_seconds", max_seconds)):
            if limit is not None and not limit > 0:
                raise ValueError(f"{name} must be above 0, not {limit}")
        self.max_calls = math.inf if max_calls is None else max_calls
        self.max_seconds = math.inf if max_seconds is None else max_seconds
        self.calls = self._reported = 0
        self._progress = progress
        #: Whether there was a Ctrl-C during the current question.
        self.interrupted = False
        self._seconds_before = 0.0
        self._started: float | None = None
        self._grace = _GRACE_SECONDS + _GRACE_SHARE * self.max_seconds
        self._watchdog = Watchdog(self._grace)
        self._reserve = (0.0, 0.0)
        self._bar: Any = None

    @property
    def calls_left(self) -> float:
        return self.max_calls - self.calls

    @property
    def seconds(self) -> float:
        """The time that the current question has taken."""
        return 0.0 if self._started is None else time.perf_counter() - self._started

    @property
    def seconds_left(self) -> float:
        return self.max_seconds - self._seconds_before - self.seconds

    @property
    def patience(self) -> float:
        """How long to wait for something that is under way."""
        return max(0, self.seconds_left) + self._grace

    @contextmanager
    def question(self, name: str) -> Iterator[None]:
        """A stop that leaves no partial result to give ends as a `TimeoutError`."""
        from tqdm import tqdm

        self._started = time.perf_counter()
        seconds = _RESERVED_SHARE * self.seconds_left if self.max_seconds < math.inf else 0
        self._reserve = (min(_RESERVED_SHARE * self.calls_left, _RESERVED_CALLS), seconds)
        total = self.calls_left if self.max_calls < math.inf else None
        # Even a hidden bar makes a semaphore, which a killed worker would leak. `None` shows it only on a terminal.
        bar = (
            tqdm(desc=name, total=total, unit=" calls", delay=1, leave=False, disable=None)
            if self._progress
            else nullcontext()
        )
        with bar as self._bar:
            try:
                with self._watchdog.watching(self.seconds_left), noting_ctrl_c(self.interrupt):
                    yield
            except Stopped as stop:
                raise TimeoutError(f"there is no answer: {stop}") from None
            except Exception as error:
                if self.interrupted:  # NumPy, for one, can turn Ctrl-C into an error of its own
                    raise KeyboardInterrupt from error
                raise
            finally:
                self._seconds_before, self._started = self._seconds_before + self.seconds, None
                self.interrupted = False

    def interrupt(self) -> None:
        self.interrupted = True

    def within_time(self, work: Callable[[], Done], doing: str) -> Done:
        """For work that cannot look at the clock itself."""
        try:
            return self._watchdog.run(work)
        except Overdue:
            raise self.overdue(doing) from None

    def setting_up(self, work: Callable[[], Done]) -> Done:
        """Reading a model is not charged to the questions, but it runs the model, which may hang."""
        watchdog = Watchdog(_SETTING_UP_SECONDS)
        try:
            with watchdog.watching(self.max_seconds):
                return watchdog.run(work)
        except Overdue:
            seconds = self.max_seconds + _SETTING_UP_SECONDS
            raise TimeoutError(
                f"the model was not read within {seconds:g} s; raise max_seconds, or pass white_box=False"
            ) from None

    def overdue(self, doing: str = "") -> Stopped:
        return Stopped(f"the budget of {self.max_seconds:g} s ran out{f' while {doing}' if doing else ''}")

    def spend(self, calls: int) -> None:
        self.calls += calls
        if self._bar is not None:
            self._bar.update(calls)

    def report_calls(self) -> int:
        """The calls since this was last asked."""
        calls, self._reported = self.calls - self._reported, self.calls
        return calls

    def check_time(self, reserved: float = 0) -> None:
        if self.interrupted:  # it was put off, or an optional step took it for its own end
            raise KeyboardInterrupt
        if self.seconds_left <= reserved:
            raise self.overdue()

    def check_calls(self, reserved: float = 0) -> None:
        if self.calls_left < reserved + 1:
            raise Stopped(f"the budget of {self.max_calls:,} calls ran out")

    def check_reserve(self) -> None:
        """Stop a search while enough is left to measure the error of its best answer."""
        calls, seconds = self._reserve
        self.check_calls(calls)
        self.check_time(seconds)
