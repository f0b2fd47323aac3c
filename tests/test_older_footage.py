import json

import numpy as np

from activexai import Explainer, load
from activexai.vocab import VideoTiles


def test_footage_saved_without_periods_opens_and_plays(tmp_path):
    tiles = VideoTiles(np.full((120, 16, 16, 3), 255, np.uint8), tiles=(2, 1, 2), frames=4, fill=0)
    why = Explainer(lambda clips: clips[:, -1, 0, 0, 0] > 9, tiles).why()
    why.save(tmp_path / "why.json")
    document = json.loads((tmp_path / "why.json").read_text())
    del document["scene"]["footage"]["periods"], document["scene"]["footage"]["segments"]
    (tmp_path / "older.json").write_text(json.dumps(document))
    older = load(tmp_path / "older.json")
    assert str(older) == str(why)
    older.save(tmp_path / "older.mp4")
    load(tmp_path / "why.json").save(tmp_path / "why.mp4")
    assert (tmp_path / "older.mp4").read_bytes() == (tmp_path / "why.mp4").read_bytes()
