"""Models that hang or break, dying workers, full disks and Ctrl-C: a clear end, and nothing lost."""

import copy
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from types import SimpleNamespace

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import threadpoolctl
import torch
from pysat.examples.genhard import PHP
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from activexai import Explainer, Formula, explain_all, load
from activexai.cli import main
from activexai.logic.counting import count_solutions
from activexai.oracles import AStar, Command, Endpoint, budget
from activexai.oracles.estimator import Estimator
from activexai.reasons.hitting import hitting_sets
from activexai.vocab import Bits, Edges, ImageTiles, Table
from activexai.whitebox import Encoding
from tests.helpers import Counted
from tests.server import serving

resource = pytest.importorskip("resource", reason="these faults are made with POSIX signals and limits")

BITS = Bits(40, at=np.ones(40))
x = [Formula.variable(i) for i in range(40)]
PLANTED = x[3] & x[17] | x[30]
FOR_EVER = 600


@pytest.fixture
def short_grace(monkeypatch):
    """The budget's own clock stands still, so that on a slow machine it is still the hang that ends a question."""
    monkeypatch.setattr(budget, "_GRACE_SECONDS", 0.1)
    monkeypatch.setattr(budget, "time", SimpleNamespace(perf_counter=lambda: 0))


@contextmanager
def full_disk(room):
    """No file can grow past this many bytes. Python ignores the signal, so a write just fails."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture(autouse=True)
def ctrl_c_raises():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    yield
    signal.signal(signal.SIGINT, before)


@contextmanager
def ctrl_c_after(seconds):
    """From another process, so that it comes even while a solver holds the interpreter."""
    with subprocess.Popen(["sh", "-c", f"sleep {seconds}; kill -INT {os.getpid()}"]) as sender:
        try:
            yield
        finally:
            sender.kill()


def on_a_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def after(calls, fault):
    """A model that has this fault once, when it has answered so many calls."""
    faults = [fault]

    def answer(rows):
        if model.calls > calls and faults:
            return faults.pop()(rows)
        return PLANTED(rows)

    model = Counted(answer)
    return model


def spinning(_):
    while True:
        try:
            sum(range(100))
        except Exception:
            continue


@pytest.mark.parametrize("run", [lambda work: work(), on_a_thread], ids=["main", "thread"])
@pytest.mark.parametrize("hang", [lambda _: time.sleep(FOR_EVER), spinning], ids=["asleep", "spinning"])
def test_a_hanging_model_is_left_when_the_time_is_up(hang, run, short_grace):
    handlers = list(map(signal.getsignal, signal.valid_signals()))
    why = run(Explainer(after(3, hang), BITS, max_seconds=0.1).why)
    assert why.evidence.kind == "partial"
    assert "0.1 s ran out while waiting for the model" in why.evidence.reason
    with pytest.raises(TimeoutError, match="waiting for the model"):
        run(Explainer(hang, BITS, max_seconds=0.01).why)
    assert handlers == list(map(signal.getsignal, signal.valid_signals()))


@pytest.mark.parametrize("run", [lambda work: work(), on_a_thread], ids=["main", "thread"])
def test_a_time_limit_does_not_break_a_model_that_is_tied_to_its_thread(run):
    def why():
        with closing(sqlite3.connect(":memory:")) as database:
            return Explainer(
                lambda rows: database.execute("") and rows[:, 3], BITS, max_seconds=FOR_EVER
            ).why()

    assert run(why).variables == (3,)


def test_a_model_that_hangs_while_it_is_read_is_left(monkeypatch):
    monkeypatch.setattr(budget, "_SETTING_UP_SECONDS", 0.1)
    model = LogisticRegression().fit(np.eye(40)[:2], [0, 1])
    monkeypatch.setattr(LogisticRegression, "decision_function", lambda *_: time.sleep(FOR_EVER))
    with pytest.raises(TimeoutError, match="not read"):
        Explainer(model, BITS, max_seconds=0.1)


def test_an_import_is_not_cut_in_half(tmp_path, monkeypatch, short_grace):
    (tmp_path / "slow_library.py").write_text("import time\ntime.sleep(0.4)")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(TimeoutError):
        Explainer(lambda _: __import__("slow_library") and time.sleep(FOR_EVER), BITS, max_seconds=0.01).why()
    assert sys.modules.pop("slow_library")


def test_hanging_services_are_left_and_a_command_is_killed(tmp_path, short_grace):
    with pytest.raises(TimeoutError, match="waiting for the model"):
        Explainer(Command(f"echo $$ > {tmp_path}/pid; exec sleep {FOR_EVER}"), BITS, max_seconds=1).why()
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
    over = threading.Event()
    with serving(lambda _: over.wait(FOR_EVER) and (200, [])) as (url, requests):
        with pytest.raises(TimeoutError, match="waiting for the model"):
            Explainer(Endpoint(url), BITS, max_seconds=0.3).why()
        over.set()
    assert len(requests) <= 1


def test_nan_halfway_is_named_and_keeps_the_calls(tmp_path):
    model, options = (
        after(30, lambda rows: np.full(len(rows), np.nan)),
        {"cache": tmp_path / "c", "model_id": "m"},
    )
    with pytest.raises(ValueError, match="returned NaN"):
        Explainer(model, BITS, noisy=False, **options).rule()
    paid = model.calls - len(model.batches[-1])
    whole, resumed = (Explainer(PLANTED, BITS, noisy=False, **more).rule() for more in ({}, options))
    assert resumed.sentence == whole.sentence
    assert 0 < paid <= whole.calls - resumed.calls + 4


@pytest.mark.parametrize("line", ["nan", "-nan", "[nan, nan]", "[null, 1]"])
def test_a_services_nan_is_no_label(line):
    with pytest.raises(ValueError, match="returned NaN"):
        Explainer(Command(f"sed 's/.*/{line}/'"), BITS).why()


def in_two_parts(log, fault):
    """In the first batch that is shared among workers, the second part has the fault once the first is done."""
    parent = os.getpid()

    def model(rows):
        time.sleep(0.01 * len(rows) if len(rows) < 20 else 0)
        if os.getpid() != parent and not (log / "over").exists():
            try:
                (log / "first").mkdir()
            except FileExistsError:
                time.sleep(0.3)
                (log / "over").touch()
                fault()
            np.save(log / "first" / "rows", rows)
        return rows[:, 3]

    return model


def breaking():
    """Made here, so that a worker gets the code itself and need not import this file."""

    class Stubborn(Exception):
        def __init__(self, code, detail):  # pickle cannot make it again
            super().__init__(f"{code}: {detail}")

    def fault():
        raise Stubborn(7, "no licence")

    return fault


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (breaking(), RuntimeError, "Stubborn: 7: no licence"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), ChildProcessError, "worker process died"),
    ],
)
def test_the_finished_part_of_a_shared_batch_is_kept(tmp_path, fault, error, message):
    options = {"cache": tmp_path / "calls", "model_id": "m"}
    explainer = Explainer(in_two_parts(tmp_path, fault), BITS, n_jobs=2, **options)
    with pytest.raises(error, match=message):
        explainer.rule()
    finished = np.load(tmp_path / "first" / "rows.npy")
    for one, checks in ((explainer, 0), (Explainer(lambda rows: rows[:, 3], BITS, **options), 4)):
        spent = one._inquiry.budget.calls
        one._inquiry.aim.caller.ask(finished)
        assert one._inquiry.budget.calls - spent <= checks
    with closing(sqlite3.connect(tmp_path / "calls")) as stored:
        assert stored.execute("SELECT count(*) FROM answers").fetchone()[0] > len(finished)


def test_a_hanging_worker_is_left(tmp_path, short_grace):
    model = in_two_parts(tmp_path, lambda: time.sleep(FOR_EVER))
    rule = Explainer(model, BITS, n_jobs=2, max_seconds=2).rule()
    assert "waiting for the model" in rule.evidence.reason


def test_a_survey_outlives_a_dead_worker():
    def fatal():
        os.kill(os.getpid(), signal.SIGKILL)

    survey = explain_all(lambda rows: rows[:, 3], [BITS, fatal, BITS], n_jobs=2)
    assert list(survey.results) == [0, 2]
    assert "worker process died" in survey.failures[1]


def test_a_kill_during_a_write_leaves_the_cache_whole(tmp_path):
    options = {"cache": tmp_path / "calls", "model_id": "m"}
    Explainer(PLANTED, BITS, **options).rule()
    size = (tmp_path / "calls").stat().st_size
    writer = (
        "import os, sqlite3, sys; run = sqlite3.connect(sys.argv[1]).execute; run('PRAGMA cache_size = 1');"
        "run('UPDATE answers SET answer = zeroblob(2000)'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-S", "-c", writer, tmp_path / "calls"]).returncode == -9
    assert (tmp_path / "calls").stat().st_size > size
    assert Explainer(PLANTED, BITS, **options).rule().calls <= 4


def test_a_full_disk_keeps_the_calls_until_there_is_room(tmp_path):
    options = {"cache": tmp_path / "calls", "model_id": "m", "noisy": False}
    explainer = Explainer(model := Counted(PLANTED), BITS, **options)
    with (
        full_disk((tmp_path / "calls").stat().st_size),
        pytest.raises(OSError, match="cannot be used"),
    ):
        explainer.rule()
    assert explainer.rule().variables == (3, 17, 30)
    assert len(np.unique(np.vstack(model.batches), axis=0)) == model.calls
    with closing(sqlite3.connect(tmp_path / "calls")) as stored:
        assert stored.execute("SELECT count(*) FROM answers").fetchone()[0] == model.calls


def test_a_locked_cache_yields_to_the_clock_and_to_ctrl_c(tmp_path, short_grace):
    options = {"cache": tmp_path / "calls", "model_id": "m"}
    timed, patient = (
        Explainer(PLANTED, BITS, max_seconds=0.01, **options),
        Explainer(PLANTED, BITS, **options),
    )
    with closing(sqlite3.connect(tmp_path / "calls")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(OSError, match="locked"):
            timed.why()
        with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.1):
            patient.why()


def test_ctrl_c_inside_the_sat_solver_and_the_counter():
    pigeons = PHP(13).clauses
    encoding = Encoding([[-200, *clause] for clause in pigeons], inputs=range(300, 340), output=200)
    explainer = Explainer(x[0] & ~x[0], BITS, white_box=encoding)
    explainer.relevant()
    with ctrl_c_after(0.7):
        assert explainer.validate(x[0] & ~x[0]).evidence.reason == "interrupted"
    assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])
    with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.2):
        count_solutions(pigeons, [1], seconds=FOR_EVER, approximately={})


def test_a_hard_hitting_set_yields_to_the_clock_and_to_ctrl_c():
    def propose(checkpoint):
        with hitting_sets(checkpoint, smallest_first=True) as sets:
            for members in np.random.default_rng(0).integers(150, size=(1500, 4)).tolist():
                sets.meet(members)
            sets.propose()

    with pytest.raises(TimeoutError), (limit := budget.Budget(None, 0.1, progress=False)).question("hard"):
        propose(limit.check_time)
    with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.3):
        propose(lambda: None)
    assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_ctrl_c_inside_a_compiled_search():
    """numba crashes if the interrupt is raised while it hands back an array."""
    wall = np.zeros((300, 300), bool)
    wall[150, 1:] = True
    planner, pressed = AStar((299, 0), (299, 299)), []
    planner.plan(wall)

    def model(rows):
        if len(rows) > 1 and not pressed:
            pressed.append(threading.Timer(0.005, os.kill, (os.getpid(), signal.SIGINT)))
            pressed[0].start()
            while pressed[0].is_alive():
                planner.plan(wall)
        return PLANTED(rows)

    assert Explainer(model, BITS).rule().evidence.reason == "interrupted"


def test_a_count_that_is_cut_short_keeps_its_draws():
    count = Explainer(Counted(PLANTED, interrupt_at=100), BITS).count([3])
    assert count.evidence.reason.startswith("interrupted")
    assert 0.5 < count.low < 0.75 < count.high


USER_CODE = """
import time
def hanging(): return lambda texts: time.sleep(600)
def breaking(): return lambda texts: {}["weights"]
def working(): return lambda texts: ["b" in text for text in texts]
"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "faulty.py").write_text(USER_CODE)
    yield lambda model, *more: main(["text", "--text", "a b c", "--model", f"faulty:{model}", *more])
    sys.modules.pop("faulty")


