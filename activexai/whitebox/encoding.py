"""A model as CNF, with its input and output variables."""

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from activexai.logic.limits import CLAUSES, VARIABLES
from activexai.logic.sat import Solver
from activexai.oracles.base import Oracle
from activexai.oracles.probe import Probe
from activexai.oracles.targets import Label
from activexai.text_files import read_text
from activexai.vocab import Vocabulary


class Encoding(Oracle):
    """Pass it as `white_box=` beside the model that it encodes, or as the model itself.

    `cnf` is a DIMACS file, a PySAT `CNF` or a list of clauses. `inputs[i]` is the literal that is true
    when vocabulary variable `i` is. `output` is the literal that is true when the label is `True` (for a
    target that is not a Boolean label, when the target holds), or a mapping from each label to its literal.
    """

    def __init__(
        self,
        cnf: str | os.PathLike[str] | Iterable[Sequence[int]],
        *,
        inputs: Iterable[int],
        output: int | Mapping[Any, int],
    ) -> None:
        if getattr(cnf, "atmosts", None):
            raise ValueError("native cardinality constraints are not supported; encode them as clauses")
        clauses = read_dimacs(cnf) if isinstance(cnf, str | os.PathLike) else cnf
        self.clauses = [_literals(clause, "a clause") for clause in clauses]
        self.inputs = _literals(inputs, "inputs")
        outputs = output if isinstance(output, Mapping) else {False: -operator.index(output), True: output}
        self.outputs = dict(zip(outputs, _literals(outputs.values(), "output"), strict=True))
        self.labels, self.single_output = list(self.outputs), not isinstance(output, Mapping)
        used = {abs(literal) for clause in self.clauses for literal in clause} | set(map(abs, self.inputs))
        if len(set(map(abs, self.inputs))) != len(self.inputs):
            raise ValueError("inputs must be different variables")
        if unused := set(map(abs, self.outputs.values())) - used:
            raise ValueError(f"the output variable {min(unused)} is in no clause")
        self.top = max(used)
        VARIABLES.check(self.top, "the CNF")  # a solver allocates for every number up to the largest

    def __call__(self, batch: NDArray[Any]) -> list[Any]:
        labels = []
        with self.solver() as solver:
            for row in batch.reshape(len(batch), -1):
                if len(possible := self.possible_labels(solver, row)) != 1:
                    raise ValueError(
                        f"the CNF gives {len(possible)} outputs for some input; it must give exactly one"
                    )
                labels += possible
        return labels

    def prepare(self, vocabulary: Vocabulary) -> Vocabulary:
        if not vocabulary.distribution.binary:
            raise ValueError(f"an Encoding is over bits, which {type(vocabulary).__name__} does not have")
        if len(self.inputs) != len(vocabulary):
            raise ValueError(
                f"the CNF has {len(self.inputs)} inputs, but the vocabulary has {len(vocabulary)} variables"
            )
        return vocabulary

    def stands_for_target(self, probe: Probe) -> bool:
        """A single output literal stands for the label `True`, or for the target where that is no such label."""
        boolean_label = isinstance(probe.target, Label) and probe.target.value in (False, True)
        return self.single_output and not boolean_label and probe.caller.oracle is not self

    def solver(self, **options: Any) -> Solver:
        return Solver(self.clauses, inputs=self.inputs, top=self.top, **options)

    def possible_labels(self, solver: Solver, row: NDArray[Any]) -> list[Any]:
        """The labels that the clauses allow for these input bits."""
        assumptions = np.where(row, self.inputs, np.negative(self.inputs)).tolist()
        return [label for label, literal in self.outputs.items() if solver.solve([*assumptions, literal])]


def read_dimacs(path: str | os.PathLike[str]) -> list[list[int]]:
    """A clause ends at a 0 and may span lines, which PySAT's own reader refuses."""
    clauses: list[list[int]] = [[]]
    declared = None
    for number, line in enumerate(read_text(path, errors="replace").splitlines(), 1):
        words = line.lower().split()
        if words[:1] == ["%"]:  # the end mark of the SATLIB files
            break
        try:
            if words[:2] == ["p", "cnf"]:
                _, declared = map(int, words[2:])
            elif words and not words[0].startswith("c"):
                for literal in map(int, words):
                    clauses[-1].append(literal) if literal else clauses.append([])
        except ValueError:
            raise ValueError(f"{path}, line {number}: not DIMACS CNF: {line[:40]!r}") from None
        CLAUSES.check(max(declared or 0, len(clauses) - 1), path)
    clauses = clauses if clauses[-1] else clauses[:-1]
    if declared not in (None, len(clauses)):
        raise ValueError(f"{path}: the header says {declared} clauses, but there are {len(clauses)}")
    return clauses


def _literals(values: Iterable[int], role: str) -> list[int]:
    literals = [operator.index(value) for value in values]
    if 0 in literals:
        raise ValueError(f"{role} must hold DIMACS literals, which count from 1")
    return literals
