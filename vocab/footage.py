"""A whole video, small enough to keep with a result. It is read from its source only when a report needs it."""

import io
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from activexai.extras import require
from activexai.logic.limits import CLIP_BYTES

Picture = NDArray[np.uint8]


class Reel(NamedTuple):
    """Frames that are evenly spaced in time, the period of each and, where masks move, its pixels' variables."""

    frames: Sequence[Picture]
    periods: NDArray[np.intp] | None
    segments: NDArray[np.unsignedinteger] | None


@dataclass(frozen=True, eq=False)
class Footage:
    """A reel, with its frames as the bytes of an MP4 file."""

    video: NDArray[np.uint8]
    #: A saved result may have neither. Its frames are then shared evenly among the periods.
    periods: NDArray[np.intp] | None = None
    segments: NDArray[np.unsignedinteger] | None = None

    def reel(self) -> Reel | None:
        av, frames = require("av", "video"), list[Picture]()
        with av.open(io.BytesIO(self.video.tobytes()), format="mp4") as container:
            stated = None if self.periods is None else len(self.periods)
            for count, frame in enumerate(itertools.islice(container.decode(video=0), stated), 1):
                CLIP_BYTES.check(3 * frame.width * frame.height * (stated or count), "the saved video")
                frames.append(frame.to_ndarray(format="rgb24"))
        return Reel(frames, self.periods, self.segments)


class Unread:
    def __init__(self, read: Callable[[], Reel]) -> None:
        self._read = read

    def reel(self) -> Reel | None:
        if (latest := _LATEST.get(None)) is None:
            return self._read_now()
        if self not in latest:
            latest.clear()
            latest[self] = self._read_now()
        return latest[self]

    @cached_property
    def stored(self) -> Footage | None:
        with suppress(ModuleNotFoundError):
            if reel := self.reel():
                return Footage(np.frombuffer(as_mp4(reel.frames, 10), np.uint8), reel.periods, reel.segments)
        return None

    def _read_now(self) -> Reel | None:
        try:
            return self._read()
        except (OSError, ValueError):  # the file is gone or changed; the model's frames then stand in
            return None


_LATEST: ContextVar[dict[Unread, Reel | None]] = ContextVar("latest")


@contextmanager
def reading_once() -> Iterator[None]:
    """Meanwhile, results in a row about one video share its frames. Afterwards none are held."""
    token = _LATEST.set({})
    try:
        yield
    finally:
        _LATEST.reset(token)


def as_mp4(frames: Iterable[Picture], rate: float) -> bytes:
    """H.264, which browsers and slides play. It needs even sides, so an odd one gains a line."""
    av, buffer = require("av", "video"), io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream(
            "h264", rate=Fraction(rate).limit_denominator(100), options={"preset": "veryfast"}
        )
        for place, frame in enumerate(_even(frames)):
            if not place:
                codec = stream.codec_context
                (codec.height, codec.width), codec.pix_fmt, codec.gop_size = frame.shape[:2], "yuv420p", 15
                codec.options["crf"] = "24" if max(frame.shape) > 128 else "4"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return buffer.getvalue()


def _even(frames: Iterable[Picture]) -> Iterator[Any]:
    return (np.pad(one, ((0, one.shape[0] % 2), (0, one.shape[1] % 2), (0, 0)), "edge") for one in frames)
