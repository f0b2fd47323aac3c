"""Inputs past a limit are refused before they cost memory or time, and files never get to run code."""

import base64
import json
import pickle
import re
import sqlite3
import struct
import subprocess
import sys
import zlib
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from activexai import Explainer, load
from activexai.cli import main
from activexai.logic import circuit, limits
from activexai.oracles import HuggingFaceText, huggingface
from activexai.vocab import Bits, Grid, ImageTiles, Table
from activexai.whitebox.cnf import networks
from tests.helpers import write_video
from tests.hub import tiny_text_model

CAPPED = """
import resource, sys
import av, numpy as np, pandas, PIL.Image, regex
from activexai import load
from activexai.cli.sheets import read_sheet
from activexai.vocab import *
from activexai.whitebox import Encoding

def huge(*shape):
    return np.broadcast_to(np.uint8(0), shape)

held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 2**27,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for line in sys.argv[1:]:
    try:
        eval(line)
        print("accepted")
    except ValueError as error:
        print(error)
"""
TOO_LARGE = {
    "Bits(10**12)": "variables",
    "Grid(huge(10**5, 10**5))": "cells",
    "Grid.read('wide.map')": "cells",
    "Grid.read('huge.csv')": "bytes",
    "read_sheet('huge.csv')": "bytes",
    "Table(huge(10**6, 10**4))": "values",
    "Words('a ' * 6_000_000)": "characters",
    "ImageTiles('wide.png')": "pixels",
    "ImageTiles(huge(10**5, 10**5))": "pixels",
    "ImageTiles(huge(10**4, 10**4), tiles='pixels')": "variables",
    "VideoTiles(huge(10**9, 8, 8))": "frames",
    "VideoTiles('wide.y4m')": "pixels",
    "VideoTiles('a.mkv', frames=10**10)": "frames",
    "VideoTiles('a.mkv', frames=10**6).video": "bytes of decoded frames",
    "VideoTiles(huge(2, 99, 99), frames=10**6).video": "bytes of decoded frames",
    "VideoTiles('a.mkv', tiles=(10**9, 2, 2))": "variables",
    "Frames(huge(10**9, 4))": "frames",
    "Encoding('a.cnf', inputs=[1], output=1)": "clauses",
    "Encoding([[1, 2**25]], inputs=[1], output=1)": "variables",
    "load('vast.json')": "bytes",
}


