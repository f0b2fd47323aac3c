"""Results as JSON, and back. The format is described in docs/formats.md; it holds no pickle."""

import json
import os
import re
from pathlib import Path
from typing import Any, get_args

from activexai.codec import Codec
from activexai.evidence import Evidence
from activexai.logic.formula import AtLeast, Literal, Parity, Wording
from activexai.results import BackgroundRate, Result
from activexai.vocab.conditions import Condition
from activexai.vocab.footage import Footage
from activexai.vocab.scenes import Exhibit, Profile, Scene

FORMAT_VERSION = 1
_RESULTS = Result.__subclasses__()
_PARTS = (BackgroundRate, Evidence, Condition, AtLeast, Literal, Parity, Wording, Exhibit, Footage, Profile)
STORED_TYPES = (*_RESULTS, *_PARTS, *get_args(Scene))
_CODEC = Codec(STORED_TYPES, exact=False)


def to_json(results: list[Result], *, scenes: bool = True) -> str:
    """One result as an object, or several as a list."""
    codec = _CODEC if scenes else Codec(STORED_TYPES, exact=False, leaving_out="scene")
    documents = [{"format": FORMAT_VERSION, **codec.encode(result)} for result in results]
    text = json.dumps(documents if len(documents) > 1 else documents[0], ensure_ascii=False)
    if "Infinity" in text:  # JSON has no such word, but every reader takes this number for it
        text = re.sub(r'("(?:[^"\\]++|\\.)*+")|Infinity', lambda found: found[1] or "1e999", text)
    return text.encode(errors="backslashreplace").decode()  # a file's name may hold bytes that are not text


def load(path: str | os.PathLike[str]) -> Any:
    """The result in a `.json` file, or the list of them if the file holds several. It needs no model."""
    try:
        document = json.loads(Path(path).read_bytes())
        return list(map(_result, document)) if document and isinstance(document, list) else _result(document)
    except (RecursionError, ValueError) as error:
        raise ValueError(f"{path} cannot be read as a saved result: {error}") from None


def _result(document: Any) -> Result:
    if not isinstance(document, dict):
        raise ValueError("it holds something else")
    if (version := document.pop("format", None)) != FORMAT_VERSION:
        raise ValueError(f"its format is {version}, and this release reads format {FORMAT_VERSION}")
    result = _CODEC.decode(document)
    if not isinstance(result, Result):
        raise ValueError("it holds something else")
    try:
        str(result)
    except (ArithmeticError, AttributeError, TypeError) as error:
        raise ValueError(f"a field has the wrong type: {error}") from None
    return result
