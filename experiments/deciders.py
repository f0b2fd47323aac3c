"""An exploring agent, a randomised decider, partial knowledge, and two workers on a slow model."""

import time
from collections.abc import Iterator
from statistics import median

import numpy as np

from activexai import Explainer, Result, explain_all
from activexai.oracles import Explorer, passes_through
from activexai.vocab import Bits, Grid
from experiments.common import options, print_table

WIDTH, FRESH = 2_500, 5_000


def costs(results: list[Result]) -> list[object]:
    return [
        f"{sum(result.evidence.kind != 'partial' for result in results)} of {len(results)}",
        f"{median(len(result.variables) for result in results):g}",
        f"{median(result.calls for result in results):,.0f}",
        f"{median(result.seconds for result in results):.3f}",
        f"{max(result.seconds for result in results):.2f}",
    ]


def exploration_rows(seeds: int) -> Iterator[list[object]]:
    """On random 12×8 floors: when the agent's first move is south, and its getting to where it is half-way."""
    floors = np.random.default_rng(0).random((seeds, 8, 12)) < 0.15
    floors[:, 4, 5:7] = False
    mover, walker = Explorer((5, 4), steps=1), Explorer((5, 4), steps=24)
    turns = [Explainer(mover, Grid(floor), target=passes_through((5, 5))).rule() for floor in floors]
    yield ["one move: rule", *costs(turns)]
    targets = [passes_through(list(walker.plan(floor) or ())[12]) for floor in floors]
    for question in ("why", "why_not", "rule"):
        explainers = (Explainer(walker, Grid(f), target=t) for f, t in zip(floors, targets, strict=True))
        yield [f"a walk: {question}", *costs([getattr(explainer, question)() for explainer in explainers])]


def noise_row(rate: float, seeds: int) -> list[object]:
    rules, exact = [], 0
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        a, b, c, d = places = rng.choice(WIDTH, 4, replace=False)

        def clean(rows: np.ndarray, a: int = a, b: int = b, c: int = c, d: int = d) -> np.ndarray:
            return rows[:, a] & ~rows[:, b] | rows[:, c] & rows[:, d]

        def noisy(rows: np.ndarray, rng: np.random.Generator = rng) -> np.ndarray:
            return clean(rows) ^ (rng.random(len(rows)) < rate)

        rules.append(rule := Explainer(noisy, Bits(WIDTH), seed=seed, progress=False).rule())
        rows = rng.random((FRESH, WIDTH)) < 0.5
        exact += set(rule.variables) == set(places) and (rule.formula(rows) == clean(rows)).all()
    stated = f"{median(rule.evidence.noise or 0 for rule in rules):.1%}"
    return [f"{rate:.0%}", f"{exact} of {seeds}", stated, *costs(rules)[2:4]]


def knowledge_rows(seeds: int) -> Iterator[list[object]]:
    """Why do at least 5 of 8 bits, among 200, hold?"""
    known = {
        "nothing": {},
        "180 are irrelevant": {"irrelevant": range(20, 200)},
        "it is monotone": {"monotone": 1},
    }
    for name, given in known.items():
        explainers = (
            Explainer(
                lambda rows: rows[:, 1:17:2].sum(axis=1) >= 5, Bits(200, at=np.ones(200)), seed=seed, **given
            )
            for seed in range(seeds)
        )
        yield [name, *costs([explainer.why() for explainer in explainers])[:3]]


def slow(rows: np.ndarray) -> np.ndarray:
    """It keeps one core busy for about 50 ms a call."""
    for _ in rows:
        end = time.thread_time() + 0.05
        while time.thread_time() < end:
            pass
    return rows[:, 3] & ~rows[:, 17] | rows[:, 8] & rows[:, 30]


def worker_rows() -> Iterator[list[object]]:
    bits = Bits(32, at=np.ones(32))
    work = {
        "a rule": lambda jobs: Explainer(slow, bits, n_jobs=jobs, progress=False).rule(),
        "a why": lambda jobs: Explainer(slow, bits, n_jobs=jobs, progress=False).why(),
        "four whys": lambda jobs: explain_all(slow, [bits] * 4, n_jobs=jobs, progress=False),
    }
    print(f"The first question with workers, which starts them, took {work['a why'](2).seconds:.1f} s.\n")
    for name, ask in work.items():
        one, two = ask(1), ask(2)
        same = (one.sentence, one.calls) == (two.sentence, two.calls)
        yield [
            name,
            one.calls,
            f"{one.seconds:.1f}",
            f"{two.seconds:.1f}",
            f"{one.seconds / two.seconds:.2f}×",
            same,
        ]


def main() -> None:
    seeds = options(__doc__, seeds=20).seeds
    header = ["tested or proved", "variables", "calls", "seconds", "most seconds"]
    print_table(["question", *header], exploration_rows(seeds))
    print_table(
        ["noise", "exact", "stated noise", "calls", "seconds"], (noise_row(r, seeds) for r in (0, 0.05, 0.15))
    )
    print_table(["known", *header[:3]], knowledge_rows(seeds))
    print_table(["work", "calls", "one worker, s", "two, s", "speed-up", "same answer"], list(worker_rows()))


if __name__ == "__main__":
    main()
