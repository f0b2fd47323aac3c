"""Results as JSON, and back. The format is described in docs/formats.md; it holds no pickle."""

import json
import os
import zlib
from pathlib import Path
from typing import Any, get_args

from activexai.codec import Codec
from activexai.evidence import Evidence
from activexai.logic.formula import AtLeast, Literal, Parity, Wording
from activexai.report.scenes import Scene
from activexai.results import BackgroundRate, Result
from activexai.vocab.conditions import Condition

FORMAT_VERSION = 1
_RESULTS = Result.__subclasses__()
_PARTS = (BackgroundRate, Evidence, Condition, AtLeast, Literal, Parity, Wording, *get_args(Scene))
_CODEC = Codec((*_RESULTS, *_PARTS), exact=False)


def to_json(results: list[Result], *, scenes: bool = True) -> str:
    """One result as an object, or several as a list."""
    documents = [{"format": FORMAT_VERSION, **_CODEC.encode(result)} for result in results]
    documents = documents if scenes else _without_scenes(documents)
    return json.dumps(documents if len(documents) > 1 else documents[0], ensure_ascii=False)


def _without_scenes(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_scenes(item) for key, item in value.items() if key != "scene"}
    return list(map(_without_scenes, value)) if isinstance(value, list) else value


def load(path: str | os.PathLike[str]) -> Any:
    """The result in a `.json` file, or the list of them if the file holds several. It needs no model."""
    try:
        document = json.loads(Path(path).read_bytes())
        return [_result(part) for part in document] if isinstance(document, list) else _result(document)
    except (AttributeError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise ValueError(f"{path} cannot be read as a saved result: {error}") from None


def _result(document: dict[str, Any]) -> Result:
    if (version := document.pop("format", None)) != FORMAT_VERSION:
        raise ValueError(f"its format is {version}, and this release reads format {FORMAT_VERSION}")
    result = _CODEC.decode(document)
    if not isinstance(result, Result):
        raise ValueError("it holds something else")
    return result
