"""How often a "tested" answer is wrong. It exits with 1 if a verdict is not "ok".

Every model is one variable, but for a trap of random inputs that makes this short answer err 5.5% of the
time, where 5% is allowed. Two smaller runs check the check: a weakened test, which allows more error, must
be caught, and with a trap of 0.3% most answers must be tested.
"""

import sys
from collections.abc import Iterator

from experiments.calibration.cases import CASES, CONTROL, tally
from experiments.common import options, print_table

HEADER = ["vocabulary", "question", "seeds", "tested", "wrongly", "share"]
HEADER += ["weakened: wrongly", "control: tested", "verdict"]
_CONTROL_SEEDS = 40


def rows(seeds: int, verdicts: list[str]) -> Iterator[list[object]]:
    for world, question in CASES:
        real = tally(world, question, seeds, question.trap)
        weakened = tally(world, question, question.lax_seeds, question.trap, question.lax)
        control = tally(world, question, _CONTROL_SEEDS, CONTROL)
        problems = {
            "wrong too often": real.too_often,
            "the trap is not reached": not weakened.too_often,
            "seldom tested": control.tested - control.wrong < control.runs / 2,
        }
        verdicts.append(", ".join(problem for problem, found in problems.items() if found) or "ok")
        counts = [real.runs, real.tested, real.wrong, f"{real.wrong / real.runs:.1%}"]
        checks = [f"{weakened.wrong} of {weakened.runs}", f"{control.tested} of {control.runs}"]
        yield [world.name, question.name, *counts, *checks, verdicts[-1]]


def main() -> None:
    verdicts: list[str] = []
    print_table(HEADER, rows(options(__doc__, seeds=500).seeds, verdicts))
    sys.exit(set(verdicts) != {"ok"})


if __name__ == "__main__":
    main()
