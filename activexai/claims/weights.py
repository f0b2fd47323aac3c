"""Attributions, for whatever elements they are given, as a ranking of a vocabulary's variables."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from activexai.claims.claim import Claim
from activexai.logic.formula import Floats
from activexai.vocab import Frames, Table, Vocabulary, Words
from activexai.vocab.tiles import Tiles


def ranked(weights: NDArray[Any], vocabulary: Vocabulary) -> tuple[int, ...]:
    """Shown parts go by how much they favour the answer. Other variables go by size, as those tools list them."""
    if not np.isfinite(weights).all():
        raise ValueError("the attributions must be finite numbers")
    if isinstance(vocabulary, Table):
        weights = np.bincount(vocabulary.owners, weights, len(vocabulary))
    worth = (weights if vocabulary.distribution.spread else np.abs(weights)) * vocabulary.distribution.free
    return tuple(np.argsort(-worth, kind="stable")[: int((worth > 0).sum())].tolist())


def from_map(values: NDArray[Any], vocabulary: Vocabulary, names: Sequence[Any] | None = None) -> Claim:
    """One attribution for each variable, or for each element of the input, with channels first or last."""
    count = len(vocabulary)
    if names is not None and not isinstance(vocabulary, Tiles) and len(names) == values.size:
        values = np.bincount(places_of(names, vocabulary), values.ravel(), count)
    if isinstance(vocabulary, Tiles) and np.squeeze(values).shape != (count,):
        weights = np.bincount(pixel_owners(vocabulary).ravel(), per_pixel(values, vocabulary).ravel(), count)
    elif values.size == count or (isinstance(vocabulary, Frames) and values.size == vocabulary.features.size):
        weights = values.reshape(count, -1).sum(axis=1)
    else:
        raise ValueError(f"attributions of shape {values.shape} do not fit {count:,} {vocabulary.noun}s")
    return Claim(ranked(weights, vocabulary), open_ended=True)


def places_of(names: Sequence[Any], vocabulary: Vocabulary) -> list[int]:
    """The variable behind each of a tool's columns: by name, or by position if none of the names is ours."""
    own = [vocabulary.wording(index).name for index in range(len(vocabulary))]
    known = {name.strip().casefold(): index for index, name in enumerate(own)} | {
        name: i for i, name in enumerate(own)
    }

    def place(name: str) -> int | None:
        # A pipeline puts its step before a name, and LIME a category after it.
        forms = (name, name.partition("__")[2], name.partition("=")[0])
        return next(
            (known[key] for form in forms for key in (form, form.strip().casefold()) if key in known), None
        )

    places = [place(str(name)) for name in names]
    found = [index for index in places if index is not None]
    if len(found) == len(places):
        return found
    if len(names) != len(own) or any(index not in (None, position) for position, index in enumerate(places)):
        raise ValueError(
            f"the claim has {names[places.index(None)]!r}, which is none of the {len(own):,} {vocabulary.noun}s"
        )
    return list(range(len(own)))


def per_pixel(values: NDArray[Any], tiles: Tiles) -> NDArray[Any]:
    shape, values = tiles.pictures.shape[:3], np.squeeze(values)
    wanted = tuple(size for size in shape if size > 1)
    # Channels are last in a picture, and before the rows or the frames in a tensor.
    for axis in (None, -1, -3, 0):
        if axis is None or (values.ndim == len(wanted) + 1 >= -axis and values.shape[axis] <= 4):
            summed = values if axis is None else values.sum(axis=axis)
            if summed.shape == wanted:
                return np.asarray(summed).reshape(shape)
    raise ValueError(
        f"a map of shape {values.shape} does not fit the input's {wanted}; "
        "audit the input at the size that the map was made for"
    )


def pixel_owners(tiles: Tiles) -> NDArray[np.intp]:
    return np.broadcast_to(tiles.layout.spread(np.arange(len(tiles))[None])[0], tiles.pictures.shape[:3])


def per_word(pieces: Iterable[tuple[int, int, float]], words: Words) -> Floats:
    """Each piece of the text, from a start to an end, adds its weight to the words that it touches."""
    spans, weights = np.array(words.spans), np.zeros(len(words))
    for start, end, weight in pieces:
        weights[(spans[:, 0] < end) & (start < spans[:, 1])] += weight
    return weights
