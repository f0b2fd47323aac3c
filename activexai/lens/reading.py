"""A network of concepts as a model of just those that can matter."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from activexai.lens.networks import ConceptNetwork
from activexai.logic.formula import Floats, Formula, Literal, Wording
from activexai.oracles.torch_models import TorchModule
from activexai.vocab import Table
from activexai.vocab.one_hot import find_dummies
from activexai.vocab.scenes import BitsScene

Names = Sequence[str | Wording] | None


class Reading:
    """`kept` are the concepts that vary in the rows and that the network reads, with the rest of their one-hot groups.

    `values` are those columns of the rows, and `oracle` takes just those.
    """

    def __init__(
        self, network: torch.nn.Module, rows: Any, names: Names, labels: Sequence[Any] | None
    ) -> None:
        names, self.rows = getattr(rows, "columns", None) if names is None else names, as_array(rows)
        if self.rows.ndim != 2 or not self.rows.size or not np.isfinite(self.rows).all():
            raise ValueError("the rows must be finite numbers, one for each sample and concept")
        given = [f"x{i}" for i in range(self.rows.shape[1])] if names is None else names
        self._wordings = [name if isinstance(name, Wording) else Wording(str(name)) for name in given]
        if len(self._wordings) != self.rows.shape[1]:
            raise ValueError(f"`names` must be {self.rows.shape[1]} names")
        varying = (self.rows != self.rows[0]).any(axis=0)
        read = varying & (
            network.importance().cpu().numpy() > 0 if isinstance(network, ConceptNetwork) else True
        )
        kept, groups = read.copy(), list[list[int]]()
        for group in find_dummies(self.rows, [wording.name for wording in self._wordings]):
            if read[members := [column for column in group.columns if varying[column]]].any():
                kept[members] = True
                groups.append(members)
        self.kept: list[int] = np.flatnonzero(kept).tolist() or [0]
        self.values = self.rows[:, self.kept]
        self.boolean = bool(np.isin(self.values, (0, 1)).all())
        self._groups = {
            f"group {n}": list(map(self.kept.index, group)) for n, group in enumerate(groups) if group[1:]
        }
        whole = TorchModule(network)
        self.oracle = TorchModule(_Among(network, whole.fitted(torch.tensor(self.rows[0])), self.kept))
        shape = tuple(whole(self.rows[:1]).shape[1:])
        if (
            len(shape) != 1
            or (labels is None and shape[0] < 2)
            or (labels is not None and len(labels) != shape[0])
        ):
            raise ValueError(f"the network must give one logit for each class, not shape {shape}")
        self.labels = self.oracle.labels = list(range(shape[0]) if labels is None else labels)

    @property
    def scope(self) -> str:
        return "every combination of the values seen" + ", keeping to the one-hot groups" * bool(self._groups)

    def table(self, row: int | None = None) -> Table:
        """For Boolean concepts."""
        return Table(self.values.astype(bool), row, one_hot=self._groups)

    def scores(self, values: NDArray[Any]) -> Floats:
        return np.asarray(self.oracle(values).double().cpu().numpy())

    def restated(self, formula: Formula) -> Formula:
        """From the kept concepts' numbers to those of all, with their names."""
        return formula.substitute(
            lambda one: Literal(v := self.kept[one.index], one.value, self._wordings[v])
        )

    def fields(self, formula: Formula, sentence: str) -> dict[str, Any]:
        return {
            "formula": formula,
            "sentence": sentence,
            "variables": formula.variables,
            "features": tuple(self._wordings[variable].name for variable in formula.variables),
            "scene": BitsScene(len(self._wordings)),
        }


def as_array(values: Any) -> Floats:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values, float)


class _Among(torch.nn.Module):
    """It takes some of a network's inputs; the others stay as in `row`."""

    spread: torch.Tensor
    rest: torch.Tensor

    def __init__(self, network: torch.nn.Module, row: torch.Tensor, kept: list[int]) -> None:
        super().__init__()
        self.network, places = network, torch.tensor(kept, device=row.device)
        self.register_buffer("spread", torch.nn.functional.one_hot(places, len(row)).to(row))
        self.register_buffer("rest", row.index_fill(0, places, 0))

    def forward(self, values: torch.Tensor) -> Any:
        return self.network(values @ self.spread + self.rest)
