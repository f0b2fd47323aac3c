"""What is particular to images, masks, words, graphs, concepts and regions."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from activexai import Explainer
from activexai.oracles import AStar, Explorer, ShortestPath, passes_through, reaches_goal, uses_edge
from activexai.vocab import Concepts, Edges, Events, Grid, ImageTiles, Table, VideoTiles, Words
from tests.helpers import bright_clip, grid_of, write_video

ACTOR = np.zeros((16, 16), bool)
ACTOR[4:8, 4:8] = True


def test_an_image_file_is_read_upright_with_its_palette_looked_up(tmp_path):
    picture = np.random.default_rng(0).integers(2, size=(4, 6, 3), dtype=np.uint8) * 255
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(picture)).save(tmp_path / "turned.png", exif=exif)
    Image.fromarray(picture).quantize().save(tmp_path / "palette.png")
    for name in ("turned", "palette"):
        assert np.array_equal(ImageTiles(tmp_path / f"{name}.png").image, picture)


def test_single_pixels():
    tiles = ImageTiles(np.ones((28, 28)), tiles="pixels", fill=0)
    why = Explainer(lambda images: images[:, 3, 20] * images[:, 9, 2] > 0, tiles).why()
    assert why.features == ("(20, 3)", "(2, 9)")


def test_a_blank_image_that_keeps_the_label_is_said_to():
    why = Explainer(lambda images: images[:, 0, 0] > 100, ImageTiles(bright_clip()[0])).why()
    assert "Even with everything hidden" in str(why)
    assert why.variables == (0,)


def test_masks_from_any_kind_of_file(tmp_path):
    clip = write_video(tmp_path / "clip.mkv", list(bright_clip((6, 16, 16, 3))))
    np.save(tmp_path / "mask.npy", np.repeat(ACTOR[None], 6, axis=0))
    Image.fromarray(ACTOR.astype(np.uint8)).save(tmp_path / "mask.png")
    Image.fromarray(ACTOR.astype(np.uint8) * 255).save(tmp_path / "mask.JPG", "jpeg")
    Image.fromarray(np.dstack([bright_clip((16, 16, 3)), ACTOR * np.uint8(255)])).save(
        tmp_path / "cutout.png"
    )
    write_video(tmp_path / "mask.mkv", [np.dstack([ACTOR * np.uint8(255)] * 3)] * 6)
    for name in ("mask.npy", "mask.png", "mask.JPG", "cutout.png", "mask.mkv"):
        [shown] = VideoTiles(clip, masks={"actor": tmp_path / name}, frames=2).inputs(
            np.array([[True, False]])
        )
        assert ((shown[..., 0] == 255) == ACTOR).all()
    with pytest.raises(ValueError, match="6 frames, but the video has 8"):
        len(VideoTiles(bright_clip(), masks={"actor": tmp_path / "mask.mkv"}))


@pytest.mark.parametrize(("pixel", "region"), [(5, "actor"), (0, "background")])
def test_a_why_names_the_region(pixel, region):
    why = Explainer(
        lambda clips: clips[:, 0, pixel, pixel] == 255, VideoTiles(bright_clip(), masks={"actor": ACTOR})
    ).why()
    assert (why.features, why.evidence.kind) == ((region,), "proved")
    assert (why.background_alone, why.blank_alone, why.second_fill) == (region == "background", False, True)
    assert why.calls <= 12


def test_fills_that_disagree():
    why = Explainer(
        lambda clips: (clips[:, 0, 0, 0] == 255) & (clips[:, 7, 9, 9] > 0), VideoTiles(bright_clip())
    ).why()
    assert why.second_fill is False
    assert "The fills disagree" in str(why)


def test_tiles_refine_themselves():
    def model(clips):
        return (clips[:, 2, 3, 12] == 255) & (clips[:, 6, 9, 1] == 255)

    coarse = Explainer(model, VideoTiles(bright_clip())).why()
    explainer = Explainer(model, VideoTiles(bright_clip(), tiles=(8, 16, 16), refine=True))
    fine, why_not = explainer.why(), explainer.why_not()
    assert fine.variables == (2 * 256 + 3 * 16 + 12, 6 * 256 + 9 * 16 + 1)
    assert (fine.evidence.kind, len(why_not.variables)) == ("tested", 1)
    assert fine.calls <= 3 * coarse.calls


def test_words():
    words = Words("Not bad, not great: it's 好吃!")
    assert [words.wording(i).name for i in range(len(words))] == [
        "Not",
        "bad",
        "not",
        "great",
        "it's",
        "好",
        "吃",
    ]
    assert words.inputs(np.array([[0, 1, 1, 0, 1, 1, 0]], bool)) == ["bad, not: it's 好!"]
    explainer = Explainer(lambda texts: ["not" in text and "great" in text for text in texts], words)
    assert explainer.why().features == ("not", "great")
    assert len(explainer.why_not().input) < len(words.text)


def test_why_this_bridge():
    town = nx.Graph()
    town.add_edges_from([("home", "north"), ("north", "work")], weight=1)
    town.add_edge("home", "south", weight=2, name="Old Bridge")
    town.add_edge("south", "work", weight=2)
    nx.add_path(town, ["work", *range(12)])
    explainer = Explainer(
        ShortestPath("home", "work"),
        Edges(town, closed=[("north", "work")]),
        target=uses_edge("south", "home"),
    )
    assert set(explainer.why().features) == {"north–work", "Old Bridge", "work–south"}
    why_not = explainer.why_not(locked=["Old Bridge", "work–south"])
    assert (
        why_not.route
        == ("home", "north", "work")
        == tuple(nx.shortest_path(why_not.input, "home", "work", "weight"))
    )
    assert town.has_edge("north", "work")


def test_regions_of_a_map():
    blocked = grid_of("..#.. ..#.. ..#.. ..#.. .....")
    regions = {"door": [(2, 0), (2, 1)], "pallet": [(1, 4), (2, 4), (3, 4)]}
    rule = Explainer(AStar((0, 0), (4, 0)), Grid(blocked, regions=regions), target=reaches_goal()).rule()
    assert (str(rule.formula), rule.evidence.kind) == ("door or pallet is free", "proved")


def test_map_blocks_refine_themselves():
    blocked = np.zeros((64, 64), bool)
    blocked[:, 30], blocked[[5, 50], 30] = True, False

    def doors(maps):
        return maps[:, 5, 30] | ~maps[:, 20, 30]

    plain, refined = (
        Explainer(doors, Grid(blocked, refine=refine), target=True).rule() for refine in (False, True)
    )
    assert plain.variables == refined.variables == (5 * 64 + 30, 20 * 64 + 30)
    assert refined.calls < plain.calls


def test_an_exploring_agent():
    floor = grid_of(".... .#.. ....")
    agent = Explorer((0, 0), steps=5)
    assert list(agent.plan(floor)) == [(0, 0), (1, 0), (2, 0), (3, 0), (3, 1), (3, 2)]
    why_not = Explainer(agent, Grid(floor, fixed=[(0, 0)]), target=passes_through((0, 2))).why_not()
    assert (0, 2) in agent.plan(why_not.input)
    assert len(why_not.variables) == 1


def test_a_concept_models_outputs():
    scores = np.random.default_rng(0).random((100, 12))
    names = [f"concept {letter}" for letter in "abcdefghijkl"]
    rule = Explainer(
        lambda rows: (rows[:, 1] > 0.5) & (rows[:, 4] < 0.5), Concepts(scores, names=names)
    ).rule()
    assert str(rule.formula) == "concept b and not concept e"


CONCEPTS = {"even": lambda n: n % 2 == 0, "triple": lambda n: n % 3 == 0, "big": lambda n: n > 99}


def test_the_users_own_predicates():
    explainer = Explainer(lambda numbers: numbers % 6 == 0, Concepts.over(np.arange(300), CONCEPTS, at=12))
    assert str(explainer.rule().formula) == "even and triple"
    assert explainer.why().features == ("even", "triple")
    assert explainer.why_not().input % 6


def test_two_inputs_prove_that_no_formula_fits():
    rule = Explainer(lambda numbers: numbers % 4 == 0, Concepts.over(np.arange(300), CONCEPTS)).rule()
    false, true = rule.conflict
    assert rule.evidence.kind == "partial"
    assert (bool(false % 4), true % 4) == (True, 0)
    assert all(test(false) == test(true) for test in CONCEPTS.values())


def test_order_in_time():
    def model(clips):
        opens, enters = (clips[:, :, 0, 0] == level for level in (10, 30))
        return opens.any(axis=1) & enters.any(axis=1) & (opens.argmax(axis=1) < enters.argmax(axis=1))

    clip = np.repeat([10, 20, 30], 2).astype(np.uint8)[:, None, None] * np.ones((4, 4), np.uint8)
    events = Events(clip, {"opening": (0, 2), "waiting": (2, 4), "entering": lambda frame: frame[0, 0] == 30})
    assert str(Explainer(model, events).rule().formula) == "opening is shown before entering"


def test_a_new_instance_reaches_the_model_as_it_was_given():
    scores = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["fur", "wings"])
    for at in ({"wings": 0.9, "fur": 0.1}, pd.Series({"wings": 0.9, "fur": 0.1})):
        assert Explainer(lambda rows: rows.wings > 0.5, Concepts(scores, at=at)).why().label is True
    texts = Concepts.over(
        np.array(["fun", "dull"]), {"long": lambda text: len(text) > 3}, at="a very dull film"
    )
    assert texts.single(texts.distribution.centre) == "a very dull film"


def test_a_region_that_is_enough_goes_before_the_background():
    tiles = VideoTiles(bright_clip(), masks={"actor": ACTOR})
    why = Explainer(lambda clips: (clips == 255).any(axis=(1, 2, 3)), tiles).why()
    assert (why.features, why.background_alone) == (("actor",), True)


@pytest.mark.parametrize(("kind", "advice"), [(Table, "read_csv"), (Grid, "Grid.read")])
def test_a_path_in_place_of_data_gets_advice(kind, advice):
    with pytest.raises(ValueError, match=advice):
        kind("some.file")
