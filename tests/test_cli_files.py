"""The commands for tables, images, texts and manifests."""

import json
import shlex
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
import xgboost
from PIL import Image
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from activexai import load
from activexai.cli import main
from activexai.cli.cells import typed
from activexai.cli.sheets import read_sheet
from tests.helpers import write_video
from tests.hub import tiny_image_model, tiny_text_model
from tests.server import serving

RNG = np.random.default_rng(0)
LOANS = pd.DataFrame(
    {
        "Age": RNG.integers(18, 80, 200),
        "Debt": np.where(RNG.random(200) < 0.1, np.nan, RNG.random(200) * 3000),
        "Gain": RNG.choice(["None", "NA", "high, taxed"], 200),
    }
)
LOANS["Result"] = np.where((LOANS.Age > 40) & (LOANS.Gain == "None"), "yes", "no")
USER_CODE = """
def corner():
    return lambda clips: ["jump" if bright else "walk" for bright in clips[:, 0, 0, 0, 0] > 200]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "watchers.py").write_text(USER_CODE)
    LOANS.to_csv("loans.csv", index=False)
    encoder = make_column_transformer((OneHotEncoder(), ["Gain"]), remainder="passthrough")
    model = make_pipeline(encoder, RandomForestClassifier(5, random_state=0))
    joblib.dump(model.fit(LOANS.iloc[:, :3], LOANS.Result), "model.joblib")


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        assert main(shlex.split(line)) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


CLEAN = LOANS.to_csv(index=False)
SEMICOLONS = LOANS.to_csv(index=False, sep=";", decimal=",")
SAVED = {
    "semicolons and decimal commas": SEMICOLONS.encode(),
    "quoted decimal commas": LOANS.to_csv(index=False, decimal=",").encode(),
    "tabs in UTF-16": LOANS.to_csv(index=False, sep="\t").encode("utf-16"),
    "a byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "a title": f"Loans, 2024\n\n{CLEAN}".encode(),
    "a padded title and empty rows": f"Loans;;;\n;;;\n{SEMICOLONS};;;\n\n".encode(),
    "a separator after each row": CLEAN.replace("\n", ",\n").replace("Result,", "Result").encode(),
    "row names, as R writes them": LOANS.to_csv(index_label=False).encode(),
    "an index": LOANS.to_csv().encode(),
    "NA for a number": LOANS.to_csv(index=False, na_rep="NA").encode(),
    "another order and case": LOANS.iloc[:, ::-1].rename(columns=str.upper).to_csv(index=False).encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it(name, tmp_path, run):
    (tmp_path / "saved.csv").write_bytes(SAVED[name])
    read = typed(read_sheet(tmp_path / "saved.csv")).rename(columns=str.title)
    pd.testing.assert_frame_equal(read, LOANS, check_like=True, check_exact=True)
    clean, saved = (
        run(f"table {file}.csv --model model.joblib --row 3").splitlines() for file in ("loans", "saved")
    )
    assert clean[:-1] == saved[:-1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'Age,Debt,Gain\n1,"1,234",NA\n2,"5,678",NA', "decimals or thousands"),
        ("Age,Debt,Gain\n1,2,é\n".encode("cp1252"), "UTF-8"),
        (b"Age,Debt,Gain\n1,2,NA\n1,2\n3,4,NA", "line 3"),
        (b"Age,Gain\n1,NA", "no column 'Debt'"),
        (b"Age,Debt,Gain\n1,2,NA\n3,12 euros,NA\n5,6,NA", "12 euros"),
        (b"Age;Debt;Gain\n1;65.931;NA\n2;5.678;NA", "decimals or thousands"),
        (b"Age,Debt,Gain\n1,inf,NA\n2,5,NA", "infinite"),
        (b"", "needs a header"),
    ],
)
def test_an_unclear_table_names_the_cause(content, message, tmp_path, run):
    (tmp_path / "odd.csv").write_bytes(content)
    assert message in run("table odd.csv --model model.joblib --row 0", 2)


def test_table_questions(run):
    table, row = "table loans.csv --model model.joblib", int((LOANS.Result == "yes").argmax())
    why, why_not = json.loads(run(f"{table} --row {row} --why-not NO --locked gain --json"))
    assert (why["evidence"]["kind"], why_not["features"]) == ("proved", ["Age"])
    assert "Gain is None" in run(f"{table} --row {row} --realistic")
    assert '"yes" ⇔ Gain is None and ' in run(f"{table} --rule --target yes")
    assert run(f"{table} --row 1,4-6 --out rows.json").startswith("4 of 4 instances")
    assert list(load("rows.json").results) == ["row 1", "row 4", "row 5", "row 6"]
    assert "no row 200" in run(f"{table} --row 200", 2)
    assert "not a model" in run("table loans.csv --model loans.csv --row 1", 2)


def test_a_model_without_names_and_one_with_categories(run, recwarn):
    joblib.dump(
        RandomForestClassifier(3, max_features=None, random_state=0).fit(
            LOANS[["Age", "Debt"]].to_numpy(), LOANS.Age > 40
        ),
        "plain.joblib",
    )
    assert "--drop" in run("table loans.csv --model plain.joblib --row 0", 2)
    assert "Age" in run("table loans.csv --model plain.joblib --row 0 --drop gain result")
    boosted = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True)
    joblib.dump(
        boosted.fit(LOANS.iloc[:, :3].astype({"Gain": "category"}), LOANS.Result == "yes"), "boosted.joblib"
    )
    assert "proved" in run("table loans.csv --model boosted.joblib --row 0")
    assert not [warning for warning in recwarn if warning.category is UserWarning]


def test_a_table_behind_an_endpoint_with_a_cache(run):
    with serving(lambda body: (200, [row["Age"] / 100 for row in body["instances"]])) as (url, requests):
        line = f"table loans.csv --model {url} --row 0 --above 0.4 --cache calls --model-id v1"
        assert "because Age ≥ 41" in run(line)
        requests.clear()
        run(line)
    assert len(requests) <= 4


def test_images_and_texts(tmp_path, run):
    Image.fromarray(RNG.integers(256, size=(16, 16), dtype=np.uint8)).save("grey.png")
    image, text = tiny_image_model(tmp_path), tiny_text_model(tmp_path)
    assert "4×2 tiles" in run(f"image grey.png --model {image} --tiles 4,2 --calls-only --out why.png")
    assert "loans.csv failed" in run(f"image grey.png loans.csv --model {image} --tiles 2,2 --calls-only")
    (tmp_path / "reviews.txt").write_text("the cost\r\n\r\nand the tax\r\n", "utf-16")
    assert "reviews.txt, line 3: " in run(f"text reviews.txt --lines --model {text}")
    code = shlex.quote("import sys\nfor line in sys.stdin: print('a dog' if 'bark' in line else 'a cat')")
    command = shlex.quote(f"{sys.executable} -S -c {code}")
    assert '"bark" is kept' in run(f"text --text 'they bark at night' --command {command} --contains dog")


def test_a_manifest(tmp_path, capsys):
    (tmp_path / "set").mkdir()
    for name, level in (("light", 255), ("dark", 0)):
        write_video(tmp_path / f"set/{name}.mkv", [np.full((8, 8, 3), level, np.uint8)] * 4)
    Image.fromarray(np.eye(8, dtype=bool)[::-1]).save("set/actor.png")
    Image.fromarray(np.eye(8, dtype=bool)).save("set/corner.png")
    rows = [
        "gone.mkv;actor.png;jump",
        "light.mkv;actor.png;Jump",
        "light.mkv;corner.png;jump",
        "dark.mkv;actor.png;jump",
    ]
    (tmp_path / "set/clips.csv").write_text("\n".join(["Clip;Mask;Label", *rows]))
    assert main(["video", "set/clips.csv", "--model", "watchers:corner", "--out", "study.json"]) == 0
    assert capsys.readouterr().err.startswith("About 1 second: 4 clips")
    study = load("study.json")
    assert list(study.failures) == ["gone.mkv"]
    right, wrong = study.backgrounds
    assert (right.right, right.kept, right.count, right.blank) == (True, 1, 2, 0)
    assert (right.low, right.high) == pytest.approx((0.0126, 0.9874), abs=1e-4)
    assert (wrong.right, wrong.kept, wrong.count, wrong.blank) == (False, 1, 1, 1)


def test_cells_become_the_categories_that_the_model_was_fitted_on(tmp_path, run):
    rows = ["01234,None,True", "99501,Low,", "01234,Low,False", "99501,None,False"] * 3
    (tmp_path / "odd.csv").write_text("\n".join(["zip,gain,owner", *rows]))
    data = pd.read_csv("odd.csv", dtype={"zip": str})
    for name, labels in {
        "zip": data.zip == "01234",
        "gain": data.gain.isna(),
        "owner": data.owner.eq(True),
    }.items():
        model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), DecisionTreeClassifier(random_state=0))
        joblib.dump(model.fit(data, labels), "odd.joblib")
        assert run("table odd.csv --model odd.joblib --row 0").startswith(
            f"The label is True because {name} is"
        )


def test_auditing_a_table(tmp_path, run):
    audit, row = "audit loans.csv --model model.joblib", int((LOANS.Result == "yes").argmax())
    (tmp_path / "named.csv").write_text(f'Row,Features\n{row},"gain, debt"\n0,Age;Debt;Gain\n')
    run(f"{audit} --claims named.csv --out audits.json")
    results = load("audits.json").results
    assert (results[f"row {row}"].verdict, results[f"row {row}"].added) == ("incorrect", ("Age",))
    assert results["row 0"].verdict != "incorrect"
    weights = pd.DataFrame({"gain": [0.5] * 200, "age": -0.9, "debt": 0.1})
    weights.to_csv("weights.csv", index=False)
    joblib.dump([["Age", "Gain"]] * 2, "claims.joblib")
    expected = run(f"{audit} --features age gain --row 4,7").splitlines()[:3]
    assert expected[0].startswith("2 of 2 instances audited: ")
    for claims in ("weights.csv --size 2", "claims.joblib"):
        assert run(f"{audit} --claims {claims} --row 4,7").splitlines()[:3] == expected
    assert "say which with --row" in run(f"{audit} --claims claims.joblib", 2)
    assert 0 < json.loads(run(f"{audit} --features gain --row {row} --count --json"))["precision"] < 1


def test_every_reason_for_a_row(run):
    table = f"table loans.csv --model model.joblib --row {(LOANS.Result == 'yes').argmax()}"
    assert [one["type"] for one in json.loads(run(f"{table} --all 1 --why-not --json"))] == ["Why", "WhyNot"]
    assert {"Age", "Gain"} <= set(json.loads(run(f"{table} --roles --json"))["every"])
    assert run(f"{table} --without age").startswith("No why does without Age.")
