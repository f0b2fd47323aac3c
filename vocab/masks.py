"""Masks of named regions, from arrays or files."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activexai.logic.formula import IndexArray
from activexai.vocab.clips import FileClip
from activexai.vocab.pictures import read_image

Mask = ArrayLike | str | os.PathLike[str]

_EXACT, _LOSSY = (".png", ".bmp", ".tif", ".tiff"), (".jpg", ".jpeg", ".webp")


def read_mask(mask: Mask, kept: IndexArray | None = None, frames: int = 1) -> NDArray[Any]:
    """From an array, a `.npy`, an image or a video. Of one with all the clip's `frames`, only those `kept`."""
    if not isinstance(mask, str | os.PathLike):
        values = np.asarray(mask)
    elif (suffix := Path(mask).suffix.lower()) == ".npy":
        try:
            values = np.lib.format.open_memmap(mask, "r")
        except (EOFError, ValueError) as error:
            raise ValueError(f"{mask} cannot be read as a mask saved by numpy.save: {error}") from None
    elif suffix in _EXACT + _LOSSY or kept is None:
        values = _bright(read_image(mask)[None], exact=suffix in _EXACT)[0]
    elif len((clip := FileClip(mask)).starts) == frames:
        return _bright(clip.frames(kept), exact=False)
    else:
        raise ValueError(f"the mask {mask} has {len(clip.starts):,} frames, but the video has {frames:,}")
    return values[kept] if kept is not None and values.ndim == 3 and len(values) == frames else values


def _bright(pictures: NDArray[Any], *, exact: bool) -> NDArray[Any]:
    channels = pictures.reshape(*pictures.shape[:3], -1)
    if channels.shape[3] in (2, 4):
        channels = channels[..., -1:] if np.ptp(channels[..., -1]) else channels[..., :-1]
    brightness = channels.max(axis=3)
    # Compression leaves faint marks round a shape.
    return np.asarray(brightness > (0 if exact else brightness.max() / 2))
