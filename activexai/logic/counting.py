"""Counting a CNF's solutions, with Ganak or ApproxMC. Neither can be interrupted, so each gets its own process."""

import json
import subprocess
import sys
from typing import Any


def count_solutions(
    clauses: list[list[int]], over: list[int], *, seconds: float, approximately: dict[str, Any] | None = None
) -> int | None:
    """The number of settings of the variables `over` that can be completed, or `None` if it takes too long.

    `approximately` has ApproxMC's `epsilon`, `delta` and `seed`. Its bounds then hold for the count plus one.
    """
    job = json.dumps([clauses, over, approximately])
    try:
        done = subprocess.run(
            [sys.executable, "-P", __file__],
            input=job,
            capture_output=True,
            text=True,
            timeout=max(0, seconds),
        )
    except subprocess.TimeoutExpired:
        return None
    if done.returncode:
        complaint = done.stderr.strip()[-200:] or "it may have run out of memory"
        raise ChildProcessError(f"the model counter ended with status {done.returncode}: {complaint}")
    return int(done.stdout.split()[-1], 16)


def _count(clauses: list[list[int]], over: list[int], approximately: dict[str, Any] | None) -> int:
    if approximately is None:
        import pyganak

        exact = pyganak.Counter()
        exact.add_clauses(clauses)
        exact.set_sampling_set(over)
        return int(exact.count())
    import pyapproxmc
    from pysat.solvers import Glucose3

    clauses = [*clauses, *([variable, -variable] for variable in over)]
    with Glucose3(bootstrap_with=clauses) as solver:
        if not solver.solve():
            return 0
        solution = [solver.get_model()[variable - 1] for variable in over]
        solver.add_clause([-literal for literal in solution])
        if not solver.solve():
            return 1
    # From release 4.3, pyapproxmc leaves out the factor 2 for each variable that is free in all solutions.
    # With a second copy of one solution, told apart by a switch, none is.
    switch = 1 + max(abs(literal) for clause in clauses for literal in clause)
    counter = pyapproxmc.Counter(**approximately)
    counter.add_clauses([*clauses, *([-switch, literal] for literal in solution)])
    cells, hashes = counter.count([*over, switch])
    return (int(cells) << int(hashes)) - 1


if __name__ == "__main__":
    print(f"\n{_count(*json.load(sys.stdin)):x}")
