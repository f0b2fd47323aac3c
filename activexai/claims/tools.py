"""The explanation objects of LIME, SHAP, Anchors and Alibi."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from activexai.claims.claim import Claim
from activexai.claims.weights import from_map, per_pixel, per_word, pixel_owners, places_of, ranked
from activexai.vocab import Vocabulary, Words
from activexai.vocab.box import MISSING
from activexai.vocab.conditions import Condition
from activexai.vocab.tiles import Tiles

_INTERVAL = re.compile(
    r"(?:(?P<low>-?\d+\.\d\d) < )?.*? (?:<= (?P<high>-?\d+\.\d\d)|> (?P<above>-?\d+\.\d\d))"
)
#: All three tools print their thresholds with two decimals.
_ROUNDING = 0.00501


def from_lime(explanation: Any, vocabulary: Vocabulary) -> Claim:
    pairs, mapper = _lime_weights(explanation), getattr(explanation, "domain_mapper", None)
    if mapper is None:
        return _segments(explanation.segments, [number for number, weight in pairs if weight > 0], vocabulary)
    if (text := getattr(mapper, "indexed_string", None)) is not None:
        pieces = [
            (at, at + len(text.word(n)), weight) for n, weight in pairs for at in text.string_position(n)
        ]
        return Claim(ranked(per_word(pieces, _words(vocabulary, text.raw_string())), vocabulary))
    places, names = places_of(mapper.feature_names, vocabulary), mapper.discretized_feature_names
    # A category is worded alike in both lists.
    worded = {
        places[c]: names[c] for c, _ in pairs if names is not None and names[c] != mapper.feature_names[c]
    }
    return _columns([places[column] for column, _ in pairs], worded, vocabulary, None)


def from_shap(explanation: Any, vocabulary: Vocabulary) -> Claim:
    values, base = np.asarray(explanation.values, float), np.ravel(explanation.base_values)
    data = explanation.data
    if len(values) == 1 < values.ndim and data is not None and len(data) == 1:  # a batch of one
        values, data = values[0], data[0]
    if data is not None and values.ndim > np.ndim(data):
        if len(base) != values.shape[-1]:
            raise ValueError("give SHAP's explanation of this one instance, as in explanation[3]")
        values = values[..., (base + values.reshape(-1, len(base)).sum(axis=0)).argmax()]
    elif len(base) > 1:
        raise ValueError("give SHAP's explanation of this one instance, as in explanation[3]")
    elif vocabulary.distribution.spread and values.sum() < 0:
        values = -values  # of one output, what counts is the way that it moved from the blank's
    if not isinstance(vocabulary, Words):
        return from_map(values, vocabulary, explanation.feature_names)
    pieces = [(*span, weight) for span, weight in zip(_found(data, vocabulary.text), values, strict=True)]
    return Claim(ranked(per_word(pieces, vocabulary), vocabulary), open_ended=True)


def from_anchors(explanation: Any, vocabulary: Vocabulary) -> Claim:
    """Alibi's anchors hold the same dictionary as those of the Anchors package."""
    own = hasattr(explanation, "exp_map")
    raw, precision = (
        (explanation.exp_map, explanation.precision()) if own else (explanation.raw, explanation.precision)
    )
    if hasattr(explanation, "segments"):
        return _segments(explanation.segments, raw["feature"], vocabulary, float(precision))
    if "positions" in raw:
        words = _words(vocabulary, raw["instance"])
        pieces = [(at, at + len(name), 1.0) for at, name in zip(raw["positions"], raw["names"], strict=True)]
        if any(
            words.text[start:end] != name for (start, end, _), name in zip(pieces, raw["names"], strict=True)
        ):
            pieces = [
                (*span, 1.0) for name in raw["names"] for span in _found([name], words.text)
            ]  # token numbers
        return Claim(ranked(per_word(pieces, words), words), precision=float(precision))
    maker = getattr(getattr(explanation, "as_html_fn", None), "__self__", None)
    places = places_of(getattr(maker, "feature_names", range(np.size(raw["instance"]))), vocabulary)
    columns = [places[column] for column in dict.fromkeys(map(int, raw["feature"]))]
    return _columns(columns, dict(zip(columns, raw["names"], strict=True)), vocabulary, float(precision))


def _lime_weights(explanation: Any) -> list[tuple[int, float]]:
    """For the label that the model gave. With two, the other's weights are those negated."""
    weights, chances = explanation.local_exp, getattr(explanation, "predict_proba", None)
    if chances is None or getattr(explanation, "mode", "") == "regression":
        return list(weights[(getattr(explanation, "top_labels", None) or [max(weights)])[0]])
    if (label := int(np.argmax(chances))) in weights:
        return list(weights[label])
    if len(chances) != 2:
        raise ValueError(
            f"LIME explained another class than the model's answer, {label}; run it with top_labels=1"
        )
    return [(number, -weight) for number, weight in weights[1 - label]]


def _columns(
    columns: list[int], worded: Mapping[int, str], vocabulary: Vocabulary, precision: float | None
) -> Claim:
    intervals = {column: _interval(column, text, vocabulary) for column, text in worded.items()}
    conditions = {column: interval for column, interval in intervals.items() if interval is not None}
    return Claim(vocabulary.indices(columns), conditions, precision=precision, rounding=_ROUNDING)


def _interval(column: int, text: str, vocabulary: Vocabulary) -> Condition | None:
    """The interval as printed, stretched to the row's own value if rounding left that out."""
    distribution, kind = vocabulary.distribution, vocabulary.kind(column)
    own, found = float(distribution.centre[column]), _INTERVAL.fullmatch(text)
    if not found or own == MISSING or distribution.binary or column in vocabulary.whole.categories:
        return None
    low, high = float(found["low"] or found["above"] or "-inf"), float(found["high"] or "inf")
    if not low - _ROUNDING <= own <= high + _ROUNDING:
        raise ValueError(
            f"the claim says {text!r}, but the row has {own:g}. If that is a category's code, list it as categorical"
        )
    if kind.kind == "f":
        low, high = float(np.nextafter(kind.type(low), np.inf)), float(kind.type(high))
    else:
        low, high = np.floor(low) + 1, np.floor(high)
    return Condition(column, vocabulary.wording(column).name, min(low, own), max(high, own))


def _segments(
    segments: Any, chosen: Sequence[int], tiles: Vocabulary, precision: float | None = None
) -> Claim:
    """Every variable that a chosen segment touches, so that the claim loses none of its pixels."""
    if not isinstance(tiles, Tiles):
        raise ValueError("this explanation is of an image, so it needs ImageTiles")
    labels, owners = per_pixel(np.asarray(segments), tiles), pixel_owners(tiles)
    touched = (variable for number in chosen for variable in np.unique(owners[labels == number]).tolist())
    return Claim(tuple(dict.fromkeys(touched)), precision=precision)


def _words(vocabulary: Vocabulary, text: str) -> Words:
    if not isinstance(vocabulary, Words) or vocabulary.text != text:
        raise ValueError("this explanation is of a text, so it needs Words of that same text")
    return vocabulary


def _found(tokens: Sequence[str], text: str) -> Iterator[tuple[int, int]]:
    end = 0
    for token in (str(token).strip() for token in tokens):
        if not (match := re.compile(re.escape(token), re.IGNORECASE).search(text, end)):
            raise ValueError(f"the explanation has {token!r}, which is not in this text")
        yield match.start(), (end := match.end())
