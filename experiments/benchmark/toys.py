"""Models that cost next to nothing, so that what is timed is the explainer. The command names them as factories."""

from collections.abc import Callable

import numpy as np


def lit_corner() -> Callable[[np.ndarray], np.ndarray]:
    """Whether the top left of an image, or of a video's first frame, is as it was rather than grey."""

    def model(batch: np.ndarray) -> np.ndarray:
        pictures = batch[:, 0] if batch.ndim == 5 else batch
        corner = pictures[:, : pictures.shape[1] // 8, : pictures.shape[2] // 8].reshape(len(batch), -1)
        return corner.min(axis=1) < corner.max(axis=1)

    return model


def praise() -> Callable[[list[str]], list[bool]]:
    return lambda texts: ["wonderful" in text and "cast" in text for text in texts]
