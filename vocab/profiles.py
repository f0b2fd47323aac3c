"""How a column's values are spread, and where a condition and a row lie among them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from activexai.vocab.box import MISSING
from activexai.vocab.conditions import Condition, is_missing, value_text
from activexai.vocab.distribution import Point
from activexai.vocab.scenes import Profile

_BARS, _CATEGORIES = 24, 12


def of_numbers(
    name: str, values: Point, kind: np.dtype[Any], condition: Condition | None, marked: Sequence[float]
) -> Profile:
    """`marked` are the row's value and then its changed one, as far as there are such."""
    present = np.append(values[values != MISSING], [value for value in marked if value != MISSING])
    low, high = (present.min(), present.max()) if len(present) else (0, 0)
    if kind.kind == "f" or high - low >= _BARS:
        count = _BARS if high > low else 1
        step = (high - low) / count if kind.kind == "f" else np.ceil((high - low + 1) / count)
        count = count if kind.kind == "f" else int((high - low) // step) + 1
        labels = [f"{low:.4g}", *[""] * (count - 2), f"{high:.4g}"][-count:]
    else:
        step, count = 1, int(high - low) + 1
        labels = [
            f"{low + place:.0f}" if count <= _CATEGORIES or place in (0, count - 1) else ""
            for place in range(count)
        ]

    def bars(numbers: Point) -> Point:
        places = np.minimum((np.where(numbers == MISSING, low, numbers) - low) // (step or 1), count - 1)
        return np.where(numbers == MISSING, count, places).astype(int)

    labels += ["missing"] * (MISSING in values or MISSING in marked)
    met = np.zeros(len(values), bool)
    if condition is not None:
        met = replace(condition, column=0)(np.where(values == MISSING, np.nan, values)[:, None])
    texts = ["missing" if value == MISSING else value_text(kind.type(value)) for value in marked]
    return _profile(
        name, condition, labels, bars(values), met, bars(np.array(marked, float)), texts, ordered=True
    )


def of_categories(
    name: str, codes: Point, seen: list[Any], condition: Condition | None, marked: Sequence[float]
) -> Profile:
    codes, names = codes.astype(int), ["missing" if is_missing(one) else value_text(one) for one in seen]
    allowed = np.array(
        [
            condition is not None
            and (condition.missing if is_missing(one) else one in (condition.categories or ()))
            for one in seen
        ]
    )
    counts, own = np.bincount(codes, minlength=len(seen)), list(map(int, marked))
    shown = list(dict.fromkeys([*own, *np.argsort(-counts, kind="stable").tolist()]))[:_CATEGORIES]
    shown.sort(key=lambda code: -counts[code])
    places = np.full(len(seen), len(shown))
    places[shown] = range(len(shown))
    labels = [names[code] for code in shown] + [f"{len(seen) - len(shown):,} others"] * (
        len(seen) > len(shown)
    )
    return _profile(
        name,
        condition,
        labels,
        places[codes],
        allowed[codes],
        places[own],
        [names[c] for c in own],
        ordered=False,
    )


def _profile(
    name: str,
    condition: Condition | None,
    labels: list[str],
    bars: Point,
    met: Point,
    places: Point,
    texts: list[str],
    *,
    ordered: bool,
) -> Profile:
    counts, meeting = (tuple(np.bincount(some, minlength=len(labels)).tolist()) for some in (bars, bars[met]))
    said = "" if condition is None else str(condition)
    return Profile(name, said, ordered, tuple(labels), counts, meeting, tuple(places.tolist()), tuple(texts))
