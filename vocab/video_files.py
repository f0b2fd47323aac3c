"""Frames from a video file, through PyAV. Only the packets that the wanted frames depend on are decoded."""

import array
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from activexai.extras import require
from activexai.logic.formula import BoolArray, Floats, IndexArray
from activexai.logic.limits import FRAMES, PIXELS

# By default PyAV makes up missing timestamps, and FFmpeg opens the files and addresses that a playlist names.
_OPTIONS = {"fflags": "-genpts", "protocol_whitelist": "none"}
# Not every codec's key frames stand alone: an animated PNG calls every frame one.
_WITH_KEY_FRAMES = {
    *("av1", "h264", "hevc", "mpeg1video", "mpeg2video", "mpeg4", "vp8", "vp9", "wmv2", "wmv3"),
    *("dnxhd", "dvvideo", "ffv1", "mjpeg", "prores", "rawvideo"),
}


@contextmanager
def video_stream(path: Path) -> Iterator[Any]:
    av = require("av", "video")
    # An open file, not its name: FFmpeg would read a name such as "concat:a|b" as a protocol.
    with path.open("rb") as file:
        try:
            with av.open(file, container_options=_OPTIONS) as container:
                if not container.streams.video:
                    raise ValueError(f"{path} has no video stream")
                if (stream := container.streams.best("video")) is None or stream.codec_context is None:
                    raise ValueError(f"{path} cannot be read as a video: its codec is unknown")
                PIXELS.check(stream.codec_context.width * stream.codec_context.height, f"a frame of {path}")
                yield stream
        except (av.FFmpegError, OSError) as error:
            raise ValueError(f"{path} cannot be read as a video: {error.strerror}") from None


@dataclass(frozen=True, eq=False)
class Index:
    """The timestamp and the packet of each frame, in the order shown, and the same for the key frames."""

    stamps: NDArray[np.int64]
    packets: IndexArray
    key_stamps: NDArray[np.int64]
    key_packets: IndexArray

    def frame_at(self, stamp: int) -> int:
        return int(np.searchsorted(self.stamps, stamp, side="right")) - 1

    def refuted_by(self, frame: Any) -> bool:
        """Whether a frame shows that decoding did not begin at a true key frame."""
        return bool(frame.is_corrupt or (not frame.key_frame and frame.pts in self.key_stamps))

    def needed(self, wanted: IndexArray) -> BoolArray:
        """The packets from each frame's key frame up to its own."""
        before = np.searchsorted(self.key_stamps, self.stamps[wanted], side="right")
        needed = np.zeros(self.packets[wanted].max() + 1, bool)
        for first, last in zip(np.r_[0, self.key_packets][before], self.packets[wanted], strict=True):
            needed[first : last + 1] = True
        return needed


def scan(stream: Any, name: object) -> tuple[Floats, float, Index | None]:
    """When each frame starts and when the last ends, in seconds, and an index if the timestamps allow one.

    Headers often lack even the number of frames, so this reads every packet. It decodes none.
    """
    FRAMES.check(stream.frames, name)
    found, flags, end, timed = array.array("q"), bytearray(), -np.inf, True
    for packet in _packets(stream):
        found.append((packet.dts if packet.pts is None else packet.pts) or 0)
        flags += bytes((packet.is_keyframe, not packet.is_discard))
        end, timed = max(end, found[-1] + (packet.duration or 0)), timed and packet.pts is not None
        FRAMES.check(len(found), name)
    stamps, (key, shown) = np.array(found), np.frombuffer(flags, bool).reshape(-1, 2).T
    keys, packets = np.flatnonzero(key), np.flatnonzero(shown)
    if not len(packets):
        raise ValueError(f"{name} has no frames")
    step, tick = 1 / float(stream.guessed_rate or 25), float(stream.time_base)
    if len(np.unique(stamps)) < len(stamps) or (np.diff(stamps[keys]) < 0).any():  # no clock, or several
        return np.arange(len(packets), dtype=float) * step, len(packets) * step, None
    if len(keys) and (decodable := stamps[packets] >= stamps[keys[0]]).any():
        packets = packets[decodable]  # a cut may leave others before the first key frame
    # AVI and ASF stamp frames in the order of decoding, which B-frames make differ from the order shown.
    timed &= not (stream.codec_context.has_b_frames and (np.diff(stamps) > 0).all())
    packets = packets[np.argsort(stamps[packets])]
    starts, last = (stamps[packets] - stamps[packets[0]]) * tick, float(end - stamps[packets[-1]]) * tick
    held = last if last > 1.5 * step else step  # a screen recording may end on a long still
    keys = keys if stream.codec_context.codec.canonical_name in _WITH_KEY_FRAMES else keys[:1]
    index = Index(stamps[packets], packets, stamps[keys], keys) if timed else None
    return starts, float(starts[-1] + held), index


def decoded(stream: Any, needed: BoolArray | None) -> Iterator[Any]:
    """Skipping packets, unlike a seek, lands on the same frame in every container."""
    codec = stream.codec_context
    codec.thread_type = "AUTO"
    marked = zip(itertools.repeat(True) if needed is None else needed, _packets(stream), strict=False)
    for decoding, run in itertools.groupby(marked, key=lambda pair: pair[0]):
        if decoding:
            for _, packet in run:
                yield from codec.decode(packet)
            yield from codec.decode(None)
            codec.flush_buffers()


def upright(frame: Any, width: int, height: int) -> NDArray[np.uint8]:
    """As RGB, and turned as a player would. The size may change within a stream."""
    picture: NDArray[np.uint8] = frame.to_ndarray(format="rgb24", width=width, height=height)
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return picture
    # The matrix takes (x, y) to (a x + c y, b x + d y). `frame.rotation` takes a mirror for half a turn.
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    if abs(b) > abs(a):
        picture, a, d = picture.swapaxes(0, 1), c, b
    return picture[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]


def _packets(stream: Any) -> Iterator[Any]:
    return (packet for packet in stream.container.demux(stream) if packet.size)
