"""Running a piece of work in a process of its own, and summing up its answers."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import joblib

from activexai import Result
from experiments.peers import run_job

ROOT = Path(__file__).parents[2]
HEADER = ["work", "tool", "calls", "seconds", "worst", "peak MB", "size", "held", "peer / ours"]


@dataclass(frozen=True)
class Answer:
    seconds: float
    size: int | None
    #: Whether a check made here, on the real model, bore it out.
    held: bool
    calls: int | None = None

    @classmethod
    def of(cls, result: Result, held: object, size: int | None = None) -> "Answer":
        size = len(result.variables) if size is None else size
        return cls(result.seconds, size, bool(held) and result.evidence.kind != "partial", result.calls)


@dataclass(frozen=True)
class Measured:
    tool: str
    answers: Sequence[Answer]
    megabytes: float | None = None

    def median(self, field: str) -> float | None:
        values = [value for answer in self.answers if (value := getattr(answer, field)) is not None]
        return median(values) if values else None


def apart(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """What it returns, and the peak megabytes of its process."""
    return run_job([sys.executable, "-m", __name__], (work, arguments), ROOT)


def ours(work: Callable[..., list[Answer]], *arguments: Any) -> Measured:
    return Measured("activexai", *apart(work, *arguments))


def rows(work: str, own: Measured, *peers: Measured) -> Iterator[list[object]]:
    """Medians, but for the worst time."""
    for one in (own, *peers):
        ratios = [
            f"{theirs / mine:,.1f}× {name}"
            for name, field in (("calls", "calls"), ("time", "seconds"))
            if one is not own and (theirs := one.median(field)) and (mine := own.median(field))
        ]
        yield [
            work if one is own else "",
            one.tool,
            shown(one.median("calls"), ",.0f"),
            seconds(one.median("seconds")),
            seconds(max(answer.seconds for answer in one.answers)),
            shown(one.megabytes, ",.0f"),
            shown(one.median("size"), "g"),
            f"{sum(answer.held for answer in one.answers)} of {len(one.answers)}",
            ", ".join(ratios),
        ]


def shown(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def seconds(value: float | None) -> str:
    return shown(value, ".2g" if value is not None and value < 10 else ".0f")


if __name__ == "__main__":
    function, given = joblib.load(sys.argv[1])
    joblib.dump(function(*given), sys.argv[1])
