"""Generated models through the provers, against brute force. It exits with 1 if a proof is wrong or a question fails.

A seed fixes a model and its questions, so `--first-seed N --models 1` repeats a failure.
"""

import argparse
import sys
import time
import traceback
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from activexai.whitebox.exact import Unreadable
from experiments.common import print_table
from experiments.soundness import estimators, logic, networks
from experiments.soundness.claims import Claim, claims
from experiments.soundness.routes import Routes
from experiments.soundness.truth import Case

#: Each family's models in every 200. Reading a torch network takes far longer than proving things about it.
FAMILIES: dict[str, tuple[int, Callable[[np.random.Generator], Case | Routes]]] = {
    "single trees": (24, estimators.single_tree),
    "forests": (20, estimators.forest),
    "gradient boosting": (12, estimators.boosting),
    "XGBoost": (14, estimators.xgboost),
    "LightGBM": (14, estimators.lightgbm),
    "linear models": (24, estimators.linear),
    "MLPClassifier": (18, estimators.perceptron),
    "pipelines": (12, estimators.pipeline),
    "torch, bits": (3, networks.over_bits),
    "torch, tiles": (1, networks.over_tiles),
    "torch, tables": (2, networks.over_a_table),
    "torch, boxes": (4, networks.over_a_box),
    "own CNF": (22, logic.circuit),
    "A*": (8, Routes),
    "every input tried": (22, logic.function),
}
_TURNS = [name for name, (share, _) in FAMILIES.items() for _ in range(share)]
_COLUMNS = ("models", "proved", "unproved", "wrong", "failed", "CPU seconds")


def family_of(seed: int) -> str:
    return _TURNS[seed * 73 % len(_TURNS)]  # the stride mixes the families in a short run


def verdicts(family: str, seed: int) -> Iterator[tuple[str, str]]:
    """For each claim about one model, its column in the table and what is amiss."""
    case = FAMILIES[family][1](np.random.default_rng(seed))
    asked: Iterator[Claim] = case.claims() if isinstance(case, Routes) else claims(case)
    try:
        for result, faults in asked:
            if result.evidence.kind != "proved" and getattr(result, "radius", None) is None:
                yield "unproved", ""
            elif found := "; ".join(faults):
                yield "wrong", f"{found}\n{result}"
            else:
                yield "proved", ""
    except Unreadable:
        yield "unproved", ""
    except Exception:
        yield "failed", traceback.format_exc()


def run(models: Iterable[tuple[str, int]]) -> dict[str, Counter[str]]:
    tallies = defaultdict[str, Counter[str]](Counter)
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for family, seed in models:
            started, tally = time.process_time(), tallies[family]
            for column, problem in verdicts(family, seed):
                tally[column] += 1
                if problem:
                    print(f"{column}: {family}, seed {seed}: {problem}", file=sys.stderr, flush=True)
            tally.update({"models": 1, "CPU seconds": time.process_time() - started})
    return tallies


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=10_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--family", nargs="+", choices=FAMILIES, help="only these, in turn")
    options = parser.parse_args(arguments)
    seeds, only = range(options.first_seed, options.first_seed + options.models), options.family
    tallies = run((only[seed % len(only)] if only else family_of(seed), seed) for seed in seeds)
    rows = {name: tallies[name] for name in FAMILIES if name in tallies}
    rows["all"] = total = sum(tallies.values(), Counter[str]())
    print_table(
        ["family", *_COLUMNS],
        ([name, *(f"{tally[column]:,.0f}" for column in _COLUMNS)] for name, tally in rows.items()),
    )
    return int(total["wrong"] + total["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
