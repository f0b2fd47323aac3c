"""A hidden layer's units as a vocabulary of their own."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from activexai.logic.words import listing
from activexai.oracles.torch_models import TorchModule
from activexai.vocab import Ranges, Vocabulary
from activexai.whitebox.exact import Unreadable
from activexai.whitebox.networks.bounds import Bounds
from activexai.whitebox.networks.modules import trace
from activexai.whitebox.networks.network import FRESH_INPUTS


class Units(Ranges):
    noun = "unit"


def hidden_layer(oracle: TorchModule, vocabulary: Vocabulary, name: str) -> tuple[TorchModule, Units]:
    """The network from that layer on, and the layer's units, each within bounds that hold for every input."""
    layers = dict(oracle.module.named_modules())
    if not name or name not in layers:
        raise ValueError(
            f"the network has no layer {name!r}; it has {listing([repr(n) for n in layers if n][:20])}"
        )
    instance = vocabulary.inputs(vocabulary.distribution.centre[None])
    front = oracle.with_module(_Front(oracle, layers[name]))
    values = front(instance)[0].cpu().numpy()
    traced = trace(front, vocabulary, whole=True)
    graph, inputs = traced.graph, traced.inputs
    bounds, rows = Bounds(graph, inputs, traced.precision.epsilon), graph.outputs.toarray()
    bounds.propagate(*inputs.limits(inputs.whole))
    low, high = (part.reshape(values.shape) for part in bounds.extent(rows))
    if not np.isfinite([low, high]).all():
        raise Unreadable(f"the units of {name!r} cannot be bounded")
    rest = TorchModule(_Rest(oracle, layers[name], oracle.fitted(oracle.tensor(instance))))
    rest.labels = oracle.labels
    draws = vocabulary.inputs(vocabulary.distribution.draw(np.random.default_rng(0), FRESH_INPUTS))
    if not torch.allclose(rest(front(draws).cpu().numpy()), oracle(draws), atol=1e-4):
        raise ValueError(
            f"a skip connection goes round {name!r}, so its units do not decide; name the block that holds both"
        )
    within = f"the bounds that layer {name!r} has over {vocabulary.scope(drawn=False)}, and all else as on the instance"
    return rest, Units(values, np.minimum(low, values), np.maximum(high, values), within=within)


class _Part(torch.nn.Module):
    def __init__(self, oracle: TorchModule, layer: torch.nn.Module) -> None:
        super().__init__()
        self.whole, self._run, self._hook = oracle.module, oracle.forward, layer.register_forward_hook

    def run(self, batch: torch.Tensor, at_layer: Callable[[torch.Tensor], Any]) -> Any:
        uses = []

        def hook(_layer: Any, _inputs: Any, output: Any) -> Any:
            uses.append(output)
            if len(uses) > 1 or not torch.is_tensor(output) or len(output) != len(batch):
                raise ValueError("the layer must run once, and return one tensor with the batch first")
            return at_layer(output)

        with self._hook(hook):
            outputs = self._run(batch)
        if not uses:
            raise ValueError("the network's forward does not use that layer")
        return outputs


class _Front(_Part):
    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        seen: list[torch.Tensor] = []
        self.run(batch, lambda output: seen.append(output.clone()))
        return seen[0]


class _Rest(_Part):
    """Whatever bypasses the layer stays as it is on the instance."""

    instance: torch.Tensor

    def __init__(self, oracle: TorchModule, layer: torch.nn.Module, instance: torch.Tensor) -> None:
        super().__init__(oracle, layer)
        self.register_buffer("instance", instance)

    def forward(self, units: torch.Tensor) -> Any:
        return self.run(
            self.instance.expand(len(units), *self.instance.shape[1:]).clone(), lambda _: units.clone()
        )
