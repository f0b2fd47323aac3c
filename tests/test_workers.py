import os
import time

import joblib
import numpy as np
import pytest

from activexai import Explainer, explain_all, load
from activexai.vocab import Bits, Table

BITS = Bits(40, at=np.ones(40))


class Heavy:
    """It writes down where it is loaded."""

    def __init__(self, log):
        self.log = log

    def __setstate__(self, state):
        vars(self).update(state)
        with self.log.open("a") as file:
            print(os.getpid(), file=file)

    def __call__(self, rows):
        time.sleep(0.004 * len(rows))
        return rows[:, 3] & rows[:, 17] | rows[:, 30]


def gist(result):
    return result.sentence, result.evidence, result.calls


def loaded_once_each(log):
    workers = log.read_text().split()
    return 0 < len(workers) == len(set(workers)) and str(os.getpid()) not in workers


def test_workers_change_no_answer_and_load_the_model_once(tmp_path):
    model = Heavy(tmp_path / "log")
    assert gist(Explainer(model, BITS, n_jobs=2).rule()) == gist(Explainer(model, BITS).rule())
    assert loaded_once_each(model.log)


def test_a_dask_cluster(tmp_path):
    from distributed import Client, LocalCluster

    model = Heavy(tmp_path / "log")
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client, joblib.parallel_config(backend="dask"):
        why, survey = Explainer(model, BITS, n_jobs=-1).why(), explain_all(model, [BITS] * 2, n_jobs=-1)
        workers = set(client.run(os.getpid).values())
    assert gist(why) == gist(survey.results[1]) == gist(Explainer(model, BITS).why())
    assert set(map(int, model.log.read_text().split())) <= workers


def test_many_instances_in_parallel(tmp_path):
    model = Heavy(tmp_path / "log")
    instances = [Bits(40, at=row) for row in np.random.default_rng(0).random((3, 40)) < 0.5]
    serial, parallel = (explain_all(model, instances, "why_not", n_jobs=jobs) for jobs in (1, 2))
    assert list(map(gist, serial.results.values())) == list(map(gist, parallel.results.values()))
    assert loaded_once_each(model.log)


def test_a_survey_outlives_a_bad_instance(tmp_path):
    table = Table(np.random.default_rng(0).random((50, 4)))
    instances = {row: lambda row=row: table.at(row) for row in (0, 99, 1, 2)}
    survey = explain_all(lambda rows: rows[:, 2] > 0.5, instances)
    assert (survey.features, survey.counts, list(survey.results)) == (("x2",), (3,), [0, 1, 2])
    assert "no row 99" in survey.failures[99]
    assert (survey.evidence.kind, survey.evidence.reason) == ("partial", "3 tested and 1 failed")
    survey.save(tmp_path / "survey.json")
    assert str(load(tmp_path / "survey.json").results[2]) == str(survey.results[2])
    survey.save(tmp_path / "survey.png")
    with pytest.raises(ZeroDivisionError):
        explain_all(lambda rows: 1 / 0, instances)


def test_an_interrupted_survey_keeps_what_it_has():
    def interrupt():
        raise KeyboardInterrupt

    survey = explain_all(lambda rows: rows[:, 0], [BITS, interrupt, BITS])
    assert (list(survey.results), survey.evidence.reason) == ([0], "interrupted after 1 tested")
