import sys
import time

import numpy as np
import pandas as pd
import pytest

from activexai import Explainer
from activexai.oracles import Command, Endpoint, above, below, contains
from activexai.vocab import Bits, Table, Words
from tests.server import serving

BITS = Bits(30, at=np.ones(30))


def both(body):
    return 200, {"predictions": [row[3] and row[20] for row in body["instances"]]}


def test_an_endpoint_is_explained_in_bounded_batches():
    with serving(both) as (url, requests):
        why = Explainer(Endpoint(url, batch_size=5, headers={"X-Key": "k"}), BITS).why()
    assert why.variables == (3, 20)
    assert max(len(body["instances"]) for _, body in requests) == 5
    assert sum(len(body["instances"]) for _, body in requests) == why.calls
    assert all(headers["X-Key"] == "k" for headers, _ in requests)


def test_a_passing_fault_is_retried():
    statuses = iter([503, 429])
    with serving(lambda body: (next(statuses, 200), both(body)[1])) as (url, requests):
        assert Endpoint(url)(np.ones((1, 30), bool)) == [True]
    assert len(requests) == 3


@pytest.mark.parametrize(("status", "tries"), [(503, 2), (400, 1), (307, 1)])
def test_retries_are_bounded_and_keys_stay_secret(status, tries):
    with (
        serving(lambda _: (status, "no")) as (url, requests),
        pytest.raises(ConnectionError, match=str(status)) as caught,
    ):
        Endpoint(f"{url}?key=secret", retries=1)(np.ones((1, 3)))
    assert len(requests) == tries
    assert "secret" not in str(caught.value)


def test_a_slow_endpoint_times_out():
    with (
        serving(lambda _: time.sleep(1) or (200, [1])) as (url, _),
        pytest.raises(ConnectionError, match="Timeout"),
    ):
        Endpoint(url, timeout=0.05, retries=1)(np.ones((1, 3)))


def test_an_answer_of_another_shape():
    with serving(lambda _: (200, {"out": [7]})) as (url, _):
        with pytest.raises(ValueError, match="list of predictions"):
            Endpoint(url)(np.ones((1, 3)))
        assert Endpoint(url, response=lambda body: body["out"])(np.ones((1, 3))) == [7]


def python(code, **options):
    return Command(
        [
            sys.executable,
            "-S",
            "-c",
            f"import json, sys\nfor line in sys.stdin: x = json.loads(line); {code}",
        ],
        **options,
    )


def test_a_command_gets_rows_as_objects_with_nulls():
    data = pd.DataFrame({"pay": [np.nan, 1, 2, 3] * 5, "town": list("abcde") * 4})
    why = Explainer(python("print('ask' if x['pay'] is None else 'go')"), Table(data, 0)).why()
    assert why.sentence == 'The label is "ask" because pay is missing.'


def test_text_reaches_a_shell_command_as_data(tmp_path):
    text = f'a $(touch {tmp_path}/x) "b"\n`c`'
    assert Command("cat")([text, "é"]) == [text, "é"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command", "error", "message"),
    [
        (Command("sleep 30; echo 1", timeout=0.1), TimeoutError, "0.1 s"),
        (Command("echo broken >&2; exit 3"), ChildProcessError, "status 3: broken"),
        (Command("echo 1"), ValueError, "1 lines for 2 inputs"),
    ],
)
def test_a_failing_command(command, error, message):
    with pytest.raises(error, match=message):
        command(np.ones((2, 3)))


def test_a_score_beyond_a_threshold():
    def score(rows):
        return rows[:, 2] * 0.5 + rows[:, 9] * 0.4 + rows[:, 11] * 0.05

    assert Explainer(score, BITS, target=above(0.8)).why().variables == (2, 9)
    assert str(Explainer(score, BITS, target=below(0.3)).rule().formula) == "not x2 and not x9"
    with pytest.raises(ValueError, match="above"):
        Explainer(score, BITS).why()


def test_a_caption_with_a_whole_word():
    def caption(texts):
        return ["A Dog." if "barks" in text else "a dogma" for text in texts]

    why = Explainer(
        caption, Words("it barks all night and day at the old red door"), target=contains("dog")
    ).why()
    assert why.sentence == 'The output contains "dog" because "barks" is kept.'


def test_text_in_other_scripts():
    assert Explainer(list, Words("我喜欢狗"), target=contains("狗")).why().features == ("狗",)
    assert Explainer(Command("sed s/café/dog/"), Words("un café"), target=contains("dog")).why().features == (
        "café",
    )
