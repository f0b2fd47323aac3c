"""Videos, images and maps as cameras, editors and Windows save them."""

import av
import numpy as np
import pytest
from PIL import Image

from activexai import Explainer
from activexai.cli import main
from activexai.report.files import save
from activexai.vocab import Grid, ImageTiles, VideoTiles, clips
from activexai.vocab.clips import FileClip
from tests.helpers import write_video

RNG = np.random.default_rng(0)
PANORAMA = RNG.integers(256, size=(32, 100, 3), dtype=np.uint8)
PAN = [np.ascontiguousarray(PANORAMA[:, left : left + 32]) for left in range(60)]
PICTURE = RNG.integers(256, size=(4, 6, 3), dtype=np.uint8)
B_FRAMES = "bframes=3:b-adapt=0:scenecut=0"


def encode(path, frames, codec="h264", pixels="yuv420p", options=None, prepare=lambda stream: None):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=10, options=options)
        context = stream.codec_context
        (context.height, context.width), context.pix_fmt, context.gop_size = frames[0].shape[:2], pixels, 10
        prepare(stream)
        for picture in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    return path


def every_frame(path):
    with av.open(str(path)) as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


@pytest.fixture
def decodes(monkeypatch):
    """For each pass over a file, how many frames were decoded."""
    counts, decoded = [], clips.decoded

    def counting(*arguments):
        counts.append(0)
        for frame in decoded(*arguments):
            counts[-1] += 1
            yield frame

    monkeypatch.setattr(clips, "decoded", counting)
    return counts


@pytest.mark.parametrize(
    ("name", "codec", "options", "skips"),
    [
        ("a.mp4", "h264", {"x264-params": B_FRAMES}, True),
        ("open groups.mkv", "h264", {"x264-params": f"{B_FRAMES}:open-gop=1"}, True),
        ("a.ts", "mpeg2video", {"bf": "2"}, True),
        ("a.avi", "mpeg4", {}, True),
        ("gradual refresh.mp4", "h264", {"x264-params": "intra-refresh=1"}, False),
        ("reordered.avi", "h264", {"x264-params": B_FRAMES}, False),
        ("reordered.asf", "h264", {"x264-params": B_FRAMES}, False),
        ("bare.h264", "h264", {"x264-params": B_FRAMES}, False),
        ("a.apng", "apng", {}, False),
    ],
)
def test_skipping_gives_the_frames_of_a_full_decode(name, codec, options, skips, tmp_path, decodes):
    path = encode(tmp_path / name, PAN, codec, "rgb24" if codec == "apng" else "yuv420p", options)
    clip, expected = FileClip(path), every_frame(path)
    for first in range(12):
        wanted = np.array([first + 45, first, first + 45])
        assert np.array_equal(clip.frames(wanted), expected[wanted])
    assert not skips or (len(decodes), max(decodes) < 30) == (12, True)


