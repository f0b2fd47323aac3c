import json
import os
import pty
import signal
import subprocess
import sys
import termios

import numpy as np
import pytest

from activexai import load
from activexai.cli import main
from tests.helpers import write_video

MAP = (
    "type octile\nheight 6\nwidth 9\nmap\n....@....\n.........\n....@....\n....@....\n....@....\n.........\n"
)
PLAN = "plan doors.map --start 0,1 --goal 8,1 --flip 0.002"
USER_CODE = """
import time

import numpy as np
from activexai.oracles import AStar

def planner(grid, start, goal):
    return AStar(start, goal, moves=4).plan(grid)

def transposed(grid):
    return [(1, 0), (1, 5)]

def factory():
    return lambda clips: np.c_[np.full(len(clips), 200), clips[:, -1, 0, 0, 0]]

def slow():
    return lambda clips: time.sleep(0.1 * len(clips)) or factory()(clips)

def binarised():
    import torch
    from activexai.oracles import TorchVideo

    class Sign(torch.nn.Module):
        def forward(self, x):
            return x.sign()

    torch.manual_seed(3)
    layers = torch.nn.Conv3d(3, 2, (2, 4, 4), (2, 4, 4)), Sign(), torch.nn.Flatten(), torch.nn.Linear(24, 2)
    return TorchVideo(torch.nn.Sequential(*layers), preprocess=lambda c: c.transpose(3, 0, 1, 2) / 64 - 2, frames=4)

def broken():
    return lambda clips: np.full((len(clips), 2), np.nan)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "doors.map").write_text(MAP)
    (tmp_path / "mine.py").write_text(USER_CODE)
    write_video(tmp_path / "white.mkv", [np.full((16, 16, 3), 255, np.uint8)] * 40)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def run(capsys):
    def command(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return command


@pytest.mark.parametrize("planner", ["--moves 4", "--planner mine:planner"])
def test_plan(run, planner):
    status, out, _ = run(f"{PLAN} {planner} --via 4,5 --out rule.json")
    assert status == 0
    assert out.startswith("The route passes through (4, 5) ⇔ (3, 1), (4, 1) or (5, 1) is blocked.")
    assert run("show rule.json")[1] == out
    answer = json.loads(run(f"{PLAN} {planner} --why-not 4,5 --json")[1])
    assert (answer["features"], answer["label"]) in [([f"({x}, 1)"], True) for x in (3, 4, 5)]
    assert [4, 5] in answer["route"]


def test_video_with_a_users_model(run):
    status, out, _ = run(
        "video white.mkv --model mine:factory --labels dark,light --frames 4 --why-not DARK --out a.json"
    )
    assert status == 0
    assert out.startswith('The label is "light" because top left in 2.0–4.0 s is shown.')
    assert [result.label for result in load("a.json")] == ["light", "dark"]
    rule = json.loads(run("video white.mkv --model mine:factory --rule --json")[1])
    assert (rule["implies"], rule["coverage"], rule["variables"]) == (True, 1, [16])


def test_demo(run):
    status, out, _ = run("demo --json --out demo.png")
    kinds = [(result["type"], result["evidence"]["kind"]) for result in json.loads(out)]
    assert (status, kinds) == (
        0,
        [("Rule", "tested"), ("Why", "tested"), ("WhyNot", "tested"), ("Rule", "proved")],
    )
    assert os.path.getsize("demo.png") > 10_000


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("plan absent.map --start 0,1 --goal 8,1", "absent.map: No such file"),
        ("plan doors.map --start 4,0 --goal 8,1", "the start (4, 0) is on a wall"),
        ("plan doors.map --start 0 --goal 8,1", "2 whole numbers"),
        ("plan white.mkv --start 0,1 --goal 8,1", "not a Moving AI map"),
        (f"{PLAN} --via 40,1", "outside the map"),
        (f"{PLAN} --why-not 4,1", "already"),
        (f"{PLAN} --out rule.doc", "must end in"),
        (f"{PLAN} --out absent/rule.png", "no folder absent"),
        (f"{PLAN} --planner mine:absent", "cannot import 'mine:absent'"),
        (f"{PLAN} --planner mine:transposed", "not (row, column)"),
        ("video absent.mp4 --labels a,b", "absent.mp4: No such file"),
        ("video doors.map --labels a,b", "cannot be read as a video"),
        ("video white.mkv --model mine:factory --labels dark,light --why-not dim", 'unknown label "dim"'),
        ("video white.mkv --model mine:factory --labels a,b,c", "2 scores, but 3 labels"),
        ("video white.mkv --model mine:broken", "NaN"),
        ("video white.mkv --model mine:planner", "must be a factory"),
        ("show doors.map", "saved result"),
    ],
)
def test_bad_input_exits_2_with_one_line(run, line, cause):
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    status, _, err = run("video white.mkv --labels a,b")
    assert status == 2
    assert "pip install '.[video]'" in err


def test_a_terminal_shows_progress_and_ctrl_c_gives_the_best_so_far():
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    line = "-m activexai video white.mkv --model mine:slow --why-not --json"
    with subprocess.Popen(
        [sys.executable, *line.split()],
        stdout=subprocess.PIPE,
        stderr=terminal,
        # Tests run as a shell's background job ignore Ctrl-C, and the child would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        drawn = b""
        while b"calls" not in drawn:
            drawn += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        why = json.loads(process.communicate()[0])
    os.close(screen)
    assert (why["evidence"]["kind"], why["evidence"]["reason"]) == ("partial", "interrupted")
    assert 16 in why["variables"]


def test_from_a_video_network_to_a_checked_certificate(run):
    write_video("noise.mkv", list(np.random.default_rng(0).integers(0, 256, (4, 8, 12, 3), np.uint8)))
    status, out, _ = run(
        "video noise.mkv --model mine:binarised --tiles 2,2,3 --rule --prove --cnf net.cnf --certificate rule.cnf"
    )
    assert status == 0
    assert "shown" in out.partition("⇒")[0]
    assert "net.cnf has" in out
    assert run("check rule.cnf")[1].startswith("Valid.")
    assert "not a certificate" in run("check net.cnf")[2]
