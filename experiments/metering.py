"""The time and peak memory of a command.

A process's peak starts at its parent's size, so this small script stands between the two.
"""

import json
import resource
import subprocess
import sys
import time
from typing import Any, NamedTuple


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def metered(command: list[Any], **options: Any) -> Run:
    launch = [sys.executable, "-I", "-S", __file__, *map(str, command)]
    return Run(*json.loads(subprocess.run(launch, check=True, stdout=subprocess.PIPE, **options).stdout))


if __name__ == "__main__":
    started = time.perf_counter()
    output = subprocess.run(sys.argv[1:], check=True, stdout=subprocess.PIPE, text=True).stdout
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(json.dumps([output, seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)]))
