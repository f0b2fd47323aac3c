import tracemalloc

import numpy as np
import pytest

from activexai.vocab import VideoTiles
from tests.helpers import write_video

RNG = np.random.default_rng(0)
CLIP = RNG.integers(0, 100, (5, 9, 10, 3), dtype=np.uint8)


def test_tiles_are_in_c_order():
    tiles = VideoTiles(np.zeros((4, 8, 8), np.uint8), fill=7)
    [clip] = tiles.inputs((np.arange(32) != 16 + 4 * 1 + 3)[None])
    assert (clip[2:, 2:4, 6:] == 7).all()
    assert clip.sum() == 7 * 8
    assert tiles.wording(23).name == "upper right in frames 2–3"


def blank(video, **options):
    tiles = VideoTiles(video, **options)
    return tiles.inputs(tiles.distribution.opposite[None])[0]


def test_fills():
    assert (blank(CLIP) == 128).all()
    assert (blank(CLIP / 255) == 0.5).all()
    assert (blank(CLIP, fill="frozen") == CLIP[0]).all()
    assert (blank(CLIP, fill=[1, 2, 3]) == [1, 2, 3]).all()
    assert (blank(CLIP, fill=CLIP[::-1]) == CLIP[::-1]).all()
    assert blank(CLIP, fill="blur").std() < CLIP.std() / 3
    assert blank(np.concatenate([CLIP, CLIP[..., :1]], axis=3))[0, 0, 0].tolist() == [128, 128, 128, 255]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fill": "pink"}, "unknown fill"),
        ({"fill": 300}, "uint8"),
        ({"fill": [1, 2]}, "shape"),
        ({"tiles": (1, 20, 1)}, "do not fit"),
        ({"tiles": (2, 2)}, "three"),
    ],
)
def test_bad_tiles(options, message):
    with pytest.raises(ValueError, match=message):
        blank(CLIP, **options)


def numbered(count, size=16):
    return [np.full((size, size, 3), place % 256, np.uint8) for place in range(count)]


def test_frames_are_sampled_evenly_in_time(tmp_path):
    steady = VideoTiles(write_video(tmp_path / "a.mkv", numbered(40)), frames=4)
    assert steady.video[:, 0, 0, 0].tolist() == [5, 15, 25, 35]
    assert steady.wording(16).name == "top left in 2.0–4.0 s"
    paused = write_video(tmp_path / "b.mkv", numbered(12), stamps=[0, *range(29, 40)])
    assert VideoTiles(paused, frames=4).video[:, 0, 0, 0].tolist() == [0, 0, 0, 7]
    assert VideoTiles(write_video(tmp_path / "c.mkv", numbered(2)), frames=4).video[:, 0, 0, 0].tolist() == [
        0,
        0,
        1,
        1,
    ]


def test_only_the_needed_frames_are_kept(tmp_path):
    path = write_video(tmp_path / "long.mkv", numbered(600, 128))
    tracemalloc.start()
    video = VideoTiles(path, frames=8).video
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * video.nbytes


def test_real_clips(data):
    upright, rotated = (VideoTiles(data / f"clips/rotated_{angle}.mov", frames=8).video for angle in (0, 90))
    assert (upright.shape, rotated.shape) == ((8, 320, 568, 3), (8, 568, 320, 3))
    for name, count in (("flipping_a_pancake.mkv", 310), ("eye_makeup.avi", 164), ("arm_wrestling.mp4", 280)):
        assert len(VideoTiles(data / "clips" / name).video) == count


def test_files_that_are_not_videos(tmp_path):
    (tmp_path / "a.mp4").write_text("not a video")
    with pytest.raises(ValueError, match="cannot be read as a video"):
        VideoTiles(tmp_path / "a.mp4")
    with pytest.raises(FileNotFoundError):
        VideoTiles(tmp_path / "b.mp4")
