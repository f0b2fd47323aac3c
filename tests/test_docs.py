"""The manual's examples run, print what they promise, and its links lead somewhere."""

import json
import re
import shlex
import sys
from pathlib import Path
from types import ModuleType

import joblib
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.tree import DecisionTreeClassifier

from activexai import cli
from activexai.oracles import Oracle
from tests import test_conformance as conformance
from tests.helpers import write_video

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
SUBCOMMANDS = ("video", "image", "text", "table", "plan", "audit", "demo", "show", "check")
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
PLANNER = """
from activexai.oracles import AStar

def plan(grid, start, goal):
    return AStar(start, goal).plan(grid)
"""


def blocks(page, language):
    return [code for kind, code in FENCE.findall(PAGES[page]) if kind == language]


def prose(page):
    return FENCE.sub("", PAGES[page])


def spans(text):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]


def commands(page):
    """The lines of shell blocks, and those that a table headed "run `activexai …` with" spells out."""
    lines = [line for code in blocks(page, "sh") for line in code.splitlines()]
    for start, rows in re.findall(r"run `(activexai [^`]+)` with \|\n((?:\|.*\n)+)", prose(page)):
        lines += [f"{start} {span}" for span in spans(rows) if span.startswith("--")]
    return [line for line in lines if line.startswith("activexai ")]


def run(line):
    try:
        return cli.main(shlex.split(line, comments=True)[1:])
    except SystemExit as stop:
        return stop.code


def run_python(page, monkeypatch):
    """The page's blocks as one module. A block that starts with "# name.py" is also saved as that file."""
    module = ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)
    for code in blocks(page, "python"):
        if name := re.match(r"# (\w+\.py)\n", code):
            Path(name[1]).write_text(code, "utf-8")
        exec(code, vars(module))
    return module


class Undownloaded(Oracle):
    """In place of the models that the commands would download."""

    deterministic = True

    def __init__(self, name, labels, device):
        self.labels = labels or ["first", "second"]

    def __call__(self, batch):
        marked = ["cast" in one if isinstance(one, str) else one.flat[0] > 200 for one in batch]
        return np.eye(len(self.labels))[np.where(marked, 0, 1)]

    def fingerprint(self):
        return "undownloaded"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("mine", None)


@pytest.fixture
def users_files(folder, monkeypatch):
    """What the pages take their reader to have."""
    for kind in ("video", "image", "text"):
        monkeypatch.setattr(f"activexai.cli.{kind}.HuggingFace{kind.title()}", Undownloaded)
    picture = np.full((32, 32, 3), 255, np.uint8)
    write_video(Path("clip.mkv"), [picture] * 8).rename("clip.mp4")
    Image.fromarray(picture).save("cat.jpg")
    Image.fromarray(np.tri(32, dtype=bool)).save("actor.png")
    Path("clips.csv").write_text("clip,mask,label\nclip.mp4,actor.png,a\nclip.mp4,actor.png,b\n")
    Path("reviews.txt").write_text("A fine cast.\nA thin plot.\n")

    rng = np.random.default_rng(0)
    loans = pd.DataFrame(rng.integers([40, 0, 0, 0, 0], [80, 99, 20, 2, 3], (24, 5)))
    loans.columns = ["age", "debt", "worked", "sex", "race"]
    loans.to_csv("loans.csv", index=False)
    (loans / 100).to_csv("shap_values.csv", index=False)
    joblib.dump(DecisionTreeClassifier().fit(loans, np.where(loans.debt < 50, "yes", "no")), "model.joblib")

    rows = ["............"] * 4 + ["@@@.@@.@@@@@"] + [".......@...."] * 2 + ["............"]
    Path("office.map").write_text("type octile\nheight 8\nwidth 12\nmap\n" + "\n".join(rows))
    Path("regions.json").write_text(json.dumps({"door": [[6, 4]], "gate": [[3, 4]]}))
    Path("mine.py").write_text(PLANNER)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_runs_and_prints_what_its_comments_say(page, folder, monkeypatch, capsys):
    run_python(page, monkeypatch)
    printed = capsys.readouterr().out
    promised = re.findall(r"^print\(.*  # (.*?)(?: \.\.\.)?$", "".join(blocks(page, "python")), re.MULTILINE)
    assert promised
    assert [text for text in promised if text not in printed] == [], printed


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_commands_run(page, users_files, monkeypatch, capsys):
    run_python(page, monkeypatch)
    for line in commands(page):
        capsys.readouterr()
        status, (printed, complaint) = run(line), capsys.readouterr()
        assert status == 0, f"{line}\n{complaint}"
        assert printed, line
        assert all(Path(name).stat().st_size for name in re.findall(r"--out (\S+)", line))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_transcripts_are_what_the_command_prints(page, data, monkeypatch, capsys):
    monkeypatch.chdir(data / "maps")
    for transcript in blocks(page, "console"):
        line, *shown = transcript.splitlines()
        assert run(line.removeprefix("$ ")) == 0
        printed = capsys.readouterr().out
        assert [text for text in shown if text.removesuffix("...").strip() not in printed] == [], printed


@pytest.fixture
def options(capsys):
    """For each subcommand, those that its parser has."""
    return {
        name: set(OPTION.findall(capsys.readouterr().out))
        for name in SUBCOMMANDS
        if run(f"activexai {name} --help") == 0
    }


def test_commands_in_running_text_parse(options, monkeypatch, capsys):
    """They may leave out what is required, but what they have must be right."""
    for name in SUBCOMMANDS:
        monkeypatch.setattr(f"activexai.cli.{name}.run", lambda _: None)
    lines = [span for page in PAGES for span in spans(prose(page)) if re.match("activexai [a-z]", span)]
    assert lines
    for line in lines:
        assert set(OPTION.findall(line)) <= options[line.split()[1]], line
        assert run(line) == 0 or re.search("required|expected one argument", capsys.readouterr().err), line


def test_the_page_on_the_command_has_exactly_its_options(options):
    assert set(OPTION.findall(PAGES["docs/command.md"])) == set().union(*options.values())


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The path from the root, and the anchor, of each link that stays in the project."""
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = (ROOT / page).parent / path if path else ROOT / page
        yield target.resolve().relative_to(ROOT).as_posix(), anchor


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        assert (ROOT / path).exists(), path
        assert not anchor or anchor in anchors(path), f"{path}#{anchor}"


def test_every_page_is_linked_to():
    linked = {path for page in PAGES for path, _ in links(page) if path != page}
    assert {page for page in PAGES if page.startswith("docs/")} <= linked


def test_the_example_extensions_conform(folder, tmp_path, monkeypatch):
    example = run_python("docs/extending.md", monkeypatch)
    for table, line in re.findall(r"^\| `([A-Z]+)` \| `(.*)` \|$", PAGES["docs/extending.md"], re.MULTILINE):
        [(name, entry)] = eval(f"{{{line}}}", vars(example)).items()
        monkeypatch.setitem(getattr(conformance, table), name, entry)
    conformance.test_points_become_inputs("bands")
    conformance.test_answers_are_found_saved_and_drawn("bands", tmp_path)
    conformance.test_adapters("whistle", tmp_path)
