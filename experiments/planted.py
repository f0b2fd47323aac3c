"""Planted formulas of many shapes: calls and time to recover them."""

from collections.abc import Iterator
from statistics import median

import numpy as np

from activexai import Explainer, Formula
from activexai.vocab import Bits
from activexai.vocab.distribution import Region
from experiments.common import options, print_table
from experiments.formulas import OTHERS, Shape, equivalent, random_mixture

HEADER = ["formula", "variables", "exact", "size / planted", "calls", "most calls", "seconds"]


def ours(shape: Shape, formulas: list[Formula]) -> list[object]:
    rules = [
        Explainer(formula, Bits(shape.variables), error=shape.error, seed=seed, progress=False).rule()
        for seed, formula in enumerate(formulas)
    ]
    pairs = list(zip(rules, formulas, strict=True))
    exact = sum(equivalent(rule.formula, formula) for rule, formula in pairs)
    sizes = f"{median(rule.formula.size for rule in rules):g} / {median(f.size for f in formulas):g}"
    calls, seconds = [rule.calls for rule in rules], median(rule.seconds for rule in rules)
    row = [shape.name, f"{shape.variables:,}", f"{exact} of {len(rules)}", sizes]
    return [*row, f"{median(calls):,.0f}", f"{max(calls):,}", f"{seconds:.3f}"]


def mixtures(size: int, count: int) -> list[object]:
    """Random nestings whose rarer outcome has a chance of at least 1/16."""
    rng = np.random.default_rng(size)
    shape = Shape(f"random mixture of {size}", size, lambda literals: random_mixture(literals, rng))
    distribution = Bits(shape.variables).distribution

    def planted() -> Iterator[Formula]:
        for seed in range(10**6):
            if 1 / 16 <= Region(distribution, formula := shape.plant(seed)).chance <= 15 / 16:
                yield formula

    return ours(shape, [formula for formula, _ in zip(planted(), range(count), strict=False)])


def main() -> None:
    seeds = options(__doc__, seeds=20).seeds
    rows = [ours(shape, [shape.plant(seed) for seed in range(seeds)]) for shape in OTHERS]
    print_table(HEADER, rows + [mixtures(size, seeds) for size in (5, 8, 11)])


if __name__ == "__main__":
    main()
