"""Image files."""

import os
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from activexai.logic.limits import PIXELS

_EXPANDED = {"1": "L", "PA": "RGBA"} | dict.fromkeys(("P", "CMYK", "YCbCr", "LAB", "HSV", "RGBX"), "RGB")


def read_image(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Upright, and with its own channels and depth. A palette is looked up."""
    from PIL import Image

    with open(path, "rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # it comes below our own limit
        try:
            return _values(Image.open(file))
        except Image.UnidentifiedImageError:
            cause = "its format is not one that Pillow knows"
        except Exception as error:  # for a damaged file, Pillow's decoders raise anything
            cause = str(error) or repr(error)
    raise ValueError(f"{path} cannot be read as an image: {cause}")


def _values(image: Any) -> NDArray[Any]:
    from PIL import ImageOps

    PIXELS.check(image.width * image.height, f"{image.width:,}×{image.height:,}")
    if image.format == "EPS":
        raise ValueError("PostScript is a program, which Pillow would run; save it as PNG")
    ImageOps.exif_transpose(image, in_place=True)
    mode = "RGBA" if image.mode == "P" and image.has_transparency_data else _EXPANDED.get(image.mode)
    values = np.array(image.convert(mode) if mode else image)
    if image.format == "PPM" and image.mode == "I":  # 16 bits, which Pillow widens
        return values.astype(np.uint16)
    return values.astype(values.dtype.newbyteorder("="), copy=False)