def test_the_command_names_a_models_fault_in_one_line(command, capsys, short_grace):
    assert (command("breaking"), command("hanging", "--max-seconds", "0.01")) == (2, 2)
    assert capsys.readouterr().err.splitlines() == [
        "activexai: the model raised KeyError at faulty.py, line 4: 'weights'",
        "activexai: there is no answer: the budget of 0.01 s ran out while waiting for the model",
    ]


def test_a_full_disk_loses_neither_the_old_file_nor_the_answer(command, tmp_path, capsys):
    (tmp_path / "why.json").write_text("older")
    with full_disk(10):
        status = command("working", "--out", "why.json")
    assert (status, (tmp_path / "why.json").read_text()) == (2, "older")
    assert 'because "b"' in capsys.readouterr().out
    assert not list(tmp_path.glob(".*"))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no device that is always full")
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_an_answer_that_cannot_be_printed_is_still_saved(command, monkeypatch, form):
    with open("/dev/full", "w") as full:
        monkeypatch.setattr(sys, "stdout", full)
        assert command("working", "--out", "why.json", *form) == 2
    assert load("why.json").variables == (1,)


def test_saving_keeps_a_files_mode_a_link_and_a_pipe_and_names_the_file(tmp_path):
    why = Explainer(PLANTED, BITS).why()
    private, link, pipe = (tmp_path / f"{name}.json" for name in ("private", "link", "pipe"))
    private.touch(0o600)
    link.symlink_to(private)
    why.save(link)
    assert (link.is_symlink(), private.stat().st_mode & 0o777, load(private).sentence) == (
        True,
        0o600,
        why.sentence,
    )
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        why.save(pipe)
        assert reader.read() == private.read_bytes()
    with full_disk(10), pytest.raises(OSError, match=r"link\.json"):
        why.save(link)


