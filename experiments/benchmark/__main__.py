"""Calls, time, peak memory and size of each kind of answer, and whether it held on the real model."""

import argparse
import importlib
import os
import platform
import subprocess
import sys
from pathlib import Path

from experiments.common import DATA_HELP

SECTIONS = ("trees", "pixels", "bits", "maps", "questions", "commands", "growth")
#: Scripts of their own, which take from five minutes to an hour each.
STUDIES = ("videos", "tables", "images", "audits", "lenses")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help=DATA_HELP)
    chosen = parser.add_mutually_exclusive_group()
    chosen.add_argument("--only", nargs="+", choices=SECTIONS + STUDIES, default=SECTIONS)
    chosen.add_argument(
        "--all", dest="only", action="store_const", const=SECTIONS + STUDIES, help="the long studies too"
    )
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # for the processes that do the work
    print(f"{platform.platform()}, Python {platform.python_version()}, one thread\n")
    for name in options.only:
        print(f"## {name}\n", flush=True)
        if name in STUDIES:
            data = ["--data", options.data] * (name != "images")
            subprocess.run([sys.executable, "-m", f"experiments.{name}", *data], check=True)
        else:
            importlib.import_module(f"experiments.benchmark.{name}").run(options.data.resolve())


main()
