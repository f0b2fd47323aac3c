"""Torch's core operators, on symbols. Each method of `Operators` has the name and arguments of one."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from scipy import sparse

from activexai.whitebox.exact import Unreadable
from activexai.whitebox.networks.graph import Graph, Symbols, Value

# These only move elements about, so running them on the elements' indices tells where each goes.
_MOVES = {
    *(
        "alias",
        "as_strided",
        "clone",
        "detach",
        "diagonal",
        "expand",
        "flip",
        "gather",
        "index",
        "index_select",
    ),
    *("permute", "repeat", "select", "slice", "split_with_sizes", "squeeze", "unsqueeze", "view"),
}
EXACT_IN_ANY_DTYPE = _MOVES | {"cat", "eq", "ge", "gt", "le", "logical_not", "lt", "where"}
_AVERAGES = {"avg_pool1d": 1, "avg_pool2d": 2, "avg_pool3d": 3, "adaptive_avg_pool1d": 1}
_AVERAGES |= {"_adaptive_avg_pool2d": 2, "_adaptive_avg_pool3d": 3}
_MAX_POOLED = 4096


class Operators:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def apply(self, target: Any, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
        name, first = target.overloadpacket.__name__, arguments[0]
        if name in _MOVES and isinstance(first, Symbols) and not has_symbols(arguments[1:]):
            compact = self._graph.join([first], 0) if name == "as_strided" else first
            moved = target(torch.tensor(compact.index.copy()), *arguments[1:], **options)
            return (
                compact.at(moved.numpy())
                if torch.is_tensor(moved)
                else [compact.at(part.numpy()) for part in moved]
            )
        if name in _AVERAGES:
            return self._average(lambda x: target(x, *arguments[1:], **options), first, _AVERAGES[name])
        if name in ("full_like", "scalar_tensor"):
            return torch.full(first.shape, float(arguments[1]), dtype=torch.float64)
        if (method := getattr(self, name.strip("_"), None)) is None:
            raise Unreadable(f"the operation {name} cannot be read")
        return method(*_arrays(arguments), **options)

    def add(self, first: Value, second: Value, alpha: float = 1) -> Symbols:
        return self._graph.add(first, second, alpha)

    def sub(self, first: Value, second: Value, alpha: float = 1) -> Symbols:
        return self._graph.add(first, second, -alpha)

    def neg(self, x: Value) -> Symbols:
        return self.mul(x, -1)

    def mul(self, first: Value, second: Value) -> Symbols:
        return self._graph.multiply(first, second)

    def div(self, first: Value, second: Value, rounding_mode: str | None = None) -> Symbols:
        if isinstance(second, Symbols) or rounding_mode:
            raise Unreadable("division by something that depends on the input cannot be read")
        return self.mul(first, 1 / np.asarray(second, float))

    def pow(self, x: Value, power: Any) -> Symbols:
        if not (np.isscalar(power) and power == 2):
            raise Unreadable("a power other than 2 cannot be read")
        return self.mul(x, x)

    def to_copy(self, x: Symbols, dtype: Any = None, **_: Any) -> Symbols:
        if dtype not in (None, torch.float32, torch.float64):
            raise Unreadable(f"a conversion to {dtype} cannot be read")
        return x

    def cat(self, values: Sequence[Value], dim: int = 0) -> Symbols:
        return self._graph.join(values, dim)

    def constant_pad_nd(self, x: Symbols, pad: Sequence[int], value: float = 0) -> Symbols:
        return self._or_constant(x, lambda index: torch.constant_pad_nd(index, pad), value)

    def sum(
        self, x: Symbols, dims: Sequence[int] | None = None, keepdim: bool = False, dtype: Any = None
    ) -> Symbols:
        x = self.to_copy(x, dtype)
        dims = tuple(dims or range(len(x.shape)))
        total = self._graph.total(x, dims)
        return total if keepdim else total.at(total.index.squeeze(dims))

    def mean(self, x: Symbols, dims: Sequence[int] | None = None, keepdim: bool = False, **_: Any) -> Symbols:
        total = self.sum(x, dims, keepdim)
        return self.mul(total, total.index.size / x.index.size)

    def amax(self, x: Symbols, dims: Sequence[int] = (), keepdim: bool = False) -> Symbols:
        dims = tuple(dims or range(len(x.shape)))
        moved = np.moveaxis(x.index, dims, range(len(dims)))
        best = self._graph.maximum(x.at(moved.reshape(-1, *moved.shape[len(dims) :])))
        return best.at(np.expand_dims(best.index, dims)) if keepdim else best

    def max(self, x: Symbols, dim: int | None = None, keepdim: bool = False) -> Any:
        return self.amax(x) if dim is None else (self.amax(x, [dim], keepdim), None)

    def maximum(self, first: Value, second: Value) -> Symbols:
        return self.add(second, self.relu(self.sub(first, second)))

    def mm(self, first: Any, second: Any) -> Symbols:
        if not isinstance(second, Symbols) and second.ndim == 2:
            rows = first.shape[0]
            return self._graph.linear(
                sparse.kron(sparse.eye_array(rows), second.T), first, (rows, second.shape[1])
            )
        first, second = self._graph.symbols(first), self._graph.symbols(second)
        return self.sum(
            self.mul(first.at(first.index[..., None]), second.at(second.index[..., None, :, :])), [-2]
        )

    bmm = mm

    def addmm(self, bias: Value, first: Any, second: Any, beta: float = 1, alpha: float = 1) -> Symbols:
        return self.add(self.mul(bias, beta), self.mm(first, second), alpha)

    def convolution(
        self,
        x: Symbols,
        weight: Any,
        bias: Any,
        stride: Any,
        padding: Any,
        dilation: Any,
        transposed: bool,
        _: Any,
        groups: int,
    ) -> Symbols:
        if transposed or isinstance(weight, Symbols):
            raise Unreadable("a transposed convolution, or one with weights from the input, cannot be read")
        windows = _windows(x.shape[2:], weight.shape[2:], stride, padding, dilation)
        taps, places = np.nonzero(windows.reshape(len(windows), -1))
        sources, outputs = windows.reshape(len(windows), -1)[taps, places] - 1, windows[0].size
        filters, channels = np.indices(weight.shape[:2])[..., None]
        channels = channels + filters // (len(weight) // groups) * weight.shape[1]
        entries = weight.reshape(*weight.shape[:2], -1)[..., taps].ravel()
        positions = (
            (filters * outputs + places).ravel(),
            (channels * math.prod(x.shape[2:]) + sources).ravel(),
        )
        matrix = sparse.coo_array((entries, positions), (len(weight) * outputs, x.index[0].size))
        shape = (x.shape[0], len(weight), *windows.shape[1:])
        result = self._graph.linear(sparse.kron(sparse.eye_array(x.shape[0]), matrix), x, shape)
        return result if bias is None else self.add(result, bias.reshape(-1, *[1] * (len(shape) - 2)))

    def max_pool2d_with_indices(
        self,
        x: Symbols,
        kernel: Any,
        stride: Any = (),
        padding: Any = (0,),
        dilation: Any = (1,),
        ceil_mode: bool = False,
        axes: int = 2,
    ) -> Any:
        if ceil_mode:
            raise Unreadable("max pooling with ceil_mode cannot be read")
        settings = (
            np.resize(values, axes).tolist() for values in (kernel, stride or kernel, padding, dilation)
        )
        windows = _windows(x.shape[-axes:], *settings)
        windows = np.where(windows, windows, windows.max(axis=0)) - 1  # padding repeats a real element
        gathered = x.index.reshape(*x.shape[:-axes], -1)[..., windows]
        return self._graph.maximum(x.at(np.moveaxis(gathered, -axes - 1, 0))), None

    def max_pool3d_with_indices(self, *arguments: Any, **options: Any) -> Any:
        return self.max_pool2d_with_indices(*arguments, **dict[str, Any](options, axes=3))

    def native_batch_norm_legit_no_training(
        self, x: Symbols, weight: Any, bias: Any, mean: Any, variance: Any, _: float, eps: float
    ) -> Any:
        scale = (1 if weight is None else weight) / np.sqrt(variance + eps)
        shift, shape = (0 if bias is None else bias) - mean * scale, (-1, *[1] * (len(x.shape) - 2))
        return self.add(self.mul(x, scale.reshape(shape)), shift.reshape(shape)), None, None

    def native_layer_norm(self, x: Symbols, shape: Sequence[int], weight: Any, bias: Any, eps: float) -> Any:
        dims = range(-len(shape), 0)
        centred = self.sub(x, self.mean(x, dims, True))
        variance = self.mean(self.mul(centred, centred), dims, True)
        normal = self.mul(centred, self._graph.activate("rsqrt", self.add(variance, eps)))
        return (
            self.add(self.mul(normal, 1 if weight is None else weight), 0 if bias is None else bias),
            None,
            None,
        )

    def softmax(self, x: Symbols, dim: int, _: bool = False) -> Symbols:
        """As 1 / Σ exp(xⱼ − xᵢ), in which the sum is at least 1 whatever the bounds."""
        masked = np.moveaxis(self._masked(x), dim, -1)
        if masked.all(axis=-1).any():
            raise Unreadable("attention that masks out a whole row cannot be read")
        # A masked score stands in for an unmasked one, and then counts for nothing.
        index = np.moveaxis(x.index, dim, -1)
        index = np.where(masked, np.take_along_axis(index, masked.argmin(axis=-1, keepdims=True), -1), index)
        powers = self._graph.activate("exp", self.sub(x.at(index[..., None, :]), x.at(index[..., None])))
        totals = self.sum(self.mul(powers, 1.0 - masked[..., None, :]), [-1])
        shares = self.mul(self._graph.activate("reciprocal", totals), 1.0 - masked)
        return shares.at(np.moveaxis(shares.index, -1, dim))

    def relu(self, x: Value) -> Symbols:
        return self._graph.activate("relu", x)

    def sigmoid(self, x: Value) -> Symbols:
        return self._graph.activate("sigmoid", x)

    def tanh(self, x: Value) -> Symbols:
        return self._graph.activate("tanh", x)

    def gelu(self, x: Value, approximate: str = "none") -> Symbols:
        return self._graph.activate("gelu" if approximate == "none" else "gelu_tanh", x)

    def leaky_relu(self, x: Value, slope: float = 0.01) -> Symbols:
        return self.add(self.mul(x, slope), self.relu(x), 1 - slope)

    def abs(self, x: Value) -> Symbols:
        return self.leaky_relu(x, -1)

    def clamp(self, x: Symbols, low: Value | None = None, high: Value | None = None) -> Symbols:
        raised = x if low is None else self.maximum(x, low)
        if high is None:
            return raised
        # Where the limits cross, the upper one wins. Where they cannot, both bends fit in one step.
        ordered = low is None or (not has_symbols([low, high]) and np.all(np.less_equal(low, high)))  # type: ignore[arg-type]
        return self.sub(raised, self.relu(self.sub(x if ordered else raised, high)))

    def hardtanh(self, x: Symbols, low: float = -1, high: float = 1) -> Symbols:
        return self.clamp(x, low, high)

    def gt(self, first: Value, second: Value) -> Symbols:
        return self._graph.activate("step", self.sub(first, second))

    def lt(self, first: Value, second: Value) -> Symbols:
        return self.gt(second, first)

    def ge(self, first: Value, second: Value) -> Symbols:
        return self.logical_not(self.lt(first, second))

    def le(self, first: Value, second: Value) -> Symbols:
        return self.logical_not(self.gt(first, second))

    def logical_not(self, x: Value) -> Symbols:
        return self.sub(1, x)

    def eq(self, x: Symbols, other: Any) -> Any:
        # Attention asks this in order to zero the rows that are masked out whole.
        if not (np.isscalar(other) and other == -math.inf):
            raise Unreadable("the operation eq cannot be read")
        return torch.tensor(self._masked(x))

    def sign(self, x: Value) -> Symbols:
        return self.sub(self.gt(x, 0), self.lt(x, 0))

    def where(self, condition: Value, then: Value, otherwise: Value) -> Symbols:
        return self.add(self.mul(condition, then), self.mul(self.logical_not(condition), otherwise))

    def _masked(self, x: Symbols) -> Any:
        return np.isneginf(self._graph.matrix(x)[:, [0]].toarray()).reshape(x.shape)

    def _or_constant(self, x: Symbols, move: Callable[[Any], Any], value: float) -> Symbols:
        joined = self._graph.join([np.array([value]), x.at(x.index.ravel())], 0)
        return joined.at(move(torch.arange(1, x.index.size + 1).reshape(x.shape)).numpy())

    def _average(self, pool: Callable[[Any], Any], x: Symbols, axes: int) -> Symbols:
        """Pooling is the same linear map on every channel, so it is read off its effect on unit inputs."""
        if (size := math.prod(x.shape[-axes:])) > _MAX_POOLED:
            raise Unreadable(f"average pooling over more than {_MAX_POOLED:,} positions cannot be read")
        pooled = pool(torch.eye(size, dtype=torch.float64).reshape(size, 1, *x.shape[-axes:])).numpy()
        matrix = sparse.kron(
            sparse.eye_array(x.index.size // size), sparse.csr_array(pooled.reshape(size, -1).T)
        )
        return self._graph.linear(matrix, x, (*x.shape[:-axes], *pooled.shape[2:]))


def has_symbols(value: Any) -> bool:
    return isinstance(value, Symbols) or (isinstance(value, list | tuple) and any(map(has_symbols, value)))


def _arrays(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_arrays(part) for part in value]
    return value.detach().cpu().double().numpy() if torch.is_tensor(value) else value


def _windows(size: Sequence[int], kernel: Sequence[int], stride: Any, padding: Any, dilation: Any) -> Any:
    """For each tap of the kernel and each output position, which input it reads, from 1; 0 is padding."""
    numbers = torch.arange(1, math.prod(size) + 1, dtype=torch.float64).reshape(1, 1, *size)
    taps = torch.eye(math.prod(kernel), dtype=torch.float64).reshape(-1, 1, *kernel)
    read = torch.convolution(numbers, taps, None, stride, padding, dilation, False, [0] * len(size), 1)
    return read[0].round().long().numpy()
