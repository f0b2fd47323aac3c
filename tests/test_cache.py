import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from xgboost import XGBClassifier

from activexai import Explainer, explain_all
from activexai.oracles.estimator import Estimator
from activexai.vocab import Bits
from tests.helpers import Counted

BITS = Bits(200, at=np.ones(200))
RUN = """
import os, signal, sys
import numpy as np
from activexai import Explainer
from activexai.vocab import Bits

calls = 0
def model(rows):
    global calls
    if (calls := calls + len(rows)) > int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
    return rows[:, 3] & rows[:, 70] | rows[:, 150]

bits = Bits(200, at=np.ones(200))
print(Explainer(model, bits, cache=sys.argv[1], model_id="m", seed=int(sys.argv[3])).rule().formula)
"""


def model(rows):
    return rows[:, 3] & rows[:, 70] | rows[:, 150]


def start(path, last_call=10**9, seed=0):
    return subprocess.Popen(
        [sys.executable, "-c", RUN, path, str(last_call), str(seed)], stdout=subprocess.PIPE
    )


def test_a_killed_run_resumes(tmp_path):
    with start(tmp_path / "calls", last_call=120) as process:
        assert process.wait() == -9
    whole = Explainer(model, BITS).rule()
    resumed = Explainer(model, BITS, cache=tmp_path / "calls", model_id="m").rule()
    assert resumed.sentence == whole.sentence
    assert resumed.calls <= whole.calls - 100


def test_processes_share_a_cache(tmp_path):
    processes = [start(tmp_path / "calls", seed=seed) for seed in (0, 1, 0)]
    assert len({process.communicate()[0] for process in processes}) == 1
    assert not any(process.returncode for process in processes)
    for seed in (0, 1):
        assert Explainer(model, BITS, cache=tmp_path / "calls", model_id="m", seed=seed).rule().calls <= 4


def test_a_changed_model_under_the_same_name_is_refused(tmp_path):
    options = {"cache": tmp_path / "calls", "model_id": "m"}
    Explainer(model, BITS, **options).rule()
    with pytest.raises(ValueError, match="new model_id"):
        Explainer(lambda rows: ~model(rows), BITS, **options).rule()
    assert Explainer(lambda rows: rows[:, 5], BITS, **options | {"model_id": "n"}).rule().variables == (5,)
    assert Explainer(model, BITS, **options).rule().calls <= 4
    with pytest.raises(ValueError, match="needs a model_id"):
        Explainer(model, BITS, cache=tmp_path / "calls")


def test_estimators_and_modules_are_told_apart_by_themselves(tmp_path):
    def why(model):
        return Explainer(model, Bits(20, at=np.ones(20)), cache=tmp_path / "calls", white_box=False).why()

    module = torch.nn.Linear(20, 2)
    for variable in (4, 9):
        module.load_state_dict(
            {
                "weight": torch.eye(20)[[variable] * 2] * torch.tensor([[-1], [1]]),
                "bias": torch.tensor([1, 0]),
            }
        )
        neighbours = KNeighborsClassifier(1).fit(np.eye(20)[[variable] * 2] * [[0], [1]], ["a", "b"])
        for one in (module, neighbours):
            assert why(one).variables == (variable,)
            assert why(one).calls <= 4


def test_many_instances_check_the_cache_once(tmp_path):
    instances = [Bits(200, at=row) for row in np.random.default_rng(0).random((5, 200)) < 0.5]
    options = {"cache": tmp_path / "calls", "model_id": "m"}
    explain_all(model, instances, **options)
    explain_all(counted := Counted(model), instances, **options)
    assert counted.calls <= 4


def test_other_files_are_left_alone(tmp_path):
    (tmp_path / "notes").write_text("some notes" * 20)
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE mine (x)")
    for path in tmp_path.iterdir():
        before = path.read_bytes()
        with pytest.raises(ValueError, match="not a cache"):
            Explainer(model, BITS, cache=path, model_id="m")
        assert path.read_bytes() == before


def test_format_1_still_opens(tmp_path):
    path = shutil.copy(Path(__file__).parent / "stored/cache-1.sqlite", tmp_path)
    counted = Counted(lambda rows: np.c_[rows[:, 0] & rows[:, 2], np.full(len(rows), 0.5)])
    assert Explainer(
        counted, Bits(4, at=np.ones(4)), cache=path, model_id="m", noisy=False
    ).rule().variables == (0, 2)
    assert counted.calls <= 4


def test_a_model_that_holds_the_users_code_needs_a_name(tmp_path):
    module = torch.nn.Linear(200, 2)
    module.then = lambda scores: scores
    pipeline = make_pipeline(FunctionTransformer(lambda rows: rows), KNeighborsClassifier(1))
    for one in (module, pipeline.fit(np.eye(200)[:2], [0, 1])):
        with pytest.raises(ValueError, match="needs a model_id"):
            Explainer(one, BITS, cache=tmp_path / "calls", white_box=False)
        assert (
            Explainer(one, BITS, cache=tmp_path / "calls", model_id="m", white_box=False, max_calls=9)
            .why()
            .calls
        )
    for estimator in (
        RandomForestClassifier(2),
        HistGradientBoostingClassifier(max_iter=2),
        XGBClassifier(n_estimators=2),
    ):
        assert Estimator(estimator.fit(np.eye(4), [0, 1, 0, 1])).fingerprint()
