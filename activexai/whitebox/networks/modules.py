"""Torch modules as graphs, read by `torch.export`."""

import logging
import operator
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from activexai.logic.formula import Floats
from activexai.oracles.torch_models import TorchImage, TorchModule, evaluation_mode
from activexai.vocab import Vocabulary
from activexai.vocab.distribution import Point
from activexai.whitebox.exact import Unreadable
from activexai.whitebox.networks.aten import EXACT_IN_ANY_DTYPE, Operators, has_symbols
from activexai.whitebox.networks.graph import Graph, Symbols
from activexai.whitebox.networks.inputs import Inputs
from activexai.whitebox.networks.network import Network, checked_network
from activexai.whitebox.networks.rounding import Precision

MAX_PARAMETERS = 1_000_000
# A softmax loses the logits that are further behind than this.
_SOFTMAX_DEPTH = 20


@dataclass(frozen=True)
class Trace:
    graph: Graph
    inputs: Inputs
    shape: tuple[int, ...]
    #: The name of a final softmax that the graph leaves out.
    head: str | None
    precision: Precision


def read_module(oracle: TorchModule, vocabulary: Vocabulary) -> Network:
    traced = trace(oracle, vocabulary)
    if len(traced.shape) != 2 or traced.shape[1] < 2:
        raise Unreadable(f"the module returns shape {traced.shape} for one input, not scores (1, k)")

    def own_scores(points: Point) -> Floats:
        scores = oracle(vocabulary.inputs(points)).cpu().double().numpy()
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(scores) if traced.head == "_softmax" else scores)

    return checked_network(
        traced.graph,
        traced.inputs,
        list(range(traced.shape[1]) if oracle.labels is None else oracle.labels),
        own_scores,
        traced.precision,
        softmax_depth=_SOFTMAX_DEPTH if traced.head else None,
        sampled_preprocessing=isinstance(oracle, TorchImage),
    )


def trace(oracle: TorchModule, vocabulary: Vocabulary, *, whole: bool = False) -> Trace:
    """The graph of the module's output. A final softmax is left out unless `whole`."""
    if (count := sum(weights.numel() for weights in oracle.module.parameters())) > MAX_PARAMETERS:
        raise Unreadable(f"the network has {count:,} parameters, and the limit is {MAX_PARAMETERS:,}")

    def tensor(points: Point) -> torch.Tensor:
        return oracle.fitted(oracle.tensor(vocabulary.inputs(points)))

    example = tensor(vocabulary.distribution.centre[None])
    with evaluation_mode(oracle.module), torch.no_grad(), _quiet():
        try:
            exported = torch.export.export(_Forward(oracle), (example,)).run_decompositions()
            program = exported.module()
        except Exception as error:  # the user's own forward runs here, so anything can come back
            raise Unreadable(
                f"torch cannot export the module: {str(error).strip().splitlines()[0]:.200}"
            ) from None
    if exported.graph_signature.buffers_to_mutate:
        raise Unreadable("the module changes its own buffers as it runs")
    inputs = Inputs(vocabulary, lambda points: tensor(points).detach().cpu().double().numpy())
    graph = Graph(len(inputs.variable))
    [result] = program.graph.output_node().args[0]
    head = getattr(result.target, "overloadpacket", None)
    # A softmax keeps the order of the scores, so the label can be read before it.
    final = (
        not whole
        and head in (torch.ops.aten._softmax, torch.ops.aten._log_softmax)
        and result.args[1] in (1, -1)
    )
    scores = graph.symbols(_interpret(program, graph, inputs.symbols(), result.args[0] if final else result))
    graph.finish(scores)
    return Trace(graph, inputs, scores.shape, head.__name__ if final and head else None, _precision(program))


def _precision(program: Any) -> Precision:
    """The coarsest of the floats that depend on the input, whatever the parameters have."""
    reached, kinds = set[Any](), {torch.float64}
    for node in program.graph.nodes:
        if node.op == "placeholder" or not reached.isdisjoint(node.all_input_nodes):
            reached.add(node)
            kinds.add(getattr(node.meta.get("val"), "dtype", torch.float64))
    return Precision.coarsest([torch.finfo(kind) for kind in kinds if kind.is_floating_point])


def _interpret(program: Any, graph: Graph, symbols: Symbols, result: Any) -> Any:
    operators, values = Operators(graph), dict[Any, Any]()
    for node in program.graph.nodes:
        arguments, options = torch.fx.node.map_arg((node.args, node.kwargs), values.get)
        if node.op == "placeholder":
            values[node] = symbols
        elif node.op == "get_attr":
            values[node] = operator.attrgetter(node.target)(program).detach().cpu()
        elif node.op != "call_function" or not node.users:
            continue  # checks of shapes
        elif node.target is operator.getitem:
            if (part := arguments[0][arguments[1]]) is None:
                raise Unreadable(f"the extra outputs of {node.args[0].name} cannot be read")
            values[node] = part
        elif torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
            raise Unreadable(f"the operation {node.name} is random")
        elif has_symbols([*arguments, *options.values()]):
            if not hasattr(node.target, "overloadpacket"):
                raise Unreadable(f"the operation {node.name} cannot be read")
            _check_dtypes(node)
            values[node] = operators.apply(node.target, arguments, dict(options))
        else:
            values[node] = node.target(
                *arguments, **(dict(options) | ({"device": "cpu"} if "device" in options else {}))
            )
        if node is result:
            break
    return values[result]


def _check_dtypes(node: Any) -> None:
    """The graph computes in real numbers, but small integers wrap round, and Booleans add as "or"."""
    name, kind = node.target.overloadpacket.__name__, getattr(node.meta.get("val"), "dtype", torch.float32)
    if name == "logical_not" and node.args[0].meta["val"].dtype != torch.bool:
        raise Unreadable("logical_not of a number cannot be read")
    if not (kind.is_floating_point or kind == torch.int64 or name in EXACT_IN_ANY_DTYPE):
        raise Unreadable(f"the operation {name} on {kind} cannot be read")


class _Forward(torch.nn.Module):
    def __init__(self, oracle: TorchModule) -> None:
        super().__init__()
        self.module, self._forward = oracle.module, oracle.forward

    def forward(self, batch: torch.Tensor) -> Any:
        outputs = self._forward(batch)
        return getattr(outputs, "logits", outputs)


@contextmanager
def _quiet() -> Iterator[None]:
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
