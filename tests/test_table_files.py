"""Tables and claims whose cells are spelt in another way than the model's."""

import json
import shlex
import unicodedata
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from activexai import Explainer, load
from activexai.cli import main, manifest
from activexai.cli.cells import typed
from activexai.cli.sheets import read_sheet
from activexai.vocab import Table

RNG = np.random.default_rng(0)
TRIPS = pd.DataFrame(
    {
        "Net pay": RNG.integers(500, 9000, 60) + 0.5,
        "Town": ["New York", "Oslo", "Bern"] * 20,
        "Day": ["2024-01-31", "2024-02-01"] * 30,
        "Zone": RNG.choice([10, 20], 60),
    }
)
LATE = (TRIPS.Town == "New York") & (TRIPS.Day == "2024-01-31")
CODED = TRIPS.astype(dict.fromkeys(["Town", "Day", "Zone"], "category"))
CLEAN = TRIPS.to_csv(index=False)


def pipeline(data, *before):
    encoder = make_pipeline(*before, OneHotEncoder(handle_unknown="ignore"))
    columns = make_column_transformer((encoder, ["Town", "Day"]), remainder="passthrough")
    return make_pipeline(columns, DecisionTreeClassifier(random_state=0)).fit(data, LATE)


MODELS = {
    "encoder": lambda: pipeline(TRIPS),
    "imputer": lambda: pipeline(TRIPS, SimpleImputer(strategy="most_frequent")),
    "dates": lambda: pipeline(TRIPS.assign(Day=pd.to_datetime(TRIPS.Day))),
    "xgboost": lambda: xgboost.XGBClassifier(n_estimators=3, enable_categorical=True, n_jobs=1).fit(
        CODED, LATE
    ),
    "lightgbm": lambda: lightgbm.LGBMClassifier(
        n_estimators=3, learning_rate=1, min_child_samples=2, min_data_per_group=2, verbose=-1, n_jobs=1
    ).fit(CODED, LATE),
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(content, options="", status=0, command="table"):
        Path("t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        assert main(shlex.split(f"{command} t.csv --model m.joblib --row 0 --json {options}")) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return run


@pytest.mark.parametrize("name", MODELS)
def test_categories_reach_the_model_as_it_knows_them(name, run):
    joblib.dump(MODELS[name](), "m.joblib")
    why = run(CLEAN.upper().replace("NEW ", "NEW\u00a0").replace(",", ", "))
    assert (why["label"], why["features"]) == (True, ["Town", "Day"])
    for style in ("%d/%m/%Y", "%d %b %Y"):
        restyled = TRIPS.assign(Day=pd.to_datetime(TRIPS.Day).dt.strftime(style))
        assert "fitted on ones written as '2024-01-31" in run(restyled.to_csv(index=False), status=2)


def test_accents_from_windows_and_macos(run):
    joblib.dump(pipeline(TRIPS.replace("New York", "Zürich")), "m.joblib")
    content = CLEAN.replace("New York", "Zürich")
    assert "line 2: not UTF-8" in run(content.encode("cp1252"), status=2)
    assert "no text encoding" in run(content, "--encoding windows", status=2)
    assert "not a text file" in run(b"PK\3\4\x14\0\0\0\xb5", status=2)
    for saved in (content.encode("cp1252"), content.encode("utf-8-sig")):
        assert "Town is Zürich" in run(saved, "--encoding cp1252")["sentence"]
    assert "Town is Zürich" in run(unicodedata.normalize("NFD", content))["sentence"]


@pytest.mark.parametrize(
    "content",
    [
        "a;b\n1\u202f234,5;x, y\n−2;z",
        "a;b\n1'234.5;x, y\n-2;z",
        'a, b\n1234.5, "x, y"\n-2, z',
        "sep=|\na|b\n1234.5|x, y\n-2|z",
    ],
)
def test_numbers_and_quotes_of_other_countries_and_programs(content, tmp_path):
    (tmp_path / "t.csv").write_text(content, "utf-8")
    assert typed(read_sheet(tmp_path / "t.csv")).to_dict("list") == {"a": [1234.5, -2], "b": ["x, y", "z"]}


def test_what_would_shift_a_column_or_turn_it_into_text_is_refused(run):
    joblib.dump(pipeline(TRIPS), "m.joblib")
    spoilt = TRIPS.astype(object)
    spoilt.loc[7, "Net pay"] = "#DIV/0!"
    assert "row 7 has '#DIV/0!'" in run(spoilt.to_csv(index=False), status=2)
    unquoted = TRIPS.iloc[:, ::-1].to_csv(index=False).replace(".5", ",5")
    assert "line 2: 5 cells, where the header has 4" in run(unquoted, status=2)


@pytest.mark.parametrize("zone", [None, "Europe/Oslo"])
def test_a_row_may_give_a_date_as_text(zone):
    data = pd.DataFrame({"day": pd.to_datetime(TRIPS.Day).dt.tz_localize(zone)})
    why = Explainer(lambda rows: rows.day.dt.month == 2, Table(data, {"day": "2024-02-01"})).why()
    assert (why.label, why.applies(data).sum()) == (True, 30)
    with pytest.raises(ValueError, match="write a date as"):
        Table(data, {"day": "01/02/2024"})


DAYS = pd.to_datetime(TRIPS.Day).mask(TRIPS.index == 5)
TIMES = {
    "dates": DAYS.dt.date,
    "moments": DAYS.dt.tz_localize("Europe/Oslo"),
    "lengths": DAYS - DAYS[0],
    "as categories": DAYS.astype("category"),
    "intervals": pd.cut(DAYS.dt.day, 2),
}


@pytest.mark.parametrize("name", TIMES)
def test_a_saved_why_about_dates_applies_to_the_same_rows(name, tmp_path):
    data = pd.DataFrame({"day": TIMES[name]})
    options = {"cache": tmp_path / "calls", "model_id": "m"}
    Explainer(lambda rows: rows.day == data.day[0], Table(data, 0), **options).why().save(tmp_path / "a.json")
    assert load(tmp_path / "a.json").applies(data).tolist() == [True, False] * 30


CLAIMS = {
    "one column": "features\ntown;day\n",
    "one column with commas": "Features\r\nTown, Day\r\n",
    "a list as pandas saves it": pd.DataFrame({"features": [["Town", "Day"]]}).to_csv(),
    "a title and semicolons": "Claims\n\nROW;FEATURES\n0;Town, Day\n;\n",
    "attributions": "\ufeffday\tzone\ttown\tnet_pay\tbase\n-0,25\t0\t0,5\t\t0,1\n",
}


@pytest.mark.parametrize("name", CLAIMS)
def test_claims_as_people_save_them(name, run):
    joblib.dump(pipeline(TRIPS), "m.joblib")
    Path("claims.txt").write_text(CLAIMS[name], "utf-8")
    audit = run(CLEAN, "--claims claims.txt", command="audit")
    assert (audit["verdict"], audit["features"]) == ("minimal", ["Town", "Day"])


def test_a_manifest_of_one_column_from_windows(tmp_path):
    (tmp_path / "clips.csv").write_bytes("Clip\r\nset\\a, é.mp4\r\nset\\b, c.mp4\r\n".encode("cp1252"))
    entries = manifest.read(tmp_path / "clips.csv", "cp1252").values()
    assert [entry.clip for entry in entries] == [tmp_path / "set/a, é.mp4", tmp_path / "set/b, c.mp4"]
