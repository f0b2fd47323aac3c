"""Gates and integer arithmetic as clauses. Each new variable is defined by the inputs, in both directions."""

import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from activexai.logic.limits import CLAUSES

#: An integer: the sum of the weights of the literals that are true. A constant is a weight on `TRUE`.
Number = dict[int, int]

TRUE, FALSE = 1, -1


class Circuit:
    """Constants are folded, and a gate that was built before is used again."""

    def __init__(self) -> None:
        self.clauses: list[list[int]] = [[TRUE]]
        self.top = 1
        self._gates: dict[tuple[object, ...], int] = {}

    def fresh(self) -> int:
        CLAUSES.check(len(self.clauses), "the CNF")
        self.top += 1
        return self.top

    def one_of(self, count: int) -> list[int]:
        """New literals of which exactly one is true."""
        literals, earlier = [self.fresh() for _ in range(count)], FALSE
        for literal in literals:
            self.clauses.append([-literal, -earlier])
            earlier = self.any([earlier, literal])
        self.clauses.append([earlier])
        return literals

    def all(self, literals: Iterable[int]) -> int:
        parts = set(literals) - {TRUE}
        if any(-part in parts for part in (TRUE, *parts)):
            return FALSE
        if len(parts) < 2:
            return parts.pop() if parts else TRUE
        if (key := ("and", *sorted(parts))) not in self._gates:
            gate = self._gates[key] = self.fresh()
            self.clauses += [
                [gate, *(-part for part in sorted(parts))],
                *([-gate, part] for part in sorted(parts)),
            ]
        return self._gates[key]

    def any(self, literals: Iterable[int]) -> int:
        return -self.all(-literal for literal in literals)

    def choose(self, condition: int, then: int, otherwise: int) -> int:
        if abs(condition) == TRUE or then == otherwise:
            return otherwise if condition == FALSE else then
        if TRUE in (abs(then), abs(otherwise)):
            return self.any([self.all([condition, then]), self.all([-condition, otherwise])])
        if (key := ("if", condition, then, otherwise)) not in self._gates:
            gate = self._gates[key] = self.fresh()
            for guard, branch in ((-condition, then), (condition, otherwise)):
                self.clauses += [[guard, -branch, gate], [guard, branch, -gate]]
        return self._gates[key]

    def lookup(self, literals: Sequence[int], table: Sequence[bool]) -> int:
        """Entry `i` of the table, where the literals spell `i` from its lowest bit."""
        entries = [TRUE if entry else FALSE for entry in table]
        for literal in literals:
            entries = [
                self.choose(literal, high, low) for low, high in zip(entries[::2], entries[1::2], strict=True)
            ]
        return entries[0]

    def bits(self, number: Number, width: int = 0) -> list[int]:
        """Two's complement, lowest bit first, in at least `width` bits and as many more as its range needs."""
        low, high = extent(number)
        width = max(width, max(high, -low - 1).bit_length() + 1)
        columns: list[deque[int]] = [deque() for _ in range(width + 1)]
        terms = [
            (literal if weight > 0 else -literal, abs(weight))
            for literal, weight in number.items()
            if abs(literal) != TRUE
        ]
        for literal, weight in (*terms, (TRUE, low % 2**width)):
            for place in range(width):
                if weight >> place & 1:
                    columns[place].append(literal)
        for column, carries in itertools.pairwise(columns):
            while len(column) > 1:
                first, second, third = (
                    column.popleft(),
                    column.popleft(),
                    column.popleft() if column else FALSE,
                )
                differ = self.choose(first, -second, second)
                column.append(self.choose(differ, -third, third))
                carries.append(self.choose(differ, third, first))
        return [column[0] if column else FALSE for column in columns[:-1]]

    def at_least(self, number: Number, limit: int) -> int:
        low, high = extent(number)
        if not low < limit <= high:
            return TRUE if limit <= low else FALSE
        return -self.bits(combined([(1, number), (-limit, {TRUE: 1})]))[-1]

    def saturated(self, bits: list[int], width: int) -> list[int]:
        """The nearest value that fits in `width` bits."""
        if len(bits) <= width:
            return bits
        sign = bits[-1]
        overflow = self.any(self.choose(sign, -bit, bit) for bit in bits[width - 1 : -1])
        return [*(self.choose(overflow, -sign, bit) for bit in bits[: width - 1]), sign]

    def product(self, first: Number, second: Number) -> Number:
        return combined((a * b, {self.all([x, y]): 1}) for x, a in first.items() for y, b in second.items())

    def winners(self, scores: Sequence[Number]) -> list[int]:
        """For each score, whether it is the highest; a tie goes to the first."""
        scores = [signed(self.bits(score)) for score in scores] if len(scores) > 2 else scores
        holds = {
            (first, second): self.at_least(combined([(1, scores[first]), (-1, scores[second])]), 0)
            for second in range(len(scores))
            for first in range(second)
        }
        return [
            self.all(
                holds[own, other] if own < other else -holds[other, own]
                for other in range(len(scores))
                if other != own
            )
            for own in range(len(scores))
        ]


def signed(bits: Sequence[int]) -> Number:
    """The number that two's complement bits spell."""
    return combined(
        (2**place * (-1 if place == len(bits) - 1 else 1), {bit: 1}) for place, bit in enumerate(bits)
    )


def combined(terms: Iterable[tuple[int, Number]]) -> Number:
    """The sum of multiples of numbers, over positive literals only."""
    total: Number = defaultdict(int)
    for factor, number in terms:
        for literal, weight in number.items():
            if literal < 0:
                total[TRUE] += factor * weight
            total[abs(literal)] += factor * weight if literal > 0 else -factor * weight
    return {literal: weight for literal, weight in total.items() if weight}


def extent(number: Number) -> tuple[int, int]:
    weights = [weight for literal, weight in number.items() if abs(literal) != TRUE]
    constant = number.get(TRUE, 0)
    return constant + sum(min(weight, 0) for weight in weights), constant + sum(
        max(weight, 0) for weight in weights
    )