def stored_array(shape, content):
    data = base64.b64encode(zlib.compress(content, 1)).decode()
    return json.dumps({"format": 1, "type": "array", "dtype": "|u1", "shape": shape, "data": data})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_past_a_limit_is_refused_under_a_cap_on_memory_and_time():
    Path("wide.map").write_text("height 100000\nwidth 100000\nmap\n...")
    with open("huge.csv", "wb") as sparse:
        sparse.truncate(2**31)
    Image.new("RGB", (1, 1)).save("wide.png")
    png = Path("wide.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 12_000, 12_000) + png[24:29]
    Path("wide.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    Path("wide.y4m").write_text("YUV4MPEG2 W12000 H12000 F25:1 Cmono\n")
    write_video("a.mkv", [np.zeros((64, 64, 3), np.uint8)])
    Path("a.cnf").write_text("p cnf 1 30000000\n1 0\n")
    Path("vast.json").write_text(stored_array([10**6, 10**6], b""))
    Path("bomb.json").write_text(stored_array([1], bytes(2**28)))
    lines = [sys.executable, "-c", CAPPED, *TOO_LARGE, "load('bomb.json')"]
    root = {"PYTHONPATH": str(Path(__file__).parents[1]), "OMP_NUM_THREADS": "1"}
    run = subprocess.run(lines, capture_output=True, text=True, env=root)
    assert run.returncode == 0, run.stderr
    *messages, bomb = run.stdout.splitlines()
    for unit, message in zip(TOO_LARGE.values(), messages, strict=True):
        assert re.search(rf"too large: the limit is [\d,]+ {unit}", message)
    assert "does not have its shape" in bomb


def test_what_users_bring_is_within_the_limits():
    Path("a.map").write_text("height 2560\nwidth 2560\nmap\n" + ("." * 2559 + "@\n") * 2560)
    assert Grid.read("a.map").blocked.sum() == 2560
    assert len(Bits(250_000)) == 250_000


def test_a_cnf_stops_at_its_limit(monkeypatch):
    monkeypatch.setattr(circuit, "CLAUSES", limits.Limit(100, "clauses"))
    built = circuit.Circuit()
    with pytest.raises(ValueError, match="the limit is 100 clauses"):
        built.one_of(50)
    assert len(built.clauses) < 110


def test_a_large_networks_cnf_is_refused_before_its_adders_are_built(monkeypatch):
    monkeypatch.setattr(networks, "_word", lambda *_: pytest.fail("it began to build"))
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(100, 800), torch.nn.ReLU(), torch.nn.Linear(800, 2))
    with pytest.raises(ValueError, match="clauses; try fewer bits"):
        Explainer(network, Table(np.repeat(np.float32([[0], [255]]), 100, axis=1), 0)).cnf(bits=12)


def test_the_manual_states_each_limit():
    page = (Path(__file__).parents[1] / "docs/limits.md").read_text()
    stated = {int(number.replace(",", "")) for number in re.findall(r"\| ([\d,]+) \|", page)}
    assert stated == {limit.most for limit in vars(limits).values() if isinstance(limit, limits.Limit)}


class Trap:
    """Unpickling it leaves a file."""

    def __reduce__(self):
        return open, ("sprung", "w")


def test_only_a_model_that_the_user_names_is_unpickled(monkeypatch):
    monkeypatch.setattr(HuggingFaceText, "__init__", lambda *_, **__: int("no download"))
    default = Path(huggingface.DEFAULT_TEXT_MODEL)
    default.parent.mkdir()
    for path in (default, "trap.pkl", "trap.txt", "trap.json"):
        Path(path).write_bytes(pickle.dumps(Trap()))
    np.save("trap.npy", np.array([Trap()]))
    np.savez("trap.npz", actor=np.array([Trap()]))
    write_video("a.mkv", [np.zeros((4, 4, 3), np.uint8)])
    Path("clips.csv").write_text("clip,mask,model\ntrap.pkl,,trap.pkl\na.mkv,trap.npy,\na.mkv,trap.pkl,\n")
    Path("t.csv").write_text("a\n1\n")
    for line in (
        "text --text a",
        "show trap.json",
        "video clips.csv --command false",
        "video a.mkv --command false --masks trap.npz",
        "audit t.csv --command false --claims trap.txt",
    ):
        assert (main(line.split()), Path("sprung").exists()) == (2, False), line
    assert (main(["text", "--text", "a", "--model", "trap.pkl"]), Path("sprung").exists()) == (2, True)


PICKLED = base64.b64encode(zlib.compress(pickle.dumps(Trap()))).decode()
PAYLOADS = [
    {"type": "array", "dtype": "O", "shape": [1], "data": PICKLED},
    {"type": "open", "file": "sprung", "mode": "w"},
    {"type": "graph", "kind": "write_gml", "attributes": [], "nodes": [], "edges": []},
    {"type": "frame", "columns": [["a", "open('sprung', 'w')", None, [1]]]},
]


@pytest.mark.parametrize("payload", PAYLOADS, ids=lambda payload: payload["type"])
def test_a_result_or_a_cache_runs_no_code(payload):
    def ask():
        return Explainer(lambda rows: rows[:, 0], Bits(2, at=[1, 1]), cache="calls", model_id="m").why()

    ask().save("a.json")
    Path("a.json").write_text(json.dumps(json.loads(Path("a.json").read_text()) | {"label": payload}))
    with pytest.raises(ValueError, match="cannot be read as a saved result"):
        load("a.json")
    with closing(sqlite3.connect("calls")) as cache, cache:
        assert cache.execute("UPDATE answers SET answer = ?", [json.dumps(payload)]).rowcount
    with suppress(ValueError):
        ask()
    assert not Path("sprung").exists()


def test_a_hub_models_own_code_is_never_run(tmp_path):
    folder = Path(tiny_text_model(tmp_path))
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"attn_implementation": "kernels-community/any"}))
    assert HuggingFaceText(str(folder)).module.config._attn_implementation == "sdpa"
    (folder / "model.safetensors").unlink()
    torch.save({"weight": Trap()}, folder / "pytorch_model.bin")
    (folder / "own.py").write_text("open('sprung', 'w')")
    for changes in ({}, {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}):
        (folder / "config.json").write_text(json.dumps(config | changes))
        with pytest.raises(ValueError, match="code of its own"):
            HuggingFaceText(str(folder))
    assert not Path("sprung").exists()


def test_postscript_is_not_run_as_an_image():
    Image.new("L", (4, 4)).save("a.png", "eps")
    with pytest.raises(ValueError, match="PostScript"):
        ImageTiles("a.png")
