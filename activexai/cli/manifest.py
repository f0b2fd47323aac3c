"""A list of clips with their masks and true labels, and how long it will take."""

import argparse
import re
import time
from dataclasses import dataclass
from pathlib import Path

from activexai.cli.asking import Instances
from activexai.cli.sheets import find_column, read_sheet
from activexai.logic.words import counted
from activexai.oracles.base import Oracle
from activexai.oracles.workers import worker_count
from activexai.whitebox.exact import MAX_EXHAUSTED

_CLIP, _LABEL = ("clip", "video", "path", "file"), ("label", "true label", "class")
# As measured on X-CLIP: see docs/results.md.
_WHY_CALLS, _WHY_NOT_CALLS, _RULE_CALLS, _RECHECK_CALLS = 130, 60, 300, 2


@dataclass(frozen=True)
class Entry:
    clip: Path
    masks: dict[str, Path]
    label: str | None


def read(path: Path, encoding: str | None) -> dict[str, Entry]:
    """Paths are from the manifest's folder. "mask" is the actor's, and "ball mask" another region's."""
    sheet = read_sheet(path, encoding, alone=_CLIP)
    clip, label = (
        next(filter(None, (find_column(sheet, n) for n in names)), None) for names in (_CLIP, _LABEL)
    )
    if clip is None:
        raise ValueError(f"{path} needs a column called clip; it has {', '.join(sheet.columns)}")
    found = {name: re.fullmatch(r"(.*?)[ _]?masks?", name.strip(), re.IGNORECASE) for name in sheet.columns}
    regions = {column: match[1].lower() or "actor" for column, match in found.items() if match}
    entries: dict[str, Entry] = {}
    for number, row in enumerate(sheet.map(str.strip).to_dict("records"), 1):
        masks = {region: _beside(path, row[column]) for column, region in regions.items() if row[column]}
        name = row[clip] if row[clip] and row[clip] not in entries else f"{row[clip]} (row {number})".strip()
        entries[name] = Entry(_beside(path, row[clip]), masks, row.get(label) or None)
    return entries


def _beside(manifest: Path, cell: str) -> Path:
    return manifest.parent / cell.replace("\\", "/")  # as Windows writes paths


def estimate(oracle: Oracle, clips: Instances, options: argparse.Namespace) -> str:
    """From reading the first good clip, and timing the model on it."""
    problems = []
    for make in clips.values():
        try:
            started = time.perf_counter()
            tiles = oracle.prepare(make())
            batch, reading = tiles.inputs(tiles.distribution.centre[None]), time.perf_counter() - started
            break
        except (OSError, ValueError) as problem:
            problems.append(problem)
    else:
        raise problems[0]
    for _ in range(2):  # the first call warms the model up
        started = time.perf_counter()
        oracle(batch.copy())
        each = time.perf_counter() - started
    usual = (_RULE_CALLS if options.rule else _WHY_CALLS) + _WHY_NOT_CALLS * (options.why_not is not None)
    calls = 2 ** len(tiles) + _RECHECK_CALLS if len(tiles) < MAX_EXHAUSTED else usual
    calls = min(calls, options.max_calls or calls)
    workers = worker_count(options.jobs) if oracle.parallel else 1
    seconds = len(clips) * (reading + calls * each) / workers
    size, unit = (3600, "hour") if seconds > 7200 else (60, "minute") if seconds > 120 else (1, "second")
    return (
        f"About {counted(max(1, round(seconds / size)), unit)}: {counted(len(clips), 'clip')}, "
        f"with about {calls} calls each at {each:.2g} s."
    )