def scribbling(model):
    def scribble(batch):
        answers = np.array(model(batch))
        if isinstance(batch, list):
            for graph in batch:
                nx.set_edge_attributes(graph, 0, "weight")
        else:
            batch[:] = 0
        return answers

    return scribble


def test_a_model_that_scribbles_on_its_input_spoils_no_data():
    rows, roads = np.random.default_rng(0).random((30, 16)), nx.cycle_graph(5)
    nx.set_edge_attributes(roads, 1, "weight")
    cases = [
        (rows, lambda data: Table(data, 0), lambda batch: batch[:, 2] > 0.5),
        (pd.DataFrame(rows).add_prefix("c"), lambda data: Table(data, 0), lambda batch: batch.c2 > 0.5),
        (rows, ImageTiles, lambda batch: batch[:, 0, 0] == rows[0, 0]),
        (roads, Edges, lambda batch: [graph.has_edge(0, 1) for graph in batch]),
    ]
    for data, vocabulary, model in cases:
        own = copy.deepcopy(data)
        whys = [Explainer(one, vocabulary(own), target=bool).why() for one in (scribbling(model), model)]
        assert whys[0].sentence == whys[1].sentence
        assert nx.utils.graphs_equal(own, data) if data is roads else np.array_equal(own, data)


def test_a_list_of_rows_that_the_model_fills_again_is_copied():
    buffer = np.zeros((10_000, 2))

    def model(batch):
        buffer[: len(batch), 1] = PLANTED(batch)
        return list(buffer[: len(batch)])

    assert Explainer(model, BITS, target=lambda scores: scores[1] > 0).rule().variables == (3, 17, 30)


