"""What the scripts share."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

DATA_HELP = "the folder that holds maps/, clips/, silhouettes/ and tables/"


def options(description: str | None, *, seeds: int, data: bool = False) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, default=seeds)
    if data:
        parser.add_argument("--data", type=Path, required=True, help=DATA_HELP)
    return parser.parse_args()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, printed as its rows arrive."""
    for line in (header, ["---"] * len(header)):
        print("|", " | ".join(line), "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