def test_recordings_that_were_cut_or_joined(tmp_path):
    whole = encode(tmp_path / "a.ts", PAN, options={"x264-params": B_FRAMES}).read_bytes()
    for content in (whole[len(whole) // 188 // 4 * 188 :], whole * 2):
        (tmp_path / "b.ts").write_bytes(content)
        assert np.array_equal(VideoTiles(tmp_path / "b.ts").video, every_frame(tmp_path / "b.ts"))


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_video_is_turned_as_a_player_turns_it(turns, mirrored, tmp_path):
    def flag(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    path = encode(tmp_path / "a.mov", [PICTURE], "png", "rgb24", prepare=flag)
    assert np.array_equal(VideoTiles(path).video[0], np.rot90(PICTURE, turns)[:, :: -1 if mirrored else 1])


@pytest.mark.parametrize("pixels", ["gray", "gray16le", "yuv420p10le", "bgra"])
def test_a_video_of_one_grey_frame(pixels, tmp_path):
    path = encode(tmp_path / "a.mkv", [np.full((8, 8, 3), 40, np.uint8)], "ffv1", pixels)
    video = VideoTiles(path, frames=4).video
    assert (video.shape, video.dtype) == ((4, 8, 8, 3), np.uint8)
    assert np.abs(video - 40.0).max() <= 2


def test_a_recording_that_ends_on_a_long_still(tmp_path):
    with av.open(str(tmp_path / "a.mov"), "w") as container:
        stream = container.add_stream("png", rate=10)
        stream.codec_context.width = stream.codec_context.height = 4
        stream.codec_context.pix_fmt = "rgb24"
        for level in range(10):
            [packet] = stream.encode(av.VideoFrame.from_ndarray(np.full((4, 4, 3), level, np.uint8), "rgb24"))
            packet.duration = 31 if level == 9 else 1
            container.mux(packet)
    assert VideoTiles(tmp_path / "a.mov", frames=4).video[:, 0, 0, 0].tolist() == [5, 9, 9, 9]


def test_a_report_reads_a_long_video_once_and_only_in_part(tmp_path, decodes):
    path = encode(tmp_path / "a.mp4", [np.full((16, 16, 3), 255, np.uint8)] * 4100, "mpeg4")
    explainer = Explainer(lambda videos: videos[:, 0, 0, 0, 0] > 200, VideoTiles(path, frames=2))
    results = [explainer.why(), explainer.why_not()]
    for name in ("a.html", "a.json"):
        decodes.clear()
        save(results, tmp_path / name)
        assert decodes == [240]


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video("private.mkv", PAN[:2])
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile private.mkv\n")
    with pytest.raises(ValueError, match="cannot be read as a video"):
        VideoTiles("a.mp4")


def turned(image, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif)


GREY, DEEP = PICTURE[..., 0], PICTURE[..., 0].astype(np.uint16) * 257 - 1
ALPHA = np.dstack([PICTURE, GREY])
IMAGES = {
    "turned.png": (PICTURE, turned),
    "turned.tiff": (PICTURE, turned),
    "palette.png": (PICTURE, lambda image, path: image.quantize().save(path)),
    "palette.gif": (PICTURE, Image.Image.save),
    "print.tiff": (PICTURE, lambda image, path: image.convert("CMYK").save(path)),
    "alpha.png": (ALPHA, Image.Image.save),
    "grey.png": (GREY, Image.Image.save),
    "deep.png": (DEEP, Image.Image.save),
    "deep.pgm": (DEEP, lambda image, path: image.convert("I").save(path)),
    "big-endian.tiff": (DEEP, lambda _, path: Image.fromarray(DEEP.astype(">u2")).save(path)),
}


@pytest.mark.parametrize("name", IMAGES)
def test_an_image_is_what_a_viewer_shows(name, tmp_path):
    expected, write = IMAGES[name]
    write(Image.fromarray(expected), tmp_path / name)
    np.testing.assert_array_equal(ImageTiles(tmp_path / name).image, expected, strict=True)


def test_a_damaged_image_or_mask_is_named(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PANORAMA).save("a.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "a.png").read_bytes()[:500])
    (tmp_path / "cut.npz").write_bytes(b"PK\3\4")
    assert main(["image", "cut.png"]) == main(["image", "a.png", "--masks", "cut.npz"]) == 2
    image, mask = capsys.readouterr().err.splitlines()
    assert "cut.png cannot be read as an image" in image
    assert "cut.npz cannot be read as masks" in mask


MAP = "type octile\nheight 2\nwidth 3\nmap\n.@.\nT..\n"


@pytest.mark.parametrize(
    "content",
    [
        (MAP + "\n \n").replace("\n", "\r\n").encode(),
        MAP.replace("\n", "\r").encode(),
        MAP.replace("\n", " \n").encode("utf-8-sig"),
        MAP.replace("\n", "\r\n").encode("utf-16"),
        f"Büro map\n\n{MAP.strip()}".encode("cp1252"),
        b"\n" * 200_000 + MAP.encode(),
    ],
    ids=["CRLF", "CR", "marked", "UTF-16", "titled", "blank lines"],
)
def test_a_map_as_people_save_it(content, tmp_path):
    (tmp_path / "a.map").write_bytes(content)
    assert Grid.read(tmp_path / "a.map").blocked.tolist() == [[False, True, False], [True, False, False]]
