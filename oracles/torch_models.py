"""Torch modules, bare or with the preprocessing of an image or a video."""

from __future__ import annotations

import copy
import hashlib
import inspect
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from activexai.extras import require
from activexai.oracles.base import Oracle
from activexai.vocab import Events, ImageTiles, VideoTiles, Vocabulary
from activexai.vocab.examples import Examples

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

    def fingerprint(self) -> str | None:
        digest, opaque = self.contents()
        return None if opaque else digest

    def settings(self) -> tuple[Any, ...]:
        return *super().settings(), self.contents()[0]

    def contents(self) -> tuple[str, bool]:
        """A digest of its weights, attributes and classes' code, and whether it holds something that defies one."""
        torch, digest = require("torch", "torch"), hashlib.sha256()
        bookkeeping, opaque = vars(torch.nn.Module()), False
        for name, part in self.module.named_modules():
            opaque |= bool(part._forward_hooks or part._forward_pre_hooks)
            own = {**vars(part), **part._parameters, **part._buffers}
            digest.update(repr((name, _code(type(part)), len(part._forward_hooks))).encode())
            for key, value in sorted(own.items()):
                if torch.is_tensor(value):
                    dense = value.detach().cpu().to_dense().contiguous()
                    digest.update(repr((key, dense.dtype, dense.shape)).encode())
                    digest.update(dense.reshape(-1).view(torch.uint8).numpy())
                elif isinstance(value, np.ndarray):
                    digest.update(value.tobytes())
                elif key not in bookkeeping:
                    text, addresses = re.subn(r" at 0x\w+", "", repr((key, value)))
                    digest.update(text.encode())
                    of_torch = (getattr(value, "__module__", None) or "").partition(".")[0] == "torch"
                    opaque |= bool(addresses) and not of_torch and not key.startswith("_flat_weight")
        return digest.hexdigest(), opaque

    def with_module(self, module: torch.nn.Module) -> TorchModule:
        """The same preprocessing in front of another module."""
        other = copy.copy(self)
        other.module = module
        return other

    def fitted(self, tensor: torch.Tensor) -> torch.Tensor:
        """The tensor on the module's device and in its dtype."""
        stored, again = itertools.tee(itertools.chain(self.module.parameters(), self.module.buffers()))
        first, weights = next(stored, None), next((one for one in again if one.is_floating_point()), None)
        # Integer frames stay as they are: a module may rely on their dtype to know their range.
        if weights is not None and (
            tensor.is_floating_point() or tensor.dtype == require("torch", "torch").bool
        ):
            tensor = tensor.to(weights.dtype)
        return tensor if first is None else tensor.to(first.device)

    def tensor(self, batch: Any) -> Any:
        return require("torch", "torch").as_tensor(
            batch.to_numpy(float, copy=True) if hasattr(batch, "iloc") else batch
        )

    def forward(self, tensor: torch.Tensor) -> Any:
        return self.module(tensor)


class TorchImage(TorchModule):
    """An image classifier with its own preprocessing. Parts are hidden in the raw image, before it.

    `preprocess` turns one raw image, such as uint8 `(H, W, 3)`, into the module's tensor for it, with no
    batch axis. `labels` names the module's scores.
    """

    def __init__(
        self,
        module: torch.nn.Module,
        *,
        preprocess: Callable[[NDArray[Any]], Any],
        labels: Sequence[Any] | None = None,
    ) -> None:
        super().__init__(module)
        if labels is not None and (isinstance(labels, str) or not 2 <= len(set(labels)) == len(labels)):
            raise ValueError(f"labels must be a list of two or more different labels, not {labels!r}")
        self.preprocess, self.labels = preprocess, None if labels is None else list(labels)

    def fingerprint(self) -> str | None:
        return None  # `preprocess` is any function

    def prepare(self, vocabulary: Vocabulary) -> Vocabulary:
        return vocabulary.noting_unseen(self._as_array) if isinstance(vocabulary, ImageTiles) else vocabulary

    def tensor(self, batch: NDArray[Any]) -> Any:
        torch = require("torch", "torch")
        return torch.stack([torch.as_tensor(self.preprocess(one)) for one in batch])

    def _as_array(self, batch: NDArray[Any]) -> Any:
        return self.tensor(batch).detach().cpu().double().numpy()


class TorchVideo(TorchImage):
    """The same for a video classifier. `preprocess` gets one clip of `frames` raw frames, `(frames, H, W, 3)`."""

    def __init__(
        self,
        module: torch.nn.Module,
        *,
        preprocess: Callable[[NDArray[Any]], Any],
        frames: int,
        labels: Sequence[Any] | None = None,
    ) -> None:
        super().__init__(module, preprocess=preprocess, labels=labels)
        if frames < 1:
            raise ValueError(f"frames must be 1 or more, not {frames}")
        self.frames = frames

    def prepare(self, vocabulary: Vocabulary) -> Vocabulary:
        if isinstance(vocabulary, VideoTiles):
            return vocabulary.sampled(self.frames).noting_unseen(lambda frames: self._as_array(frames[None]))
        if not isinstance(vocabulary, Examples):
            raise TypeError(f"a video model needs VideoTiles or Events, not {type(vocabulary).__name__}")
        return vocabulary.sampled(self.frames) if isinstance(vocabulary, Events) else vocabulary


def _code(kind: type) -> list[Any]:
    methods = [value.__code__ for value in vars(kind).values() if inspect.isfunction(value)]
    constants = [[c for c in code.co_consts if isinstance(c, int | float | str)] for code in methods]
    return [kind.__qualname__, constants, *((code.co_code, code.co_names) for code in methods)]


@contextmanager
def evaluation_mode(module: torch.nn.Module) -> Iterator[None]:
    # A frozen module has no mode, and an exported one keeps the mode that it was exported in.
    fixed = not hasattr(module, "training") or hasattr(module, "range_constraints")
    modes = [] if fixed else [(part, part.training) for part in module.modules()]
    try:
        if any(
            training for _, training in modes
        ):  # for a large module, setting every flag takes milliseconds
            module.eval()
        yield
    finally:
        # Each submodule gets its own mode back, since a frozen batch norm inside a training net is common.
        # `train` undoes what else `eval` did, such as merging an adapter's weights.
        for part, training in modes:
            if part.training != training:
                part.train(training)
                part.training = training
