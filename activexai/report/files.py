"""Writing results to a file, in the format that its name asks for."""

import base64
import html
import io
import os
from pathlib import Path

from activexai.logic.words import listing
from activexai.report.writing import write_whole
from activexai.results import Result
from activexai.storage import to_json

SUFFIXES = (".png", ".svg", ".pdf", ".html", ".json")
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>body {{ font: 1rem/1.5 system-ui; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }}
h1 {{ font-size: 1.25rem }} img {{ max-width: 100% }}</style>
{sections}
</html>
"""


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
        sections = "\n".join(map(_section, results))
        content = _PAGE.format(title=html.escape(results[0].sentence), sections=sections).encode()
    else:
        content = _picture(results, kind)
    write_whole(path, content)


def _picture(results: list[Result], kind: str, *, titles: bool = True) -> bytes:
    from activexai.report.pictures import figure

    buffer = io.BytesIO()
    figure(results, titles=titles).savefig(buffer, format=kind, dpi=130, bbox_inches="tight")
    return buffer.getvalue()


def _section(result: Result) -> str:
    sentence, *lines = (html.escape(line.strip()) for line in str(result).splitlines())
    picture = base64.b64encode(_picture([result], "png", titles=False)).decode()
    paragraphs = "".join(f"<p>{line}</p>" for line in lines)
    return f'<h1>{sentence}</h1>{paragraphs}<img alt="{sentence}" src="data:image/png;base64,{picture}">'
