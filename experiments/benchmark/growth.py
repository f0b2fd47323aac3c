"""How calls grow with the variables, and time and memory with the input. It draws docs/growth.png."""

import math
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier

from activexai import Explainer, Result
from activexai.logic.formula import all_of, any_of, parity
from activexai.oracles import AStar, passes_through
from activexai.vocab import Bits, Grid, Table, VideoTiles
from experiments.benchmark.bits import floor
from experiments.benchmark.measuring import ROOT, apart, seconds
from experiments.benchmark.toys import lit_corner
from experiments.common import print_table
from experiments.formulas import PLANTED, Shape

PICTURE = ROOT / "docs/growth.png"
SEEDS, SCALES = 5, (1, 3, 10)
Job = Callable[[int], Result]


def frames(count: int) -> Job:
    video = np.random.default_rng(0).integers(256, size=(count, 64, 64, 3), dtype=np.uint8)
    return lambda seed: Explainer(lit_corner(), VideoTiles(video), seed=seed, progress=False).why()


def cells(count: int) -> Job:
    """From corner to corner, among random obstacles."""
    side = round(math.sqrt(count))
    blocked, ends = np.random.default_rng(0).random((side, side)) < 0.15, [(2, 2), (side - 3, side - 3)]
    blocked[:5, :5] = blocked[-5:, -5:] = False
    route = AStar(*ends).plan(blocked)
    assert route is not None
    target = passes_through(route.cells[len(route) // 2])
    return lambda seed: Explainer(
        AStar(*ends), Grid(blocked, fixed=ends), target=target, seed=seed, progress=False
    ).rule()


def table(columns: int = 20, trees: int = 100, rows: int = 1_000, white_box: bool = True) -> Job:
    """Five columns say something, and the others are noise."""
    data, labels = datasets.make_classification(rows, columns, n_informative=5, n_redundant=0, random_state=0)
    forest = RandomForestClassifier(
        trees, max_depth=5, max_features=0.3, max_samples=1_000, random_state=0
    ).fit(data, labels)
    return lambda seed: Explainer(forest, Table(data, seed), white_box=white_box, progress=False).why()


#: For each kind of input, its usual size and the job at any size.
INPUTS: dict[str, tuple[int, Callable[[int], Job]]] = {
    "frames": (32, frames),
    "cells": (4_096, cells),
    "columns, from calls": (50, partial(table, white_box=False)),
    "columns, proved": (50, table),
    "trees, proved": (100, lambda count: table(trees=count)),
    "rows, proved": (20_000, lambda count: table(rows=count)),
}


def cost(name: str, scale: int) -> tuple[float, float, float]:
    """Median calls and seconds, reading included, and the most megabytes that one job allocated."""
    usual, make = INPUTS[name]
    job, calls, times = make(usual * scale), [], []
    job(SEEDS)  # imports
    for seed in range(SEEDS):
        started = time.perf_counter()
        calls.append(job(seed).calls)
        times.append(time.perf_counter() - started)
    tracemalloc.start()
    job(0)
    return median(calls), median(times), tracemalloc.get_traced_memory()[1] / 2**20


def calls_for(shape: Shape) -> float:
    return median(
        Explainer(shape.plant(seed), Bits(shape.variables), error=shape.error, seed=seed, progress=False)
        .rule()
        .calls
        for seed in range(SEEDS)
    )


def draw_calls(axes: Any, name: str, sizes: list[int], shapes: list[Shape]) -> None:
    [line] = axes.plot(sizes, list(map(calls_for, shapes)), "o-", label=name)
    axes.plot(sizes, [floor(shape, shape.variables) for shape in shapes], ":", color=line.get_color())


def draw(costs: dict[str, list[tuple[float, float, float]]]) -> None:
    figure = Figure((10, 7.5), layout="constrained")
    (wide, deep), (timing, memory) = figure.subplots(2, 2)
    widths, depths = [10**power for power in range(2, 6)], [2, 4, 8, 12, 16]
    for shape in PLANTED[:3]:
        draw_calls(
            wide,
            shape.name,
            widths,
            [Shape(shape.name, shape.relevant, shape.build, width) for width in widths],
        )
    builds = {
        "parity": parity,
        "or of pairs": lambda x: any_of(all_of(x[i : i + 2]) for i in range(0, len(x), 2)),
    }
    for name, build in builds.items():
        draw_calls(deep, name, depths, [Shape(name, depth, build) for depth in depths])
    wide.set(xscale="log", xlabel="variables, |V|")
    deep.set(xlabel="relevant variables, |U|, among 2,500", xticks=depths)
    for axes in (wide, deep):
        axes.set(ylim=0, ylabel="calls for a rule (dotted: the floor)")
        axes.legend()
    for axes, place, what in ((timing, 1, "time"), (memory, 2, "memory")):
        for name, found in costs.items():
            axes.plot(SCALES, [one[place] / found[0][place] for one in found], "o-", label=name)
        axes.plot(SCALES, SCALES, "k:", label="in proportion")
        axes.set(xlabel="size, times the usual", ylabel=f"{what}, times the usual", xticks=SCALES, ylim=0)
    memory.legend()
    figure.savefig(PICTURE, dpi=80)


def run(data: Path) -> None:
    costs = {name: [apart(cost, name, scale)[0] for scale in SCALES] for name in INPUTS}
    print_table(
        ["input", "usual, and ten times that", "calls", "seconds", "MB allocated", "time, memory"],
        (
            [
                name,
                f"{INPUTS[name][0]:,} → {10 * INPUTS[name][0]:,}",
                f"{small[0]:,.0f} → {large[0]:,.0f}",
                f"{seconds(small[1])} → {seconds(large[1])}",
                f"{small[2]:,.1f} → {large[2]:,.1f}",
                f"{large[1] / small[1]:.1f}×, {large[2] / small[2]:.1f}×",
            ]
            for name, (small, *_, large) in costs.items()
        ),
    )
    draw(costs)
