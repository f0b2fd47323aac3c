"""From raw inputs to concepts to a class, and a concept network that stands in for a black box."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from torch import nn

from activexai.lens.classifier import LogicExplainedClassifier
from activexai.logic.formula import BoolArray, Floats, Formula
from activexai.oracles.adapt import as_oracle
from activexai.oracles.torch_models import TorchModule
from activexai.results import Why
from activexai.vocab import Concepts

_BATCH, _LEAST_STEPS, _HELD_OUT = 64, 300, 0.25


class ConceptPipeline(ClassifierMixin, BaseEstimator):
    """Images or videos, to the concepts in `names`, to a class. The class sees only which concepts are present.

    `encoder` is a torch module from a batch to a logit for each concept; `fit` trains a copy of it if it is given
    the true `concepts`. By default it is a small convolutional network. `head` is a `LogicExplainedClassifier`.
    """

    def __init__(
        self,
        encoder: nn.Module | None = None,
        *,
        names: Sequence[str] | None = None,
        head: LogicExplainedClassifier | None = None,
        epochs: int = 8,
        random_state: Any = None,
    ) -> None:
        self.encoder, self.names, self.head = encoder, names, head
        self.epochs, self.random_state = epochs, random_state

    def fit(self, X: Any, y: Any, concepts: Any = None) -> ConceptPipeline:
        """`concepts` has a row of 0 and 1 for each input. Without it, the encoder must be trained already."""
        if concepts is None and self.encoder is None:
            raise ValueError("fit needs the inputs' true concepts, or an encoder that is trained already")
        names = getattr(concepts, "columns", None) if self.names is None else self.names
        seed, inputs = check_random_state(self.random_state).randint(2**31), np.asarray(X)
        self.encoder_ = self.encoder
        if concepts is not None:
            truths = torch.tensor(np.asarray(concepts, np.float32))
            if truths.ndim != 2 or len(truths) != len(inputs) or not ((truths >= 0) & (truths <= 1)).all():
                raise ValueError("concepts must be from 0 to 1, with a row for each input")
            with torch.random.fork_rng(devices=[]), torch.enable_grad():
                torch.manual_seed(seed)
                given = self.encoder
                self.encoder_ = (
                    _Convolutional(inputs, truths.shape[1]) if given is None else copy.deepcopy(given)
                )
                _train(self.encoder_, inputs, truths, self.epochs)
        head = LogicExplainedClassifier(random_state=seed) if self.head is None else clone(self.head)
        self.head_ = head.set_params(names=head.names if names is None else list(names)).fit(
            self.concepts(X), y
        )
        self.classes_ = self.head_.classes_
        return self

    def concepts(self, X: Any) -> BoolArray:
        """The bits that its formulas take."""
        check_is_fitted(self, "encoder_")
        assert self.encoder_ is not None
        encoder, inputs = TorchModule(self.encoder_), np.asarray(X)
        batches = (inputs[first : first + 4 * _BATCH] for first in range(0, len(inputs), 4 * _BATCH))
        return np.concatenate([encoder(batch).cpu().numpy() > 0 for batch in batches])

    def predict(self, X: Any) -> NDArray[Any]:
        bits = self.concepts(X)
        return self.head_.predict(bits)

    def predict_proba(self, X: Any) -> Floats:
        bits = self.concepts(X)
        return self.head_.predict_proba(bits)

    def explain(self, label: Any, **options: Any) -> Formula:
        check_is_fitted(self, "head_")
        return self.head_.explain(label, **options)

    def why(self, x: Any) -> Why:
        bits = self.concepts(np.asarray(x)[None])
        return self.head_.why(bits)


@dataclass(frozen=True)
class Surrogate:
    """`fidelity` is how often `classifier` gave the black box's label on `held_out` new inputs."""

    classifier: LogicExplainedClassifier
    fidelity: float
    held_out: int

    def explain(self, label: Any, **options: Any) -> Formula:
        return self.classifier.explain(label, **options)


def surrogate(
    model: Any,
    inputs: Any,
    concepts: Mapping[str, Callable[[Any], Any]] | Callable[[Any], Any],
    *,
    names: Sequence[str] | None = None,
    random_state: Any = 0,
    **options: Any,
) -> Surrogate:
    """A classifier of concepts that mimics the model's labels. `concepts` is as for `Concepts.over`."""
    described, oracle = Concepts.over(inputs, concepts, names=names), as_oracle(model)
    if (count := len(described.bits)) < 1 / _HELD_OUT:
        raise ValueError(f"a surrogate needs more than {count} inputs")
    batches = (described.examples(list(range(i, min(i + _BATCH, count)))) for i in range(0, count, _BATCH))
    labels = np.array([answer.label for batch in batches for answer in oracle.answers(batch, labelled=True)])
    held_out, fitted = np.split(check_random_state(random_state).permutation(count), [int(_HELD_OUT * count)])
    own = [described.wording(index).name for index in range(len(described))]
    classifier = LogicExplainedClassifier(names=own, random_state=random_state, **options)
    classifier.fit(described.bits[fitted], labels[fitted])
    return Surrogate(
        classifier, float(classifier.score(described.bits[held_out], labels[held_out])), len(held_out)
    )


class _Convolutional(nn.Module):
    """For images `(m, H, W)` and videos `(m, T, H, W)`, with or without a last axis of up to four channels."""

    def __init__(self, inputs: NDArray[Any], concepts: int) -> None:
        super().__init__()
        self._channels = inputs.ndim > 3 and inputs.shape[-1] <= 4
        shape = inputs.shape[1 : inputs.ndim - self._channels]
        if len(shape) not in (2, 3):
            raise ValueError(f"inputs of shape {inputs.shape} are neither images nor videos; give an encoder")
        self._mean, self._spread = float(inputs[:1000].mean()), float(inputs[:1000].std()) or 1.0
        convolution, norm, pool = (
            getattr(nn, f"{name}{len(shape)}d") for name in ("Conv", "BatchNorm", "AdaptiveAvgPool")
        )
        widths, grid = (
            (inputs.shape[-1] if self._channels else 1, 16, 32),
            [min(7, -(-size // 4)) for size in shape],
        )
        blocks = [
            part
            for a, b in itertools.pairwise(widths)
            for part in (convolution(a, b, 5, 2, 2), norm(b), nn.ReLU())
        ]
        head = [
            nn.Flatten(),
            nn.Linear(widths[-1] * int(np.prod(grid)), 64),
            nn.ReLU(),
            nn.Linear(64, concepts),
        ]
        self.layers = nn.Sequential(*blocks, pool(grid), *head)

    def forward(self, batch: torch.Tensor) -> Any:
        values = (batch.float() - self._mean) / self._spread
        return self.layers(values.movedim(-1, 1) if self._channels else values[:, None])


def _train(encoder: nn.Module, inputs: NDArray[Any], truths: torch.Tensor, epochs: int) -> None:
    placed, batches = TorchModule(encoder), -(-len(inputs) // _BATCH)
    epochs = max(epochs, -(-_LEAST_STEPS // batches))
    optimiser = torch.optim.AdamW(encoder.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.005, total_steps=epochs * batches)
    encoder.train()
    for _ in range(epochs):
        for batch in torch.randperm(len(inputs)).tensor_split(batches):
            optimiser.zero_grad()
            logits = encoder(placed.fitted(placed.tensor(inputs[batch.numpy()])))
            nn.functional.binary_cross_entropy_with_logits(logits, truths[batch].to(logits)).backward()
            optimiser.step()
            schedule.step()
    encoder.eval()
