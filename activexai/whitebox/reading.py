"""Choosing the exact checker for a model, if it has one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np

from activexai.oracles.probe import Probe
from activexai.vocab import Bits, Grid, Vocabulary
from activexai.whitebox.encoding import Encoding
from activexai.whitebox.provers import MAX_EXHAUSTED, Exact, Exhaustive, SatProver
from activexai.whitebox.tree import encode_tree, is_tree

WhiteBoxOption = bool | Literal["auto"] | Encoding


class WhiteBox:
    def __init__(self, model: Any, vocabulary: Vocabulary, option: WhiteBoxOption) -> None:
        if not (isinstance(option, bool | Encoding) or option == "auto"):
            raise ValueError(f"white_box must be 'auto', True, False or an Encoding, not {option!r}")
        self.required = option is True
        self.encoding: Encoding | None = None
        self._supplied = True
        if isinstance(option, Encoding):
            self.encoding = option
        elif option and isinstance(model, Encoding):
            self.encoding = model
        elif option and is_tree(model) and isinstance(vocabulary, Bits | Grid):
            self.encoding, self._supplied = encode_tree(model), False
        elif self.required:
            raise ValueError(
                f"white_box=True, but a {type(model).__name__} over {type(vocabulary).__name__} cannot be read; "
                "what can is a scikit-learn decision tree over Bits or a Grid, and an Encoding"
            )
        if self.encoding is not None:
            self.encoding.prepare(vocabulary)

    @contextmanager
    def checker(self, probe: Probe, rng: np.random.Generator) -> Iterator[Exact | None]:
        if self.encoding is not None:
            with self.encoding.solver(checkpoint=probe.budget.check_time) as solver:
                yield SatProver(probe, self.encoding, solver, rng, supplied=self._supplied)
            return
        count = int(probe.distribution.free.sum())
        unasked = 2 ** min(count, MAX_EXHAUSTED) - len(probe.caller.remembered())
        yield Exhaustive(probe) if count <= MAX_EXHAUSTED and unasked <= probe.budget.calls_left else None
