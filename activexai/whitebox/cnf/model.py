"""A model's CNF, with what its variables mean."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from activexai.logic.sat import Solver
from activexai.vocab.distribution import Point
from activexai.whitebox.encoding import Encoding
from activexai.writing import write_whole


@dataclass(frozen=True)
class Input:
    """A "bit" is one literal. "one of" has a literal for each of `meanings`, and exactly one is true.

    A "number" is `low + step * n`, where the literals spell `n` from its lowest bit.
    """

    name: str
    kind: Literal["bit", "one of", "number"]
    literals: list[int]
    meanings: list[str] | None = None
    low: float | None = None
    step: float | None = None

    def setting(self, code: int) -> list[int]:
        if self.kind == "one of":
            return [self.literals[code]]
        return [literal if code >> place & 1 else -literal for place, literal in enumerate(self.literals)]


@dataclass(frozen=True, repr=False)
class ModelCNF:
    clauses: list[list[int]]
    #: One for each variable of the vocabulary.
    inputs: list[Input]
    #: The literal that is true when the model gives each label.
    outputs: dict[Any, int]
    #: What was approximated, if anything.
    description: str
    #: From a point of the vocabulary to the code of each input.
    codes: Callable[[Point], Sequence[int]]
    #: On how many fresh inputs it gave the model's own label, and how many were tried.
    agreement: tuple[int, int] = (0, 0)

    def __str__(self) -> str:
        agreed, tried = self.agreement
        size = f"{len(self.clauses):,} clauses over {self.top:,} variables"
        return f"{size}: {self.description}. It agrees with the model on {agreed:,} of {tried:,} inputs."

    @property
    def top(self) -> int:
        named = (*(literal for part in self.inputs for literal in part.literals), *self.outputs.values())
        return max(max(map(abs, named)), max(max(map(abs, clause), default=0) for clause in self.clauses))

    def assumptions(self, point: Point, variables: Iterable[int] | None = None) -> list[int]:
        codes = self.codes(point)
        chosen = range(len(self.inputs)) if variables is None else variables
        return [
            literal for variable in chosen for literal in self.inputs[variable].setting(int(codes[variable]))
        ]

    def labels(self, points: Point) -> Iterator[Any]:
        """The label that the clauses give each point."""
        with Solver(self.clauses, top=self.top) as solver:
            for point in points:
                solver.solve(self.assumptions(point))
                yield next((label for label, literal in self.outputs.items() if solver.value(literal)), None)

    def encoding(self) -> Encoding:
        """For a vocabulary of bits: this CNF as a model, or as a white box."""
        if any(part.kind != "bit" for part in self.inputs):
            raise ValueError("only a CNF over bits can be used as an Encoding")
        return Encoding(self.clauses, inputs=[part.literals[0] for part in self.inputs], output=self.outputs)

    def comments(self) -> list[str]:
        inputs = (
            {key: value for key, value in asdict(part).items() if value is not None} for part in self.inputs
        )
        outputs = ({"label": label, "literal": literal} for label, literal in self.outputs.items())
        described = (("input", inputs), ("output", outputs))
        return [
            str(self),
            *(f"{role} {json.dumps(part, default=str)}" for role, parts in described for part in parts),
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write DIMACS. Its comments hold a line of JSON for each input and output."""
        write_whole(path, dimacs(self.clauses, self.comments()))


def dimacs(clauses: list[list[int]], comments: Iterable[str]) -> bytes:
    top = max(max(map(abs, clause), default=0) for clause in clauses)
    lines = [*(f"c {' '.join(comment.split())}" for comment in comments), f"p cnf {top} {len(clauses)}"]
    return "\n".join([*lines, *(" ".join(map(str, [*clause, 0])) for clause in clauses), ""]).encode()


def as_bits(point: Point) -> Sequence[int]:
    return list(np.asarray(point, int))
