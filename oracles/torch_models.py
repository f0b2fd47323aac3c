"""Torch modules, bare or with a video's preprocessing."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from activexai.extras import require
from activexai.oracles.base import Oracle
from activexai.vocab import VideoTiles, Vocabulary

if TYPE_CHECKING:
    import torch


class TorchModule(Oracle):
    """Runs without gradients, in evaluation mode, on the module's own device, and leaves it as it was."""

    parallel = False
    batch_dependent = True

    def __init__(self, module: torch.nn.Module) -> None:
        self.module = module

    def __call__(self, batch: NDArray[Any]) -> Any:
        torch = require("torch", "torch")
        with evaluation_mode(self.module), torch.no_grad():
            outputs = self.forward(self.fitted(self.tensor(batch)))
        return getattr(outputs, "logits", outputs)

    def with_module(self, module: torch.nn.Module) -> TorchModule:
        """The same preprocessing in front of another module."""
        other = copy.copy(self)
        other.module = module
        return other

    def fitted(self, tensor: torch.Tensor) -> torch.Tensor:
        """The tensor on the module's device and in its dtype."""
        stored = list(itertools.chain(self.module.parameters(), self.module.buffers()))
        weights = next((weights for weights in stored if weights.is_floating_point()), None)
        # Integer frames stay as they are: a module may rely on their dtype to know their range.
        if weights is not None and (
            tensor.is_floating_point() or tensor.dtype == require("torch", "torch").bool
        ):
            tensor = tensor.to(weights.dtype)
        return tensor.to(stored[0].device) if stored else tensor

    def tensor(self, batch: Any) -> Any:
        return require("torch", "torch").as_tensor(
            batch.to_numpy(float, copy=True) if hasattr(batch, "iloc") else batch
        )

    def forward(self, tensor: torch.Tensor) -> Any:
        return self.module(tensor)


class TorchVideo(TorchModule):
    """A video classifier with its own preprocessing. Tiles are hidden in the raw frames, before it.

    `preprocess` turns one clip of `frames` raw frames, such as uint8 `(frames, H, W, 3)`, into the
    module's tensor for that clip, with no batch axis. `labels` names the module's scores.
    """

    def __init__(
        self,
        module: torch.nn.Module,
        *,
        preprocess: Callable[[NDArray[Any]], Any],
        frames: int,
        labels: Sequence[Any] | None = None,
    ) -> None:
        super().__init__(module)
        if frames < 1:
            raise ValueError(f"frames must be 1 or more, not {frames}")
        if labels is not None and (isinstance(labels, str) or not 2 <= len(set(labels)) == len(labels)):
            raise ValueError(f"labels must be a list of two or more different labels, not {labels!r}")
        self.preprocess, self.frames = preprocess, frames
        self.labels = None if labels is None else list(labels)

    def prepare(self, vocabulary: Vocabulary) -> Vocabulary:
        if not isinstance(vocabulary, VideoTiles):
            raise TypeError(f"a video model needs VideoTiles, not {type(vocabulary).__name__}")
        return vocabulary.seen_through(
            self.frames, lambda clip: self.tensor(clip[None]).detach().cpu().double()
        )

    def tensor(self, batch: NDArray[Any]) -> Any:
        torch = require("torch", "torch")
        return torch.stack([torch.as_tensor(self.preprocess(clip)) for clip in batch])


@contextmanager
def evaluation_mode(module: torch.nn.Module) -> Iterator[None]:
    # Each submodule gets its own flag back, since a frozen batch norm inside a training net is common.
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training
