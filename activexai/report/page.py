"""One HTML page that needs no network. The template escapes all text."""

from contextlib import suppress
from functools import cache
from typing import Any

import jinja2

from activexai.logic.formula import AtLeast, Formula, Gate, Literal, Parity
from activexai.logic.words import capital, counted, gate_name
from activexai.report import sketches, stills
from activexai.report.films import Film
from activexai.results import Result, Rule
from activexai.vocab.footage import reading_once

_MEANINGS = {
    "proved": "It holds for every input in the scope.",
    "tested": "It was checked by calling the model, and says nothing of inputs outside the scope.",
    "partial": "It is the best answer found, and is not established.",
}


@reading_once()
def page(results: list[Result]) -> str:
    return _templates().get_template("page.html").render(results=results)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("activexai.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {
        "meanings": _MEANINGS,
        "counted": counted,
        "plainly": _plainly,
        "zip": zip,
        "kind": lambda value: type(value).__name__,
        "gate_name": lambda formula: (
            gate_name(formula) if isinstance(formula, Gate) and formula.parts else None
        ),
        "switches": _switches,
        "as_data": _as_data,
        "player": _player,
        "sketch": sketches.sketch,
        "strip": stills.strip,
        "as_uri": stills.as_uri,
    }
    return templates


def _plainly(result: Result) -> str:
    """A rule's sentence without its symbol."""
    if not isinstance(result, Rule) or not result.clauses or not result.formula.size:
        return result.sentence
    claim = result.clauses[True]
    return (
        f"If {result.formula}, then {claim}."
        if result.implies
        else f"{capital(claim)} exactly when {result.formula}."
    )


def _player(result: Result) -> tuple[Film, str, str] | None:
    with suppress(ModuleNotFoundError):  # without the video extra, the page has the frames alone
        if film := Film.of(result):
            video, poster = film.bare()
            return film, stills.data_uri("video/mp4", video), stills.as_uri(poster)
    return None


def _switches(formula: Formula) -> dict[int, list[str]]:
    """How each variable reads when it is false, and when it is true."""
    wordings = {literal.index: literal.wording for literal in formula.literals()}
    return {
        index: [str(Literal(index, value, wordings[index])) for value in (False, True)]
        for index in formula.variables
    }


def _as_data(formula: Formula) -> dict[str, Any]:
    if isinstance(formula, Literal):
        return {"variable": formula.index, "value": formula.value}
    assert isinstance(formula, AtLeast | Parity)
    gate = {"odd": formula.odd} if isinstance(formula, Parity) else {"count": formula.count}
    return gate | {"parts": list(map(_as_data, formula.parts))}
