"""A SAT solver that takes formulas.

Each gate gets a literal that is equivalent to it (Tseitin), so both polarities can be assumed.
An at-least-k gate is a sequential counter, and a parity gate is a chain of two-input xors.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import TracebackType
from typing import Any, Self

from pysat.formula import IDPool
from pysat.solvers import Glucose3

from activexai.logic.formula import AtLeast, Formula, Gate, Literal, Parity

_CONFLICTS_PER_SLICE = 2_000


def solve_in_slices(solver: Any, checkpoint: Callable[[], None], assumptions: Sequence[int]) -> bool:
    """For one of PySAT's own solvers. `checkpoint` runs before each slice, and may raise to end the search."""
    while True:
        checkpoint()
        solver.conf_budget(_CONFLICTS_PER_SLICE)
        # Without expect_interrupt, PySAT takes Ctrl-C for an error of its own, and leaves SIGINT blocked.
        satisfiable: bool | None = solver.solve_limited(assumptions, expect_interrupt=True)
        if satisfiable is not None:
            return satisfiable


class Solver:
    """Use it in a `with` block.

    `inputs` gives the literal of each formula variable among `clauses`, whose variables go up to
    `top`. `checkpoint` runs before each slice of a search, and may raise to end it.
    """

    def __init__(
        self,
        clauses: Iterable[Sequence[int]] = (),
        *,
        inputs: Sequence[int] | None = None,
        top: int = 0,
        checkpoint: Callable[[], None] = lambda: None,
        with_proof: bool = False,
    ) -> None:
        self._solver = Glucose3(bootstrap_with=clauses, with_proof=with_proof)
        #: The clauses that came after `clauses`.
        self.added: list[list[int]] = []
        self._pool = IDPool(start_from=top + 1)
        self._inputs = inputs
        self._checkpoint = checkpoint
        self._gates: dict[Formula, int] = {}
        self._model: list[int] = []
        self._true: int = self._pool.id()
        self.add([[self._true]])

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._solver.delete()

    def add(self, clauses: list[list[int]]) -> None:
        self.added += clauses
        self._solver.append_formula(clauses)

    def proof(self) -> list[str]:
        """The lines of a DRAT proof, after a search without assumptions has failed."""
        return list(self._solver.get_proof())

    def variable(self, index: int, value: bool = True) -> int:
        literal: int = self._pool.id(index) if self._inputs is None else self._inputs[index]
        return literal if value else -literal

    def encode(self, formula: Formula) -> int:
        """A literal that is true exactly when the formula is."""
        if isinstance(formula, Literal):
            return self.variable(formula.index, formula.value)
        if formula not in self._gates:
            assert isinstance(formula, Gate)
            self._gates[formula] = self._gate(formula, [self.encode(part) for part in formula.parts])
        return self._gates[formula]

    def any_of(self, literals: Sequence[int]) -> int:
        result: int = self._pool.id()
        self.add([[-result, *literals], *([result, -literal] for literal in literals)])
        return result

    def differ(self, first: int, second: int) -> int:
        return self._choose(first, -second, second)

    def solve(self, assumptions: Sequence[int]) -> bool:
        satisfiable = solve_in_slices(self._solver, self._checkpoint, assumptions)
        self._model = self._solver.get_model() if satisfiable else []
        return satisfiable

    def solve_near(self, assumptions: Sequence[int], preferred: Mapping[int, bool]) -> dict[int, bool] | None:
        """Values for the preferred variables that satisfy the assumptions, giving up few preferences."""
        if not self.solve(assumptions):
            return None
        wishes = [self.variable(index, value) for index, value in preferred.items()]
        while not self.solve([*assumptions, *wishes]):
            core = set(self._solver.get_core())
            wishes.remove(next(wish for wish in reversed(wishes) if wish in core))
        return {index: self.value(self.variable(index)) for index in preferred}

    def value(self, literal: int) -> bool:
        """The literal's value in the last model. A variable that no clause mentions is false."""
        positive = abs(literal) <= len(self._model) and self._model[abs(literal) - 1] > 0
        return positive == (literal > 0)

    def _gate(self, gate: Gate, parts: list[int]) -> int:
        if isinstance(gate, Parity):
            result = -self._true if gate.odd else self._true
            for part in parts:
                result = self.differ(result, part)
            return result
        assert isinstance(gate, AtLeast)
        if gate.is_or:
            return self.any_of(parts)
        if gate.is_and:
            return -self.any_of([-part for part in parts])
        reached = [self._true] + [-self._true] * gate.count
        for part in parts:
            reached[1:] = [self._choose(part, reached[k], reached[k + 1]) for k in range(gate.count)]
        return reached[-1]

    def _choose(self, condition: int, then: int, otherwise: int) -> int:
        result: int = self._pool.id()
        for guard, branch in ((-condition, then), (condition, otherwise)):
            self.add([[guard, -branch, result], [guard, branch, -result]])
        return result
