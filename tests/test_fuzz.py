"""Damaged files and odd options give a result, or exit 2 with one line. FUZZ=100 makes it that much longer."""

import contextlib
import hashlib
import io
import json
import os
import random
import shlex
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.tree import DecisionTreeClassifier

from activexai import Explainer, load
from activexai.cli import main, manifest
from activexai.cli.cells import typed
from activexai.cli.sheets import read_sheet
from activexai.report.files import save
from activexai.vocab import Bits, Grid, Table
from activexai.vocab.pictures import read_image
from activexai.whitebox import Encoding
from activexai.whitebox.cnf.certificate import check
from tests.helpers import write_video

SCALE = int(os.environ.get("FUZZ", "1"))
PIECES = [
    *(bytes([byte]) for byte in b"\0\xff\n\r\t \"',;|.-+%[]{}()0de\\"),
    *(b"-1", b"99999999999", b"9" * 5000, b"1e999", b"nan", b"\xef\xbb\xbf", b"\n" * 5000, b"[" * 5000),
    *(text.encode() for text in ("²", "٣", "\u00a0", "\u2028", "p cnf 1 1\n", "map\n", "row", "features")),
]
VALUES = [
    None,
    True,
    -1,
    0,
    3,
    2**40,
    1e308,
    "",
    "x",
    "O",
    "<f8",
    [],
    [[]],
    [0],
    [-1, 2**40],
    {},
    {"type": "x"},
]
NUMBERS = [
    "0",
    "-1",
    "1",
    "2",
    "0.5",
    "nan",
    "inf",
    "1e400",
    "9" * 30,
    "",
    "²",
    "1,1",
    "0,0,0",
    "1-",
    "a\nb",
]
MAP = b"type octile\nheight 3\nwidth 4\nmap\n..@.\n....\n.T..\n"
TABLE = pd.DataFrame({"age": [20, 50, 30, 60], "debt": [1.5, 2.5, 0.5, 0.25]})
MODELS = """
def pictures():
    return lambda batch: batch.reshape(len(batch), -1)[:, 0] > 200

def texts():
    return lambda batch: ["a" in text for text in batch]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    TABLE.to_csv("t.csv", index=False)
    joblib.dump(DecisionTreeClassifier(random_state=0).fit(TABLE, TABLE.age > 40), "tree.joblib")
    Path("a.map").write_bytes(MAP)


def mutated(content, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 0, 1, 1, 3, 20, len(content)])
        content = (
            content[:start]
            + rng.choice([b"", content[start:end] * 2, *rng.sample(PIECES, 4)])
            + content[end:]
        )
    return content


def fuzz(content, read, rounds, name="fuzzed", mutate=mutated):
    """The sample must read, and so the mutants get past the first check. Some of them must be refused."""
    rng, refused, path = random.Random(0), 0, Path(name)
    path.write_bytes(content)
    read(path)
    for _ in range(rounds * SCALE):
        path.write_bytes(mutant := mutate(content, rng))
        try:
            read(path)
        except ValueError:
            refused += 1
        except Exception as error:
            raise AssertionError(mutant[:2000]) from error
    assert refused


def command(line):
    """Raises ValueError where the command refuses its input."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as printed:
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
    if status:
        assert (status, printed.getvalue().count("\n")) == (2, 1), printed.getvalue()
        raise ValueError(printed.getvalue())


def test_maps():
    fuzz(MAP, Grid.read, 300)
    line = "plan a.map --start 0,0 --goal 3,0 --why --regions {}"
    fuzz(b'{"door": [[1, 1], [2, 1]], "box": [[2, 0]]}', lambda path: command(line.format(path)), 30)


def test_dimacs():
    def read(path):
        return Encoding(path, inputs=[1, 2], output=3)(np.eye(2, dtype=bool))

    fuzz(b"c and\np cnf 3 3\n-3 1 0\n-3 2 0\n3 -1\n-2 0\n", read, 300)


def test_certificates():
    encoding = Encoding([[-3, 1, 2], [-3, -1, -2], [3, -1, 2], [3, 1, -2]], inputs=[1, 2], output=3)
    explainer = Explainer(encoding, Bits(2))
    explainer.certify(explainer.rule(), "a.cnf")

    def valid(*files):
        if fault := check(*files)[1]:
            raise ValueError(fault)

    def resealed(content, rng):
        body = mutated(content.partition(b"\n")[2], rng)
        return b"c sha256 " + hashlib.sha256(body).hexdigest().encode() + b"\n" + body

    fuzz(Path("a.drat").read_bytes(), lambda path: valid("a.cnf", path), 100)
    fuzz(Path("a.cnf").read_bytes(), lambda path: valid(path, "a.drat"), 200, mutate=resealed)


