"""Planted formulas: rules beside the published method and the floor, and whys beside Anchors."""

import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from activexai import Explainer, Formula
from activexai.logic.formula import parity
from activexai.vocab import Bits
from experiments.benchmark.measuring import HEADER, Answer, Measured, ours, rows
from experiments.common import print_table
from experiments.formulas import OTHERS, PLANTED, Shape, equivalent
from experiments.peers import metered_peer
from experiments.published import published_method

SEEDS, ANCHORS_SEEDS, ANCHORS_MAX_CALLS = 20, 5, 300_000
BASELINE_SAMPLES, BASELINE_MAX_RELEVANT = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128), 16
SHAPES = {shape.name: shape for shape in (*PLANTED, *OTHERS, Shape("parity4", 4, parity))}
RULES = [*((shape.name, shape.variables) for shape in PLANTED), ("dnf8", 100_000), ("dnf27", 100_000)]
WHYS = ("and4", "dnf8", "parity4", "multiplexer6")


def planted(name: str, variables: int, seeds: int) -> list[Formula]:
    return [replace(SHAPES[name], variables=variables).plant(seed) for seed in range(seeds)]


def floor(shape: Shape, variables: int) -> float:
    """The calls that name the variables, and one test of both sides without a failure."""
    return math.log2(math.comb(variables, shape.relevant)) + 2 * math.ceil(math.log(0.05, 1 - shape.error))


def rules(name: str, variables: int, seeds: int) -> list[Answer]:
    found = []
    for seed, formula in enumerate(planted(name, variables, seeds)):
        rule = Explainer(formula, Bits(variables), error=SHAPES[name].error, seed=seed, progress=False).rule()
        found.append(Answer.of(rule, equivalent(rule.formula, formula), rule.formula.size))
    return found


def published(name: str, variables: int) -> list[Answer]:
    """At the fewest samples that, in hindsight, find every seed's variables."""
    distribution, formulas = Bits(variables).distribution, planted(name, variables, SEEDS)
    for samples in BASELINE_SAMPLES:
        found = []
        for seed, formula in enumerate(formulas):
            started = time.perf_counter()
            outcome = published_method(formula, distribution, samples=samples, seed=seed, max_calls=10**6)
            if sorted(outcome.variables) != list(formula.variables):
                break
            found.append(Answer(time.perf_counter() - started, None, True, outcome.calls))
        else:
            return found
    raise RuntimeError(f"the published method never found every seed of {name}")


def rule_rows(name: str, variables: int) -> Iterator[list[object]]:
    shape = SHAPES[name]
    own, usual = (
        ours(rules, name, variables, SEEDS if variables == shape.variables else 5),
        variables == shape.variables,
    )
    peers = (
        [replace(ours(published, name, variables), tool="published")]
        if usual and shape.relevant <= BASELINE_MAX_RELEVANT
        else []
    )
    first, *others = rows(f"{name} in {variables:,}", own, *peers)
    yield [
        *first,
        f"{(own.median('calls') or 0) / floor(shape, variables):.2f}× {floor(shape, variables):,.0f}",
    ]
    yield from ([*row, ""] for row in others)


def why_cases(name: str, seeds: int) -> list[tuple[list[int], np.ndarray, np.ndarray]]:
    """Each formula's variables, its truth table, and a random row on which it is true."""
    cases = []
    for seed, formula in enumerate(planted(name, 200, seeds)):
        variables, drawn = list(formula.variables), np.random.default_rng(seed).random((2**10, 200)) < 0.5
        row = drawn[formula(drawn)][0]
        drawn[:, variables] = np.arange(len(drawn))[:, None] >> np.arange(len(variables)) & 1
        cases.append((variables, formula(drawn[: 2 ** len(variables)]), row))
    return cases


def minimal(kept: set[int], variables: list[int], table: np.ndarray, row: np.ndarray) -> bool:
    """Whether keeping these is enough on every input, and none of them can be spared."""

    def enough(some: set[int]) -> bool:
        values = ([row[variable]] if variable in some else [0, 1] for variable in variables)
        return all(table[np.dot(bits, 1 << np.arange(len(bits)))] for bits in itertools.product(*values))

    return enough(kept) and not any(enough(kept - {variable}) for variable in kept)


def whys(name: str) -> list[Answer]:
    found = []
    for seed, (formula, case) in enumerate(
        zip(planted(name, 200, SEEDS), why_cases(name, SEEDS), strict=True)
    ):
        why = Explainer(formula, Bits(200, at=case[-1]), seed=seed, progress=False).why()
        found.append(Answer.of(why, minimal(set(why.variables), *case)))
    return found


def why_rows(name: str) -> Iterator[list[object]]:
    cases = why_cases(name, ANCHORS_SEEDS)
    found, megabytes = metered_peer("tables", "anchors_on_bits", cases=cases, max_calls=ANCHORS_MAX_CALLS)
    answers = [
        Answer(one["seconds"], None, False, one["calls"])
        if one["anchor"] is None
        else Answer(one["seconds"], len(one["anchor"]), minimal(set(one["anchor"]), *case), one["calls"])
        for one, case in zip(found, cases, strict=True)
    ]
    stopped = sum(one["anchor"] is None for one in found)
    return rows(
        name,
        ours(whys, name),
        Measured("Anchors" + f", {stopped} stopped" * bool(stopped), answers, megabytes),
    )


def run(data: Path) -> None:
    print_table(["rule", *HEADER[1:], "calls / floor"], (row for case in RULES for row in rule_rows(*case)))
    print_table(["why in 200 bits", *HEADER[1:]], (row for name in WHYS for row in why_rows(name)))
