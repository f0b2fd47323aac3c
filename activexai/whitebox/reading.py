"""Reading a model, if it can be read, and choosing its prover and its CNF."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from activexai.logic.formula import BoolArray
from activexai.oracles.astar import AStar
from activexai.oracles.base import Answer, Oracle
from activexai.oracles.estimator import Estimator
from activexai.oracles.probe import Probe
from activexai.oracles.route_targets import RouteTarget
from activexai.oracles.targets import Target
from activexai.oracles.torch_models import TorchModule
from activexai.vocab import Grid, Table, Vocabulary
from activexai.vocab.cells import Cells
from activexai.vocab.distribution import Point
from activexai.whitebox.cnf.model import Input, ModelCNF, as_bits
from activexai.whitebox.cnf.planner import encode_planner
from activexai.whitebox.cnf.trees import encode_trees
from activexai.whitebox.encoding import Encoding
from activexai.whitebox.exact import MAX_EXHAUSTED, Exact, Exhaustive, Unreadable, nearly_tied
from activexai.whitebox.features import last_step
from activexai.whitebox.monotone import MonotoneProver
from activexai.whitebox.planner import PlannerProver
from activexai.whitebox.sat_prover import SatProver
from activexai.whitebox.trees.leaves import Leaves, flatten
from activexai.whitebox.trees.prover import TreeProver
from activexai.whitebox.trees.readers import Ensemble, read_ensemble

if TYPE_CHECKING:
    from activexai.whitebox.networks.network import Network

WhiteBoxOption = bool | Literal["auto"] | Encoding


class WhiteBox:
    """`form` is the model as read, or `None`. `vocabulary` may know more about categories than the user's."""

    def __init__(
        self, oracle: Oracle, vocabulary: Vocabulary, target: object, option: WhiteBoxOption
    ) -> None:
        if not (isinstance(option, bool | Encoding) or option == "auto"):
            raise ValueError(f"white_box must be 'auto', True, False or an Encoding, not {option!r}")
        self.required, self.vocabulary = option is True, vocabulary
        self.form: Encoding | Leaves | Network | AStar | None = None
        #: Why a model of a kind that can often be read was not.
        self.obstacle: str | None = None
        try:
            if option:
                self.form = self._read(option if isinstance(option, Encoding) else oracle, target)
        except Exception as error:  # a reader runs the user's own code, on structures that it may not know
            if isinstance(option, Encoding) or isinstance(oracle, Encoding):
                raise
            self.obstacle = (
                str(error) if isinstance(error, Unreadable) else f"reading it failed with {error!r:.200}"
            )
            if self.required:
                raise Unreadable(f"white_box=True, but {self.obstacle}") from error
        if self.required and self.form is None:
            raise Unreadable("white_box=True, but a function or a planner of your own cannot be read")

    @contextmanager
    def checker(
        self, probe: Probe, rng: np.random.Generator, *, everywhere: bool = False
    ) -> Iterator[Exact | None]:
        """`everywhere` rules out a planner's prover, which reaches only as far as the smallest changes."""
        if self._encoding is not None:
            with self._encoding.solver(checkpoint=probe.budget.check_time) as solver:
                yield SatProver(probe, self._encoding, solver, rng, supplied=self._encoding is self.form)
            return
        near_only = everywhere and isinstance(self.form, AStar)
        prover = self._from_calls(probe, rng) if near_only else self._prover(probe, rng)
        if near_only and self.required and prover is None:
            raise Unreadable(
                "white_box=True, but for this question a planner's proofs do not reach far enough"
            )
        if prover is not None:
            prover.required = self.required
        yield prover

    @property
    def complete(self) -> bool:
        """Whether its proofs cover every input. A planner's reach only so far from the map."""
        return self.form is not None and not isinstance(self.form, AStar)

    def near_ties(self, probe: Probe, points: Point, answers: Sequence[Answer]) -> BoolArray:
        """The points at which a network's label may turn with the batch."""
        if self.form is not None and not isinstance(self.form, Encoding | Leaves | AStar):
            return self.form.near_ties(points)
        if not probe.caller.oracle.batch_dependent or not answers or answers[0].scores is None:
            return np.zeros(len(points), bool)
        scores = np.sort(np.array([answer.scores for answer in answers]), axis=1)
        return nearly_tied(scores[:, -1] - scores[:, -2], scores)

    def cells(self) -> Cells:
        """Within one cell of each variable, the model gives one answer."""
        return self.form.cells if isinstance(self.form, Leaves) else Cells.discrete(self.vocabulary)

    def stands_for_target(self, probe: Probe) -> bool:
        """Whether its CNF's outputs say that the target holds, rather than which label the model gives."""
        return isinstance(self.form, AStar) or (
            isinstance(self.form, Encoding) and self.form.stands_for_target(probe)
        )

    def cnf(self, target: Target, bits: int, horizon: float | None) -> ModelCNF:
        form, vocabulary = self.form, self.vocabulary
        if form is None:
            raise Unreadable(f"there is no CNF: {self.obstacle or 'the model was not read'}")
        if isinstance(form, Encoding):
            inputs = [
                Input(vocabulary.wording(index).name, "bit", [literal])
                for index, literal in enumerate(form.inputs)
            ]
            return ModelCNF(form.clauses, inputs, form.outputs, "the CNF that was supplied", as_bits)
        if isinstance(form, Leaves):
            return encode_trees(form, bits)
        if isinstance(form, AStar):
            assert isinstance(vocabulary, Grid)
            assert isinstance(target, RouteTarget)
            return encode_planner(form, vocabulary, target, horizon)
        from activexai.whitebox.cnf.fixed_point import quantise
        from activexai.whitebox.cnf.networks import encode_network

        return encode_network(quantise(form, bits), form.labels)

    @cached_property
    def _encoding(self) -> Encoding | None:
        """The CNF to prove with, where SAT is the best way: the user's own, or one tree's over bits."""
        if isinstance(self.form, Leaves) and self.form.single and self.vocabulary.distribution.binary:
            return encode_trees(self.form, 1).encoding()
        return self.form if isinstance(self.form, Encoding) else None

    def _prover(self, probe: Probe, rng: np.random.Generator) -> Exact | None:
        if isinstance(self.form, Leaves):
            return TreeProver(probe, self.form, rng)
        if isinstance(self.form, AStar):
            return PlannerProver(probe, insistent=self.required)
        if self.form is not None and not isinstance(self.form, Encoding):
            from activexai.whitebox.networks.prover import NetworkProver

            return NetworkProver(probe, self.form, rng)
        return self._from_calls(probe, rng)

    def _from_calls(self, probe: Probe, rng: np.random.Generator) -> Exact | None:
        if probe.caller.noise.noticed:
            return None
        if MonotoneProver.suits(probe):
            return MonotoneProver(probe, rng)
        count = int(probe.distribution.free.sum())
        few = probe.distribution.binary and count <= MAX_EXHAUSTED
        return (
            Exhaustive(probe)
            if few and 2**count - len(probe.caller.remembered()) <= probe.budget.calls_left
            else None
        )

    def _read(self, oracle: Oracle, target: object) -> Encoding | Leaves | Network | AStar | None:
        if isinstance(oracle, Encoding):
            oracle.prepare(self.vocabulary)
            return oracle
        if not self.vocabulary.separable:
            if self.required:
                raise Unreadable(f"no model can be read over {type(self.vocabulary).__name__}")
            return None
        if self.vocabulary.constraints and isinstance(oracle, TorchModule | Estimator):
            raise Unreadable("a table's constraints cannot be read")
        if isinstance(oracle, AStar):
            if not isinstance(target, RouteTarget) or target.paths == "chosen":
                raise Unreadable(
                    "the planner's own tie-breaking decides this target; some or every shortest route can be proved"
                )
            return oracle
        if isinstance(oracle, TorchModule):
            if isinstance(target, Target):
                raise Unreadable("a predicate on a network's scores cannot be read")
            from activexai.whitebox.networks.modules import read_module

            return read_module(oracle, self.vocabulary)
        return self._read_estimator(oracle) if isinstance(oracle, Estimator) else None

    def _read_estimator(self, oracle: Estimator) -> Leaves | Network:
        from activexai.whitebox.networks.estimators import read_estimator

        steps, model = last_step(oracle.model)
        form: Leaves | Network | None
        if (ensemble := read_ensemble(oracle, self.vocabulary, steps, model)) is not None:
            form, self.vocabulary = _flattened(ensemble, oracle.readings), ensemble.features.vocabulary
        elif (form := read_estimator(oracle, self.vocabulary, steps, model)) is not None:
            self.vocabulary = form.inputs.vocabulary
        else:
            raise Unreadable(f"a {type(model).__name__} cannot be read")
        oracle.scored = False
        return form


def _flattened(ensemble: Ensemble, readings: list[Leaves] | None) -> Leaves:
    """The last reading serves for another row of the same table, unless that row widens the table's scope."""
    table = ensemble.features.vocabulary
    if readings is None or not isinstance(table, Table):
        return flatten(ensemble)
    if not (readings and table.has_scope_of(readings[0].cells.vocabulary)):
        readings[:] = [flatten(ensemble)]
    return replace(readings[0], cells=replace(readings[0].cells, vocabulary=table))