def test_a_pipeline_that_works_in_place_gives_its_own_scores():
    rows = np.random.default_rng(0).random((30, 3))
    pipeline = make_pipeline(StandardScaler(copy=False), LogisticRegression()).fit(
        rows.copy(), rows[:, 0] > 0.5
    )
    answers = Estimator(pipeline).answers(rows.copy(), labelled=True)
    assert np.allclose([answer.scores for answer in answers], pipeline.predict_proba(rows))


class Merging(torch.nn.Linear):
    """Like a LoRA layer, it folds an adapter into its weights for evaluation."""

    def train(self, mode=True):
        self.bias.data += float(self.training) - float(mode)
        return super().train(mode)


def test_models_and_the_process_are_handed_back_as_they_were():
    rows = np.random.default_rng(0).random((40, 3))
    forest = RandomForestClassifier(3, random_state=np.random.RandomState(0)).fit(rows, rows[:, 0] > 0.5)
    module = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.BatchNorm1d(3), Merging(3, 2))
    module[2].bias.data = torch.zeros(2)
    module(torch.tensor(rows).float()).sum().backward()

    def state():
        tensors = [*module.state_dict().values(), *(weights.grad for weights in module.parameters())]
        return (
            [tensor.tolist() for tensor in (*tensors, torch.get_rng_state())],
            [(part.training, len(part._forward_hooks)) for part in module.modules()],
            (joblib.hash(forest), rows.tolist(), np.random.get_state()[1].tolist()),  # noqa: NPY002
            (torch.get_num_threads(), torch.is_grad_enabled(), np.geterr()),
            {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"},
            list(map(signal.getsignal, signal.valid_signals())),
        )

    with threadpoolctl.threadpool_limits(2, "blas"):
        before = state()
        for model in (forest, module):
            for white_box in (True, False):
                Explainer(model, Table(rows, 0), white_box=white_box, max_seconds=FOR_EVER).why()
        assert state() == before
