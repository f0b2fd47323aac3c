"""A whole video, small enough to keep with a result. It is read from its source only when a report needs it."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from activexai.extras import require

Picture = NDArray[np.uint8]


class Reel(NamedTuple):
    """Frames that are evenly spaced in time, the period of each and, where masks move, its pixels' variables."""

    frames: Sequence[Picture]
    periods: NDArray[np.intp]
    segments: NDArray[np.unsignedinteger] | None


@dataclass(frozen=True, eq=False)
class Footage:
    """A reel, with its frames as the bytes of an MP4 file."""

    video: NDArray[np.uint8]
    periods: NDArray[np.intp]
    segments: NDArray[np.unsignedinteger] | None

    def reel(self) -> Reel | None:
        with require("av", "video").open(io.BytesIO(self.video.tobytes()), format="mp4") as container:
            frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
        return Reel(frames, self.periods, self.segments)


class Unread:
    def __init__(self, read: Callable[[], Reel]) -> None:
        self._read = read

    def reel(self) -> Reel | None:
        with suppress(
            OSError, ValueError
        ):  # the file may be gone or changed; the model's frames then stand in
            return self._read()
        return None

    def stored(self) -> Footage | None:
        with suppress(ModuleNotFoundError):
            if reel := self.reel():
                return Footage(np.frombuffer(as_mp4(reel.frames, 10), np.uint8), reel.periods, reel.segments)
        return None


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
