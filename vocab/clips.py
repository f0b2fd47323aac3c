"""Sources of frames: an array, or a file from which only the wanted frames are kept."""

import math
import operator
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activexai.logic.formula import IndexArray
from activexai.logic.limits import CLIP_BYTES, FRAMES, PIXELS
from activexai.vocab.footage import Picture
from activexai.vocab.video_files import decoded, scan, upright, video_stream

#: A stream that was cut mid-group has a few more packets than frames; its last picture then stays up.
_LOST_FRAMES = 16
_QUICK_FRAMES, _CLOSE = 4_000, 0.01


class ArrayClip:
    """Frames in memory. Its clock counts frames."""

    def __init__(self, video: ArrayLike) -> None:
        self._video = video = np.asarray(video)
        shaped = video.ndim == 3 or (video.ndim == 4 and video.shape[3] <= 4)
        if not shaped or not video.size or video.dtype.kind not in "buif":
            raise ValueError(
                f"a video must be a numeric array (T, H, W) or (T, H, W, 3), not {video.dtype} {video.shape}"
            )
        FRAMES.check(len(video), "the video")
        PIXELS.check(video.shape[1] * video.shape[2], "a frame of the video")
        self.starts = np.arange(len(video), dtype=float)
        self.duration = float(len(video))

    def frames(self, indices: IndexArray, stride: int = 1) -> NDArray[Any]:
        if len(indices) > len(self._video):  # otherwise it is no more than the user holds already
            _check_size(len(indices), self._video[0].nbytes, "the video")
        return self._video[indices, ::stride, ::stride]

    def quickest(self, indices: IndexArray) -> IndexArray:
        return indices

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
        with video_stream(self.path) as stream:
            self.starts, self.duration, self._index = scan(stream, path)
            self._size = stream.codec_context.width, stream.codec_context.height

    def frames(self, indices: IndexArray, stride: int = 1) -> NDArray[np.uint8]:
        if self._stamped() != self._stamp:
            raise ValueError(f"{self.path} has changed since it was opened")
        _check_size(len(indices), 3 * math.prod(self._size) // stride**2, self.path)
        wanted, places = np.unique(indices, return_inverse=True)
        # Some key frames, such as those of a gradual refresh, are not enough to begin from.
        pictures = self._skipping(wanted, stride) or self._in_full(wanted, stride)
        return np.stack([pictures[place] for place in places])

    def quickest(self, indices: IndexArray) -> IndexArray:
        """For a preview of a long video: each frame moved to a key frame, where one is close."""
        index = self._index
        keys = np.flatnonzero(np.isin(index.stamps, index.key_stamps)) if index else indices[:0]
        if len(self.starts) <= _QUICK_FRAMES or not len(keys):
            return indices
        times, key_times = self.starts[indices], self.starts[keys]
        nearest = keys[np.searchsorted((key_times[:-1] + key_times[1:]) / 2, times)]
        return np.where(np.abs(self.starts[nearest] - times) < _CLOSE * self.duration, nearest, indices)

    def _skipping(self, wanted: IndexArray, stride: int) -> list[Picture] | None:
        if (index := self._index) is None:
            return None
        pictures, stamps = list[Picture](), index.stamps[wanted].tolist()
        with suppress(ValueError), video_stream(self.path) as stream:
            for frame in decoded(stream, index.needed(wanted)):
                if index.refuted_by(frame):
                    break
                if frame.pts == stamps[len(pictures)]:
                    pictures.append(self._picture(frame, stride))
                if len(pictures) == len(wanted):
                    return pictures
        return None

    def _in_full(self, wanted: IndexArray, stride: int) -> list[Picture]:
        """Where a frame is lost, the one before it stays up."""
        pictures, last, number = list[Picture](), None, -1

        def keep(frame: Any, before: float) -> None:
            if (count := int(np.searchsorted(wanted, before)) - len(pictures)) > 0:
                pictures.extend([self._picture(frame, stride)] * count)

        with video_stream(self.path) as stream:
            for frame in decoded(stream, None):
                number = (
                    self._index.frame_at(frame.pts) if self._index and frame.pts is not None else number + 1
                )
                keep(last or frame, before=number)
                keep(last := frame, before=number + 1)
                if len(pictures) == len(wanted):
                    return pictures
            if last is None or number + _LOST_FRAMES < 0.75 * len(self.starts):
                raise ValueError(
                    f"only {number + 1:,} of the {len(self.starts):,} frames of {self.path} can be decoded"
                )
            keep(last, before=math.inf)
        return pictures

    def _picture(self, frame: Any, stride: int) -> Picture:
        return upright(frame, *self._size)[::stride, ::stride].copy()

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


Clip = ArrayClip | FileClip


def open_clip(video: str | os.PathLike[str] | ArrayLike) -> Clip:
    return FileClip(video) if isinstance(video, str | os.PathLike) else ArrayClip(video)


def kept_frames(clip: Clip, count: int | None) -> IndexArray:
    """All frames, or the one on show in the middle of each of so many equal parts of the time."""
    if count is None:
        return np.arange(len(clip.starts))
    if operator.index(count) < 1:
        raise ValueError(f"frames must be 1 or more, not {count}")
    FRAMES.check(count, f"frames={count}")
    middles = (np.arange(count) + 0.5) * clip.duration / count
    return np.searchsorted(clip.starts, middles, side="right") - 1


def _check_size(count: int, each: int, name: object) -> None:
    CLIP_BYTES.check(
        count * each, f"{name}, at {count:,} frames,", "say how many the model needs with frames="
    )
