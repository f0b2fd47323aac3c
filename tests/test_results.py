import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from activexai import Explainer, Formula, load
from activexai.oracles import AStar, passes_through
from activexai.vocab import Bits, Grid, VideoTiles
from tests.helpers import bright_clip, shown
from tests.test_routes import ENDS, TWO_DOORS

HOSTILE = r"<script>$\frac{$"
EXPLAINERS = {
    "bits": lambda: Explainer(
        lambda b: b[:, 0] ^ b[:, 1], Bits(12, at=np.ones(12), names=[HOSTILE, *"bcdefghijkl"])
    ),
    "map": lambda: Explainer(
        AStar(*ENDS), Grid(TWO_DOORS, fixed=ENDS, flip=0.002), target=passes_through((4, 5))
    ),
    "video": lambda: Explainer(lambda b: np.where(shown(b)[:, 5], HOSTILE, "no"), VideoTiles(bright_clip())),
}


def same(first, second):
    if dataclasses.is_dataclass(first):
        fields = dataclasses.fields(first)
        return type(first) is type(second) and all(
            same(getattr(first, f.name), getattr(second, f.name)) for f in fields
        )
    if isinstance(first, tuple):
        return len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, np.ndarray):
        return first.dtype == second.dtype and np.array_equal(first, second)
    return first == second


@pytest.mark.parametrize("name", EXPLAINERS)
def test_every_result_saves_loads_and_draws(name, tmp_path):
    explainer = EXPLAINERS[name]()
    results = [explainer.why(), explainer.why_not(), explainer.rule(), explainer.relevant()]
    for result in [*results, explainer.validate(Formula.variable(0))]:
        result.save(tmp_path / "a.json")
        loaded = load(tmp_path / "a.json")
        assert same(loaded, result)
        assert str(loaded) == str(result)
        assert str(getattr(loaded, "formula", "")) == str(getattr(result, "formula", ""))
        loaded.save(tmp_path / "a.html")
        assert HOSTILE not in (tmp_path / "a.html").read_text()
        with pytest.raises(dataclasses.FrozenInstanceError):
            result.calls = 0
    for suffix in ("png", "svg", "pdf"):
        results[0].save(tmp_path / f"a.{suffix}")
    assert imread(tmp_path / "a.png").std() > 0.05


def test_the_whys_tile_is_the_lit_one():
    ax = Figure().subplots()
    assert EXPLAINERS["video"]().why().plot(ax) is ax
    lit = np.array([image.get_array()[..., 0] == 1 for image in ax.images])
    assert lit[:4, 4:8, 4:8].all()
    assert lit.sum() == 4 * 4 * 4


def test_results_stored_in_format_1_still_open():
    rule, why, why_not, relevant, validation, clip = load(Path(__file__).parent / "stored" / "format-1.json")
    assert str(rule.formula) == "(3, 1), (4, 1) or (5, 1) is blocked"
    assert (why.label, why_not.input.shape, why_not.route[-1]) == (False, (6, 9), (8, 1))
    assert (relevant.pairs.shape, validation.holds) == ((2, 2, 12), False)
    assert clip.features == ("upper centre-left in frames 0–3",)
    assert all(result.plot(Figure().subplots()).get_title("left") for result in (rule, validation, clip))


@pytest.mark.parametrize(
    "content", ["", "[1]", json.dumps({"format": 99}), json.dumps({"format": 1, "type": "Path"})]
)
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(ValueError, match="cannot be read as a saved result"):
        load(tmp_path / "a.json")


def test_importing_is_silent_and_light():
    heavy = {"torch", "matplotlib", "numba", "sklearn", "scipy", "av"}
    code = f"import sys, activexai.cli; print(*{heavy} & set(sys.modules))"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (run.stdout, run.stderr) == ("\n", "")


def test_saved_json_is_json_whatever_its_numbers_and_names(tmp_path):
    rule = EXPLAINERS["bits"]().rule()
    dataclasses.replace(rule, coverage=-np.inf, notes=('"Infinity', "caf\udce9.png")).save(
        tmp_path / "a.json"
    )
    json.loads((tmp_path / "a.json").read_bytes(), parse_constant=pytest.fail)
    loaded = load(tmp_path / "a.json")
    assert (loaded.coverage, loaded.notes) == (-np.inf, ('"Infinity', "caf\udce9.png"))
