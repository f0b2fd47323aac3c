"""The reports, in a browser."""

import json
import shutil
from functools import cache
from pathlib import Path

import av
import jsonschema
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from activexai import Explainer, Formula, explain_all, load
from activexai.oracles import AStar, Endpoint, ShortestPath, passes_through, uses_edge
from activexai.report.files import save
from activexai.report.films import Film
from activexai.schema import schema
from activexai.vocab import Bits, Edges, Grid, ImageTiles, Table, VideoTiles, Words
from tests.helpers import bright_clip, shown, write_video
from tests.server import serving
from tests.test_routes import ENDS, TWO_DOORS

ODD = "</script><img src=x onerror=document.title='run'>\"'$\\frac{$"
RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {ODD: RNG.integers(18, 80, 200), "town": RNG.choice([ODD, "Oslo"], 200), "pay": RNG.random(200)}
)
PEOPLE.loc[::5, "pay"], PEOPLE.loc[0, [ODD, "town"]] = np.nan, (70, ODD)
TOWN = nx.cycle_graph([ODD, "a", "b", "c", "d"])
SETTINGS = {
    "bits": lambda: (
        lambda rows: rows[:, 0] ^ rows[:, 1] & rows[:, 2],
        Bits(6, at=np.ones(6), names=[ODD, *"bcdef"]),
        {},
    ),
    "map": lambda: (
        AStar(*ENDS),
        Grid(TWO_DOORS, fixed=ENDS, flip=0.002),
        {"target": passes_through((4, 5))},
    ),
    "graph": lambda: (ShortestPath(ODD, "b"), Edges(TOWN), {"target": uses_edge("c", "d")}),
    "table": lambda: (
        lambda rows: np.where((rows[ODD] > 40) & (rows.town == ODD), ODD, "no"),
        Table(PEOPLE, 0),
        {},
    ),
    "text": lambda: (lambda texts: ["script" in text for text in texts], Words(f"a {ODD}"), {}),
    "image": lambda: (
        lambda images: images[:, 0, 0] == 255,
        ImageTiles(bright_clip()[0], masks={ODD: np.eye(16)}),
        {},
    ),
    "video": lambda: (lambda clips: np.where(shown(clips)[:, 21], ODD, "no"), VideoTiles(bright_clip()), {}),
}


@cache
def results(name):
    model, vocabulary, options = SETTINGS[name]()
    explainer = Explainer(model, vocabulary, **options)
    rule = explainer.rule()
    found = [rule, explainer.why(), explainer.why_not(), explainer.relevant(), explainer.validate(rule)]
    found += [explainer.audit([1]), explainer.without([0]), explainer.count([0], radius=1)]
    found += [explainer.roles(), explainer.class_terms()] if name == "bits" else []
    return [*found, explain_all(model, {ODD: vocabulary, 1: vocabulary}, **options)]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    page, problems = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text) if message.type == "error" else None)
    page.on(
        "request",
        lambda request: None if request.url.startswith(("data:", "file:")) else problems.append(request.url),
    )

    def visit(*shown):
        """By way of JSON, as `show` does it."""
        save(list(shown), tmp_path / "saved.json")
        loaded = load(tmp_path / "saved.json")
        save(loaded if isinstance(loaded, list) else [loaded], tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield visit
    page.close()
    assert not problems


@pytest.mark.parametrize("name", SETTINGS)
def test_every_page_is_whole_narrow_and_keeps_text_as_text(name, visit):
    page = visit(*results(name))
    assert page.locator("h1").all_text_contents()[1:] == [result.sentence for result in results(name)[1:]]
    assert "exactly when" in page.locator("h1").first.text_content()
    assert (
        page.locator(".evidence strong").first.text_content().lower() == f"{results(name)[0].evidence.kind}."
    )
    assert (page.locator("script").count(), page.locator("img[src=x]").count()) == (1, 0)
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth && image.alt)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert "seed=0" in page.locator("footer").text_content()
    assert page.locator(".exhibits li").count()


@pytest.mark.parametrize("name", SETTINGS)
def test_saved_results_meet_the_schema_and_draw(name, tmp_path):
    save(results(name), tmp_path / "all.json")
    saved, published = (
        json.loads((tmp_path / "all.json").read_text()),
        Path(__file__).parents[1] / "docs/result.schema.json",
    )
    assert json.loads(published.read_text()) == schema()
    jsonschema.validate(saved, schema())
    assert not jsonschema.Draft202012Validator(schema()).is_valid(saved[0] | {"calls": "many"})
    save(load(tmp_path / "all.json"), tmp_path / "all.svg")


def test_older_results_meet_the_schema_and_get_a_page(visit):
    path = Path(__file__).parent / "stored/format-1.json"
    jsonschema.validate(json.loads(path.read_text()), schema())
    assert visit(*load(path)).locator("article").count() == 6


def test_clicking_a_cell_shows_what_the_formula_says(visit):
    page = visit(results("map")[0])
    assert (
        "formula is false, so the rule says that the route does not pass"
        in page.locator(".says").text_content()
    )
    cell = page.locator("svg [role=button]").nth(1)
    cell.click()
    assert "formula is true, so the rule says that the route passes" in page.locator(".says").text_content()
    assert "4,5" in page.locator("polyline.other[visibility=visible]").get_attribute("points")
    cell.focus()
    page.keyboard.press("Enter")
    assert page.locator(".says").text_content().startswith("As it stands")


def test_the_pages_formula_is_the_results(visit):
    rule, row = results("bits")[0], np.ones((1, 6), bool)
    page = visit(rule)
    for variable in (0, 1, 0, 2, 0, 1, 0):
        page.locator("button").nth(variable).press("Space")
        row[0, variable] ^= True
        assert f"formula is {str(rule.formula(row)[0]).lower()}" in page.locator(".says").text_content()


