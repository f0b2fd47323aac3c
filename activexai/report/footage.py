"""A whole video, small enough to keep with a result. It is read from its source only when a report needs it."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from activexai.extras import require

Picture = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Footage:
    """Frames that are evenly spaced in time, as the bytes of an MP4 file."""

    video: NDArray[np.uint8]

    def frames(self) -> list[Picture] | None:
        with require("av", "video").open(io.BytesIO(self.video.tobytes()), format="mp4") as container:
            return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


class Unread:
    def __init__(self, read: Callable[[], Picture]) -> None:
        self._read = read

    def frames(self) -> list[Picture] | None:
        with suppress(OSError, ValueError):  # the file may be gone, and the model's own frames then stand in
            return list(self._frames)
        return None

    def stored(self) -> Footage | None:
        with suppress(ModuleNotFoundError):
            if frames := self.frames():
                return Footage(np.frombuffer(as_mp4(frames, 10), np.uint8))
        return None

    @cached_property
    def _frames(self) -> Picture:
        return self._read()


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
