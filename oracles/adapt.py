"""From whatever the user passed as a model to an oracle."""

import sys
from typing import Any

from activexai.oracles.base import Function, Oracle
from activexai.oracles.estimator import Estimator
from activexai.oracles.graphs import GraphFunction
from activexai.oracles.torch_models import TorchModule
from activexai.vocab import Edges, Vocabulary


def as_oracle(model: Any, vocabulary: Vocabulary | None = None) -> Oracle:
    if isinstance(model, Oracle):
        return model
    torch = sys.modules.get("torch")  # whoever has a module has imported torch
    if torch is not None and isinstance(model, torch.nn.Module):
        return TorchModule(model)
    if hasattr(model, "predict"):
        return Estimator(model)
    if callable(model):
        return GraphFunction(model) if isinstance(vocabulary, Edges) else Function(model)
    raise TypeError(
        "the model must be a function of a batch, a fitted estimator, a torch module or an adapter "
        f"from activexai.oracles, not {type(model).__name__}"
    )
