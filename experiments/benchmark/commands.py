"""Each subcommand from start to finish, on a small and a large input."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import joblib
import numpy as np
import pandas as pd
from PIL import Image
from sklearn.ensemble import RandomForestClassifier

from activexai.vocab import Grid
from experiments.benchmark.measuring import ROOT, seconds
from experiments.benchmark.questions import MODELS
from experiments.common import print_table
from experiments.metering import metered
from experiments.routes import random_questions
from experiments.tabular import coded

REPEATS, TOYS = 3, "experiments.benchmark.toys"


def commands(data: Path, folder: Path) -> Iterator[tuple[str, list[object]]]:
    rng = np.random.default_rng(0)
    for name, (trees, depth) in MODELS.items():
        values, labels, _, columns = coded(data, name)
        (frame := pd.DataFrame(values, columns=columns)).to_csv(folder / f"{name}.csv", index=False)
        joblib.dump(
            RandomForestClassifier(trees, max_depth=depth, random_state=1).fit(frame, labels), folder / name
        )
        given, size = [f"{name}.csv", "--model", name, "--row", 7], f"{len(frame):,} rows, {trees} trees"
        yield f"table, {size}", ["table", *given]
        yield "the same, from calls", ["table", *given, "--calls-only"]
        yield "the same, audit", ["audit", *given, "--features", *columns[:3]]
    for name in ("room-32-32-4", "Berlin_1_256"):
        path = data / f"maps/{name}.map"
        question = next(random_questions(Grid.read(path).blocked, on_route=True, seed=2))
        cells = question.planner.plan(question.grid.blocked).cells
        start, via, goal = ("{},{}".format(*cells[place]) for place in (0, len(cells) // 2, -1))
        yield f"plan, {name}", ["plan", path, "--start", start, "--goal", goal, "--via", via]
    for side in (224, 2_240):
        Image.fromarray(rng.integers(256, size=(side, side, 3), dtype=np.uint8)).save(folder / f"{side}.png")
        yield f"image, {side:,} pixels square", ["image", f"{side}.png", "--model", f"{TOYS}:lit_corner"]
    for name in ("eye_makeup.avi", "flipping_a_pancake.mkv"):
        yield (
            f"video, {name}",
            ["video", data / "clips" / name, "--model", f"{TOYS}:lit_corner", "--frames", 8],
        )
    for count in (20, 2_000):
        words = [f"word{place}" for place in range(count - 2)]
        (folder / f"{count}.txt").write_text(" ".join(["wonderful", *words, "cast"]))
        yield f"text, {count:,} words", ["text", f"{count}.txt", "--model", f"{TOYS}:praise"]


def row(name: str, command: list[object], folder: Path) -> list[object]:
    settings = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}}
    runs = [metered(command, **settings) for _ in range(REPEATS)]
    whole = [seconds(median(run.seconds for run in runs)), f"{max(run.megabytes for run in runs):.0f}"]
    if "--json" not in command:
        return [name, *whole, *[""] * 4]
    result = json.loads(runs[-1].output)
    return [
        name,
        *whole,
        seconds(result["seconds"]),
        f"{result['calls']:,}",
        len(result["variables"]),
        result["evidence"]["kind"],
    ]


def run(data: Path) -> None:
    program = Path(sys.executable).with_name("activexai")
    with tempfile.TemporaryDirectory() as place:
        listed = [
            ("`import activexai`", [sys.executable, "-c", "import activexai"]),
            ("`activexai --help`", [program, "--help"]),
            *((name, [program, *arguments, "--json"]) for name, arguments in commands(data, Path(place))),
            ("demo, saved as JSON", [program, "demo", "--out", "demo.json"]),
            ("show, as a page", [program, "show", "demo.json", "--out", "demo.html"]),
        ]
        header = ["command", "seconds", "peak MB", "of which the question", "calls", "size", "evidence"]
        print_table(header, (row(name, command, Path(place)) for name, command in listed))
