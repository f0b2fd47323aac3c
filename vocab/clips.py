"""Sources of frames: an array, or a file from which only the wanted frames are kept."""

import operator
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activexai.extras import require
from activexai.logic.formula import IndexArray

MAX_CLIP_BYTES = 2**30


class ArrayClip:
    """Frames in memory. Its clock counts frames."""

    def __init__(self, video: ArrayLike) -> None:
        self._video = video = np.asarray(video)
        shaped = video.ndim == 3 or (video.ndim == 4 and video.shape[3] <= 4)
        if not shaped or not video.size or video.dtype.kind not in "buif":
            raise ValueError(
                f"a video must be a numeric array (T, H, W) or (T, H, W, 3), not {video.dtype} {video.shape}"
            )
        self.starts = np.arange(len(video), dtype=float)
        self.duration = float(len(video))

    def frames(self, indices: IndexArray, stride: int = 1) -> NDArray[Any]:
        return self._video[indices, ::stride, ::stride]

    def moment(self, time: float) -> str:
        return f"frame {time:.0f}"

    def span(self, start: float, end: float) -> str:
        first, last = int(np.ceil(start)), int(np.ceil(end)) - 1
        return self.moment(first) if last <= first else f"frames {first}–{last}"


class FileClip:
    """A video file, decoded upright as RGB. Its clock counts seconds."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._stamp = self._stamped()
        # Headers often lack the frame count, so count packets, which needs no decoding.
        with self._stream() as stream:
            packets = (p for p in stream.container.demux(stream) if p.size and not p.is_discard)
            stamps = [packet.pts for packet in packets]
            step, time_base = 1 / float(stream.guessed_rate or 25), stream.time_base
        if not stamps:
            raise ValueError(f"{path} has no frames")
        if None in stamps:
            self.starts = np.arange(len(stamps)) * step
        else:
            self.starts = (np.sort(stamps) - min(stamps)) * float(time_base)
        self.duration = float(self.starts[-1]) + step

    def frames(self, indices: IndexArray, stride: int = 1) -> NDArray[np.uint8]:
        if self._stamped() != self._stamp:
            raise ValueError(f"{self.path} has changed since it was opened")
        wanted, pictures = set(indices.tolist()), list[NDArray[np.uint8]]()
        with self._stream() as stream:
            codec = stream.codec_context
            width, height = codec.width, codec.height
            if len(indices) * width * height * 3 > MAX_CLIP_BYTES * stride**2:
                raise ValueError(
                    f"{len(indices):,} frames of {self.path} need more than {MAX_CLIP_BYTES >> 30} GiB; "
                    "say how many the model needs with frames="
                )
            codec.thread_type = "AUTO"
            for index, frame in enumerate(stream.container.decode(stream)):
                if index in wanted:
                    picture = frame.to_ndarray(format="rgb24", width=width, height=height)
                    pictures.append(np.rot90(picture, round(frame.rotation / 90))[::stride, ::stride].copy())
                if len(pictures) == len(wanted):
                    break
        if not pictures:
            raise ValueError(f"no frame of {self.path} could be decoded")
        # A stream cut mid-group has a few more packets than frames; its last picture then stays up.
        places = np.minimum(np.searchsorted(sorted(wanted), indices), len(pictures) - 1)
        return np.stack([pictures[place] for place in places])

    def moment(self, time: float) -> str:
        return f"{time:.{self._digits}f} s"

    def span(self, start: float, end: float) -> str:
        return f"{start:.{self._digits}f}–{self.moment(end)}"

    def _stamped(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    @property
    def _digits(self) -> int:
        return 1 if self.duration >= 3 else 2

    @contextmanager
    def _stream(self) -> Iterator[Any]:
        av = require("av", "video")
        # An open file, not its name: FFmpeg would read a name such as "concat:a|b" as a protocol.
        with self.path.open("rb") as file:
            try:
                with av.open(file) as container:
                    if not container.streams.video:
                        raise ValueError(f"{self.path} has no video stream")
                    yield container.streams.best("video")
            except (av.FFmpegError, OSError) as error:
                raise ValueError(f"{self.path} cannot be read as a video: {error.strerror}") from None


Clip = ArrayClip | FileClip


def open_clip(video: str | os.PathLike[str] | ArrayLike) -> Clip:
    return FileClip(video) if isinstance(video, str | os.PathLike) else ArrayClip(video)


def kept_frames(clip: Clip, count: int | None) -> IndexArray:
    """All frames, or the one on show in the middle of each of so many equal parts of the time."""
    if count is None:
        return np.arange(len(clip.starts))
    if operator.index(count) < 1:
        raise ValueError(f"frames must be 1 or more, not {count}")
    middles = (np.arange(count) + 0.5) * clip.duration / count
    return np.searchsorted(clip.starts, middles, side="right") - 1
