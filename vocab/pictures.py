"""Image files."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

_EXPANDED = {"1": "L", "P": "RGB", "CMYK": "RGB", "YCbCr": "RGB", "PA": "RGBA"}


def read_image(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Upright, and with its own channels and depth. A palette is looked up."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
            mode = "RGBA" if image.mode == "P" and image.has_transparency_data else _EXPANDED.get(image.mode)
            return np.array(image.convert(mode) if mode else image)
    except (UnidentifiedImageError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} cannot be read as an image: {error}") from None
