"""The two networks. Each takes concepts from 0 to 1, `(m, n)`, and gives a logit for each class."""

import itertools
from collections.abc import Sequence

import torch
from torch import nn


class ConceptNetwork(nn.Module):
    """`used` marks the concepts that it reads. Clearing an entry removes that concept for good."""

    used: torch.Tensor

    def __init__(self, concepts: int, classes: int, hidden: Sequence[int]) -> None:
        super().__init__()
        if concepts < 1 or classes < 1 or not hidden or min(hidden) < 1:
            raise ValueError("a network needs at least one concept, one class and one hidden layer")
        self.register_buffer("used", torch.ones(concepts, dtype=torch.bool))

    def regulariser(self) -> torch.Tensor:
        """The term to add to the loss, times a small weight."""
        raise NotImplementedError

    def importance(self) -> torch.Tensor:
        """How much each concept counts; 0 for one that cannot affect the output."""
        raise NotImplementedError

    def _signed(self, concepts: torch.Tensor) -> torch.Tensor:
        # From −1 to 1, so that "absent" pulls on a weight as much as "present" does.
        return (2 * concepts - 1) * self.used


class EntropyNetwork(ConceptNetwork):
    """Each class has its own layers, and attends to the concepts whose first weights are largest.

    It follows Barbiero et al. (2022). A lower `temperature` sharpens the attention.
    """

    def __init__(
        self, concepts: int, classes: int, *, hidden: Sequence[int] = (16,), temperature: float = 1
    ) -> None:
        super().__init__(concepts, classes, hidden)
        if not temperature > 0:
            raise ValueError(f"temperature must be above 0, not {temperature}")
        self.temperature, shapes = temperature, list(itertools.pairwise((concepts, *hidden, 1)))
        self.weights = nn.ParameterList(torch.randn(classes, a, b) / (2 * a) ** 0.5 for a, b in shapes)
        self.biases = nn.ParameterList(torch.zeros(classes, 1, b) for _, b in shapes)

    def attention(self) -> torch.Tensor:
        """For each class, a distribution over the concepts."""
        return self._log_attention().exp()

    def forward(self, concepts: torch.Tensor) -> torch.Tensor:
        attention = self.attention()
        first = self.weights[0] * (attention / attention.amax(dim=1, keepdim=True))[..., None]
        values = self._signed(concepts) @ first + self.biases[0]
        for weights, biases in zip(list(self.weights)[1:], list(self.biases)[1:], strict=True):
            values = values.relu() @ weights + biases
        return values[..., 0].T

    def regulariser(self) -> torch.Tensor:
        """The attention's entropy, and a group lasso that stops a class from undoing a low attention."""
        logs = self._log_attention()
        lasso = sum(weights.norm(dim=2).sum() for weights in self.weights)
        return (lasso - (logs.exp() * logs).sum()) / len(logs)

    def importance(self) -> torch.Tensor:
        attention = self.attention()
        return (self.weights[0].norm(dim=2) * attention / attention.amax(dim=1, keepdim=True)).amax(
            dim=0
        ).detach() * self.used

    def _log_attention(self) -> torch.Tensor:
        relevance = self.weights[0].abs().mean(dim=2)
        return (relevance / self.temperature).masked_fill(~self.used, -1e4).log_softmax(dim=1)


class PsiNetwork(ConceptNetwork):
    """Sigmoid layers, which an L1 penalty and `prune` leave with few inputs for each neuron (Ciravegna et al. 2020)."""

    def __init__(self, concepts: int, classes: int, *, hidden: Sequence[int] = (32,)) -> None:
        super().__init__(concepts, classes, hidden)
        self.layers = nn.ModuleList(
            _Pruned(a, b) for a, b in itertools.pairwise((concepts, *hidden, classes))
        )

    def forward(self, concepts: torch.Tensor) -> torch.Tensor:
        values = self._signed(concepts)
        for place, layer in enumerate(self._layers):
            values = layer(
                4 * values.sigmoid() - 2 if place else 2 * values
            )  # slope 1, and steep enough to learn
        return values

    def regulariser(self) -> torch.Tensor:
        return torch.stack([layer.kept_weights().abs().sum() for layer in self._layers]).sum()

    def importance(self) -> torch.Tensor:
        reach = torch.ones_like(self._layers[-1].bias)
        for layer in reversed(self._layers):
            reach = reach @ layer.kept_weights().abs()
        return reach.detach() * self.used

    @torch.no_grad()
    def prune(self, fan_in: int) -> None:
        """Keep only each neuron's `fan_in` largest weights. The others stay at zero in further training."""
        if fan_in < 1:
            raise ValueError(f"fan_in must be 1 or more, not {fan_in}")
        self._layers[0].kept &= self.used
        for layer in self._layers:
            largest = layer.kept_weights().abs().topk(min(fan_in, layer.in_features), dim=1).indices
            layer.kept &= torch.zeros_like(layer.kept).scatter(1, largest, True)

    @property
    def _layers(self) -> list["_Pruned"]:
        return [layer for layer in self.layers if isinstance(layer, _Pruned)]


class _Pruned(nn.Linear):
    kept: torch.Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.register_buffer("kept", torch.ones(outputs, inputs, dtype=torch.bool))

    def kept_weights(self) -> torch.Tensor:
        return self.weight * self.kept

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(values, self.kept_weights(), self.bias)
