"""The options that images and videos share."""

import argparse
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np


def add_region_arguments(group: argparse._ArgumentGroup, fills: Sequence[str]) -> None:
    group.add_argument("--refine", action="store_true", help="start from coarse blocks of the tiles")
    group.add_argument(
        "--masks",
        nargs="+",
        metavar="NAME=FILE",
        help="regions in place of tiles: each an image, a video or a .npy, or all in one .npz",
    )
    group.add_argument(
        "--fill",
        default="grey",
        type=lambda text: int(text) if text.isdecimal() else text,
        help=f"what a hidden part shows: {', '.join(fills)} or 0 to 255 (%(default)s)",
    )


def named_masks(given: Sequence[str] | None) -> dict[str, Any] | None:
    """A file without a name goes by its own."""
    if not given:
        return None
    masks: list[tuple[str, Any]] = []
    for text in given:
        name, path = (Path(text).stem, text) if Path(text).exists() or "=" not in text else text.split("=", 1)
        masks += _archived(path) if path.lower().endswith(".npz") else [(name, path)]
    if len(dict(masks)) < len(masks):
        raise ValueError("two masks have the same name")
    return dict(masks)


def _archived(path: str) -> list[tuple[str, Any]]:
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            return list(archive.items())
    except (EOFError, MemoryError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} cannot be read as masks saved by numpy.savez: {error}") from None