def test_tables_claims_and_manifests():
    table = b'Loans\n\nage;debt;town\n20;1,5;"a;b"\n50;1.200,5;\n30;NA;c\n'
    fuzz(table, lambda path: Table(typed(read_sheet(path)), 0), 100)
    fuzz(b"clip,label,ball mask\na.mp4,run,a.png\nb.mp4,,\n", lambda path: manifest.read(path, None), 100)
    for claims in (b'row,features\n1,"age, debt"\n', b"row;age;debt\n1;0,5;-0,25\n"):
        fuzz(
            claims, lambda path: command(f"audit t.csv --model tree.joblib --claims {path}"), 20, "claims.csv"
        )


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "tiff"])
@pytest.mark.filterwarnings("ignore")
def test_images(kind):
    Image.fromarray(np.arange(192, dtype=np.uint8).reshape(8, 8, 3)).save(buffer := io.BytesIO(), kind)
    fuzz(buffer.getvalue(), read_image, 50)


def test_constraints_and_an_empty_mask():
    fuzz(b"(age > 18) & (debt < 2 / 1)", lambda path: Table(TABLE, 0, constraints=path.read_text()), 60)
    Image.new("L", (2, 2)).save("a.png")
    Path("a.npy").touch()
    with pytest.raises(ValueError, match=r"a\.npy cannot be read"):
        command("image a.png --masks a.npy")


def edited(content, rng):
    """One value of a JSON document replaced, dropped, or swapped for another of them."""
    document, places = json.loads(content), []

    def visit(node):
        for key in node if isinstance(node, dict) else range(min(3, len(node))):
            places.append((node, key))
            visit(node[key]) if isinstance(node[key], dict | list) else None

    visit(document)
    (node, key), (source, other) = rng.sample(places, 2)
    node[key] = rng.choice([*VALUES, *[json.loads(json.dumps(source[other]))] * 5])
    node.pop(key) if rng.random() < 0.1 else None
    return json.dumps(document).encode()


def test_saved_results():
    explainer = Explainer(joblib.load("tree.joblib"), Table(TABLE, 1))
    save([explainer.why(), explainer.why_not(), explainer.audit(["debt"])], "table.json")
    for path in (Path("table.json"), Path(__file__).parent / "stored/format-1.json"):
        fuzz(path.read_bytes(), lambda path: str(load(path)), 100)
        fuzz(path.read_bytes(), lambda path: str(load(path)), 100, mutate=edited)
        fuzz(path.read_bytes(), lambda path: command(f"show {path} --out a.html"), 10, mutate=edited)


SHARED = "--max-size --error --confidence --max-calls --max-seconds --seed --bits"
ASKED = f"{SHARED} --labels --target --above --why-not --encoding"
OPTIONS = {
    "plan a.map --start 0,0 --goal 3,0": f"{SHARED} --start --via --why-not --max-cost --flip",
    "table t.csv --model tree.joblib --row 1": f"{ASKED} --row --all --drop --categorical --without",
    "audit t.csv --model tree.joblib --features age --row 1 --count": "--size --radius --features --row",
    "image a.png --model fuzzed_models:pictures --calls-only": f"{ASKED} --tiles --segments --fill --masks",
    "video a.mkv --model fuzzed_models:pictures": f"{ASKED} --tiles --frames --fill --masks",
    "text --text 'a b' --model fuzzed_models:texts": "--text --fill --contains --timeout",
}


@pytest.mark.parametrize("line", OPTIONS, ids=lambda line: line.split()[0])
def test_option_values(line):
    Path("fuzzed_models.py").write_text(MODELS)
    Image.new("L", (2, 2), 255).save("a.png")
    write_video("a.mkv", [np.full((4, 4, 3), 255, np.uint8)] * 2)
    pairs = [f"{option}={shlex.quote(value)}" for option in OPTIONS[line].split() for value in NUMBERS]
    command(line)
    for pair in random.Random(0).sample(pairs, min(len(pairs), 10 * SCALE)):
        with contextlib.suppress(ValueError):  # `command` has checked the status and the message
            command(f"{line} {pair}")
