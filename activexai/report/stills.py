"""Frames with some parts lit or hidden, as RGB arrays."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from activexai.vocab.footage import Picture
from activexai.vocab.scenes import ClipScene

_DIMMED, _LIFT, _OUTLINE = 0.4, 20, (240, 228, 66)
_LEAST_SIDE = 320


def enlarged(values: NDArray[Any]) -> NDArray[Any]:
    """By a whole factor, so that the pixels of a small input stay sharp."""
    factor = max(1, _LEAST_SIDE // max(values.shape[:2]))
    return values.repeat(factor, axis=0).repeat(factor, axis=1)


def dimmed(frame: Picture, marked: NDArray[np.bool_]) -> Picture:
    """Darker outside the marked pixels, and a little grey, since dimming alone would not show on black."""
    return np.where(marked[..., None], frame, (_DIMMED * np.arange(256) + _LIFT).astype(np.uint8)[frame])


def lit(frame: Picture, marked: NDArray[np.bool_]) -> Picture:
    from scipy.ndimage import minimum_filter

    frame, marked = enlarged(frame), enlarged(marked)
    picture = dimmed(frame, marked)
    picture[marked & ~minimum_filter(marked, 5, mode="constant")] = _OUTLINE
    return picture


def hidden(frame: Picture, blank: Picture, marked: NDArray[np.bool_]) -> Picture:
    return enlarged(np.where(marked[..., None], blank, frame))


def strip(
    scene: ClipScene, variables: Sequence[int] | NDArray[Any], *, hiding: bool, most: int = 8
) -> list[tuple[Picture, str]]:
    """Some of the scene's frames, each with its caption."""
    count = min(most, len(scene.frames))
    pictures = []
    for place in ((np.arange(count) + 0.5) * len(scene.frames) / count).astype(int).tolist():
        frame, marked = scene.originals[place], np.isin(scene.owners(place), variables)
        if not hiding:
            picture = lit(frame, marked) if len(variables) else enlarged(frame)
        else:  # without a blank, the scene's frames show its own change already
            picture = (
                enlarged(frame)
                if scene.blank is None
                else hidden(frame, scene.blank[place % len(scene.blank)], marked)
            )
        pictures.append((picture, scene.captions[place]))
    return pictures


def as_uri(picture: NDArray[Any], *, exact: bool = False, side: int | None = None) -> str:
    image, buffer = Image.fromarray(picture), io.BytesIO()
    image.thumbnail((side or 10**6,) * 2)
    image.save(buffer, "png" if exact else "jpeg", quality=80)
    return data_uri(f"image/{'png' if exact else 'jpeg'}", buffer.getvalue())


def data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
