"""Writing results to a file, in the format that its name asks for."""

import io
import os
from pathlib import Path

from activexai.logic.words import listing
from activexai.results import Result
from activexai.storage import to_json
from activexai.writing import write_whole

SUFFIXES = (".png", ".svg", ".pdf", ".html", ".json", ".mp4")


def check_path(path: str | os.PathLike[str]) -> Path:
    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"cannot save {path}: the name must end in {listing(SUFFIXES, 'or')}")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot save {path}: there is no folder {path.parent}")
    return path


def save(results: list[Result], path: str | os.PathLike[str]) -> None:
    path = check_path(path)
    kind = path.suffix.lower()[1:]
    if kind == "json":
        content = to_json(results).encode()
    elif kind == "html":
        from activexai.report.page import page

        content = page(results).encode()
    elif kind == "mp4":
        from activexai.report.films import film_of

        content = film_of(results)
    else:
        from activexai.report.pictures import figure

        figure(results).savefig(buffer := io.BytesIO(), format=kind, dpi=130, bbox_inches="tight")
        content = buffer.getvalue()
    write_whole(path, content)