BRIGHTNESS = """([x, y]) => {
    const video = document.querySelector("video"), canvas = new OffscreenCanvas(100, 100).getContext("2d");
    canvas.drawImage(video, 0, 0, 100, 100);
    return canvas.getImageData(x, y, 1, 1).data[2];
}"""


def seek(page, period):
    page.wait_for_function("() => document.querySelector('video').readyState > 1")
    page.evaluate(
        "() => { window.sought = new Promise((done) => document.querySelector('video').onseeked = done); }"
    )
    page.locator(".timeline button").nth(period).press("Enter")
    page.evaluate("() => sought.then(() => new Promise((done) => setTimeout(done, 100)))")


def test_the_player_lights_the_tile_in_its_period(visit, tmp_path):
    path = write_video(tmp_path / "clip.mkv", list(bright_clip((40, 17, 17, 3))))
    explainer = Explainer(
        lambda clips: np.where(clips[:, 6, 6, 6, 0] == 255, "yes", "no"), VideoTiles(path, frames=8)
    )
    why, why_not = explainer.why(), explainer.why_not()
    page = visit(why)
    for period, lit in enumerate((False, True)):
        seek(page, period)
        assert (page.evaluate(BRIGHTNESS, [40, 40]) > 220, page.evaluate(BRIGHTNESS, [85, 85]) > 220) == (
            lit,
            False,
        )
    assert page.evaluate("document.querySelector('video').duration") == pytest.approx(4, abs=0.2)
    page = visit(why_not)
    seek(page, 1)
    assert page.locator(".pair strong").all_text_contents() == ['As it is: "yes"', 'Changed: "no"']
    assert [page.evaluate(BRIGHTNESS, [x, 40]) > 220 for x in (20, 70)] == [True, False]
    save([why, why_not], tmp_path / "both.mp4")
    with av.open(str(tmp_path / "both.mp4")) as film:
        assert film.duration / 1e6 == pytest.approx(8, abs=0.2)
    late = explainer.why()
    path.unlink()
    assert visit(late).locator("video").count() == 1


def test_a_tables_conditions_and_change(visit):
    _, why, why_not, *_ = results("table")
    page = visit(why, why_not)
    counts = [page.locator(".bars").nth(place).get_attribute("aria-label") for place in range(2)]
    assert counts == [f"{condition(PEOPLE).sum()} of 200 rows meet it" for condition in why.conditions]
    assert page.locator("table").first.locator("tr").last.locator("td").all_text_contents() == [ODD, "no"]


def test_a_notebook_shows_the_page(browser):
    page = browser.new_page()
    page.set_content(results("bits")[1]._repr_html_())
    assert page.frame_locator("iframe").locator("h1").text_content() == results("bits")[1].sentence
    page.close()


def test_a_report_names_no_address_and_a_film_needs_a_video(tmp_path):
    with serving(lambda body: (200, [row[0] for row in body["instances"]])) as (url, _):
        result = Explainer(Endpoint(f"{url}?key=secret"), Bits(2)).validate(Formula.variable(0))
    result.save(tmp_path / "a.json")
    assert not any(word in (tmp_path / "a.json").read_text() for word in ("secret", "127.0.0.1"))
    with pytest.raises(ValueError, match="about a video"):
        result.save(tmp_path / "a.mp4")


def test_the_page_for_a_real_clip_is_small(data, tmp_path):
    tiles = VideoTiles(data / "clips/arm_wrestling.mp4", frames=8)
    explainer = Explainer(lambda clips: (clips[:, 1, :64, :64] != 128).any(axis=(1, 2, 3)), tiles)
    save([explainer.why(), explainer.why_not()], tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 5e6


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_a_saved_result_lists_no_names_and_no_folders(dtype, tmp_path):
    data = pd.DataFrame(
        {"age": np.arange(200), "name": pd.Series([f"person{i}" for i in range(200)], dtype=dtype)}
    )
    instances = [Table(data, 60), lambda: VideoTiles("/home/private/gone.mp4")]
    survey = explain_all(lambda rows: rows.age > 40, instances, model_id="/home/private/model.pt")
    save([survey, Explainer(lambda rows: rows.age > 40, instances[0]).why_not()], tmp_path / "a.json")
    text, why = (tmp_path / "a.json").read_text(), load(tmp_path / "a.json")[0].results[0]
    assert (text.count("person") < 6, "private" in text, "gone.mp4" in text) == (True, False, True)
    assert (why.applies(data).sum(), why.applies(data.assign(name="other")).sum()) == (159, 0)


def test_the_player_follows_a_moving_mask_and_the_periods(tmp_path):
    video = np.zeros((40, 32, 32), np.uint8)
    video[np.arange(40), :, np.arange(40) % 32] = 255
    why_not = Explainer(
        lambda clips: clips[:, 20, 5, 20] > 200, VideoTiles(video, masks={"bar": video > 0})
    ).why_not()
    assert [changed.max() for _, changed in Film.of(why_not).panels()] == [128] * 40
    why = Explainer(
        lambda clips: clips[:, 4, 0, 0] == 255, VideoTiles(bright_clip((9, 8, 8)), tiles=(2, 2, 2))
    ).why()
    assert [lit[80, 80, 0] == 255 for [lit] in Film.of(why).panels()] == [True] * 5 + [False] * 4
    path = write_video(tmp_path / "a.mkv", list(bright_clip((40, 16, 16, 3))))
    why = Explainer(lambda clips: clips[:, 0, 0, 0, 0] == 255, VideoTiles(path, frames=8)).why()
    write_video(path, [np.zeros((16, 16, 3), np.uint8)] * 41)
    assert Film.of(why).panels()[0][0].max() == 255
