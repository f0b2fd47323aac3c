"""Planted formulas: calls and time to recover them, beside the published method."""

import time
from collections.abc import Iterator
from dataclasses import replace
from statistics import median

import numpy as np

from activexai import Explainer, Formula
from activexai.vocab import Bits
from activexai.vocab.distribution import Region
from experiments.common import options, print_table
from experiments.formulas import OTHERS, PLANTED, Shape, equivalent, random_mixture
from experiments.published import published_method

BASELINE_SAMPLES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
BASELINE_MAX_RELEVANT = 16
HEADER = ["formula", "variables", "exact", "size / planted", "calls", "most calls", "seconds"]


def ours(shape: Shape, formulas: list[Formula]) -> tuple[list[object], float, float]:
    rules = [
        Explainer(formula, Bits(shape.variables), error=shape.error, seed=seed, progress=False).rule()
        for seed, formula in enumerate(formulas)
    ]
    pairs = list(zip(rules, formulas, strict=True))
    exact = sum(equivalent(rule.formula, formula) for rule, formula in pairs)
    sizes = f"{median(rule.formula.size for rule in rules):g} / {median(f.size for f in formulas):g}"
    calls, seconds = [rule.calls for rule in rules], median(rule.seconds for rule in rules)
    row = [shape.name, f"{shape.variables:,}", f"{exact} of {len(rules)}", sizes]
    return [*row, f"{median(calls):,.0f}", f"{max(calls):,}", f"{seconds:.3f}"], median(calls), seconds


def baseline(shape: Shape, formulas: list[Formula]) -> tuple[float, float]:
    """Median calls and seconds at the fewest samples that, in hindsight, recover every seed."""
    distribution = Bits(shape.variables).distribution
    for samples in BASELINE_SAMPLES:
        calls, seconds = [], []
        for seed, formula in enumerate(formulas):
            started = time.perf_counter()
            outcome = published_method(formula, distribution, samples=samples, seed=seed, max_calls=10**6)
            if sorted(outcome.variables) != list(formula.variables):
                break
            calls.append(outcome.calls)
            seconds.append(time.perf_counter() - started)
        else:
            return median(calls), median(seconds)
    raise RuntimeError(f"the baseline never recovered every seed of {shape.name}")


def compared(shape: Shape, seeds: int) -> list[object]:
    formulas = [shape.plant(seed) for seed in range(seeds)]
    row, calls, seconds = ours(shape, formulas)
    if shape.relevant > BASELINE_MAX_RELEVANT:
        return [*row, f"over 2^{shape.relevant}", "", ""]
    their_calls, their_seconds = baseline(shape, formulas)
    return [*row, f"{their_calls:,.0f}", f"{their_calls / calls:.1f}×", f"{their_seconds / seconds:.1f}×"]


def mixtures(size: int, count: int) -> list[object]:
    """Random nestings whose rarer outcome has a chance of at least 1/16."""
    rng = np.random.default_rng(size)
    shape = Shape(f"random mixture of {size}", size, lambda literals: random_mixture(literals, rng))
    distribution = Bits(shape.variables).distribution

    def planted() -> Iterator[Formula]:
        for seed in range(10**6):
            if 1 / 16 <= Region(distribution, formula := shape.plant(seed)).chance <= 15 / 16:
                yield formula

    return ours(shape, [formula for formula, _ in zip(planted(), range(count), strict=False)])[0]


def main() -> None:
    seeds = options(__doc__, seeds=20).seeds
    header = [*HEADER, "published: calls", "call ratio", "time ratio"]
    print_table(header, (compared(shape, seeds) for shape in PLANTED))
    rows = [ours(shape, [shape.plant(seed) for seed in range(seeds)])[0] for shape in OTHERS]
    print_table(HEADER, rows + [mixtures(size, seeds) for size in (5, 8, 11)])
    wide = [replace(PLANTED[1], variables=variables) for variables in (250, 25_000, 250_000)]
    print_table(HEADER, (ours(shape, [shape.plant(seed) for seed in range(seeds)])[0] for shape in wide))


if __name__ == "__main__":
    main()
