"""What the hidden part of a picture shows. Pictures are `(T, H, W)` or `(T, H, W, C)`; an image has one frame."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activexai.logic.words import listing

FILLS = ("grey", "blur", "frozen", "black", "white")
PLAIN_FILLS = {"grey": 0.5, "black": 0.0, "white": 1.0}

Fill = str | ArrayLike


def known_fill(fill: Fill, fills: tuple[str, ...] = FILLS) -> Fill:
    if not isinstance(fill, str):
        return fill
    if (name := fill.lower().replace("gray", "grey")) not in fills:
        raise ValueError(f"unknown fill {name!r}; use {listing(fills, 'or')}, a number or an array")
    return name


def fill_name(fill: Fill) -> str:
    if isinstance(fill, str):
        return f"{fill} fill"
    return "the given fill" if np.ndim(fill) else f"fill {np.asarray(fill).item()}"


def white_level(pictures: NDArray[Any]) -> float:
    """Full brightness: the smallest usual range that holds the values."""
    if pictures.dtype.kind == "u" and pictures.itemsize <= 2:
        return float(np.iinfo(pictures.dtype).max)
    brightest = float(pictures.max())
    return 1.0 if brightest <= 1 else 255.0 if 16 < brightest <= 255 else brightest


def filling(pictures: NDArray[Any], fill: Fill) -> NDArray[Any]:
    """The pictures with everything hidden, as a read-only view whose last axis is contiguous."""
    values = _named(pictures, fill) if isinstance(fill, str) else np.asarray(fill)
    if pictures.dtype.kind != "f":
        values = values.round() if values.dtype.kind == "f" else values
        if values.dtype == object or (values != values.astype(pictures.dtype)).any():
            raise ValueError(f"the fill has values that do not fit the input's dtype, {pictures.dtype}")
    try:
        rows = np.broadcast_to(values, (*values.shape[:-1], pictures.shape[-1]))
        return np.broadcast_to(np.ascontiguousarray(rows, pictures.dtype), pictures.shape)
    except ValueError:
        raise ValueError(f"a fill of shape {values.shape} does not fit {pictures.shape}") from None


def three_channels(pictures: NDArray[Any]) -> NDArray[Any]:
    """Grey repeated and alpha dropped, as Pillow converts to RGB."""
    values = pictures.reshape(*pictures.shape[:3], -1)
    return values[..., :3] if values.shape[3] >= 3 else values[..., :1].repeat(3, axis=3)


def as_rgb(pictures: NDArray[Any], like: NDArray[Any]) -> NDArray[np.uint8]:
    """Eight-bit colour, scaled by the range of the pictures `like`."""
    colours, black = three_channels(pictures), min(0.0, float(like.min()))
    if colours.dtype == np.uint8:
        return np.ascontiguousarray(colours)
    shares = (colours.astype(float) - black) / (white_level(like) - black)
    return (255 * np.clip(shares, 0, 1)).round().astype(np.uint8)


def _named(pictures: NDArray[Any], name: str) -> NDArray[Any]:
    if name == "frozen":
        return np.asarray(pictures[0])
    if name == "blur":
        from scipy.ndimage import uniform_filter

        size = max(3, max(pictures.shape[1:3]) // 8) | 1
        blurred = pictures.astype(np.float32)
        for _ in range(3):  # three box filters come close to a Gaussian, in time that ignores the size
            blurred = uniform_filter(blurred, size, axes=(1, 2))
        return blurred
    white = white_level(pictures)
    signed = pictures.dtype.kind in "if" and pictures.min() < 0  # normalised frames, in which grey is 0
    black = -white if signed else 0.0
    level = np.full(pictures.shape[3:], black + PLAIN_FILLS[name] * (white - black))
    if level.shape in ((2,), (4,)):
        level[-1] = white  # opaque
    return level
