"""What a video shows, and in what order."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from activexai.logic.formula import BoolArray, Wording
from activexai.vocab.clips import kept_frames, open_clip
from activexai.vocab.examples import Examples
from activexai.vocab.fills import Fill, fill_name, filling, known_fill

Event = tuple[float, float] | Callable[[NDArray[Any]], Any]

_DRAWS, _HIDDEN_SHARE = 8192, 0.25
MAX_EVENTS = 16


class Events(Examples):
    """The variables are "A is shown" and "A is shown before B". The model gets `(m, *video.shape)`.

    An event is a span `(start, end)`, in seconds for a file and in frames for an array, or a predicate on
    one frame. A number stands for so many equal parts. The video is cut where the events change, and
    those scenes are put in other orders and hidden. Frames that show no event stay between them.
    """

    noun = "fact"

    def __init__(
        self,
        video: str | os.PathLike[str] | ArrayLike,
        events: Mapping[str, Event] | int = 4,
        *,
        fill: Fill = "grey",
        frames: int | None = None,
    ) -> None:
        clip = open_clip(video)
        if isinstance(events, int):
            edges = np.linspace(0, clip.duration, max(0, events) + 1).tolist()
            events = {clip.span(*span): span for span in itertools.pairwise(edges)}
        if not 1 <= len(events) <= MAX_EVENTS:
            raise ValueError(f"there must be 1 to {MAX_EVENTS} events, not {len(events)}")
        self._events, self.fill, self._clip = events, known_fill(fill), clip
        self._cut(frames)

    def sampled(self, frames: int) -> Events:
        """The same events for a model that takes so many frames."""
        other = self._with()
        other._cut(frames)
        return other

    def examples(self, numbers: list[int]) -> NDArray[Any]:
        batch = np.empty((len(numbers), *self.video.shape), self.video.dtype)
        for clip, number in zip(batch, numbers, strict=True):
            frames, shown = self._arranged(number)
            clip[:] = self.video[frames]
            clip[~shown] = self._filling[frames[~shown]]
        return batch

    def scope(self, *, drawn: bool) -> str:
        scenes = f"{len(self._movable)} scenes, with {fill_name(self.fill)}"
        return f"the {len(self._orders):,} ways drawn to reorder and hide {scenes}"

    def _cut(self, frames: int | None) -> None:
        indices = kept_frames(self._clip, frames)
        self.video, times = self._clip.frames(indices), self._clip.starts[indices] + 1e-9
        self._filling = filling(self.video, self.fill)
        shows = np.array([self._frames_of(name, event, times) for name, event in self._events.items()]).T
        self._scenes = np.split(
            np.arange(len(shows)), 1 + np.flatnonzero((shows[1:] != shows[:-1]).any(axis=1))
        )
        contents = shows[[scene[0] for scene in self._scenes]]
        self._movable = np.flatnonzero(contents.any(axis=1))
        rng, count = np.random.default_rng(0), len(self._movable)
        orders = rng.permuted(np.tile(np.arange(count), (_DRAWS, 1)), axis=1)
        draws = np.unique(np.c_[orders, rng.random(orders.shape) < _HIDDEN_SHARE], axis=0)
        original = np.r_[np.arange(count), np.zeros(count, int)]
        draws = np.vstack([original, draws[(draws != original).any(axis=1)]])
        self._orders, self._hidden = draws[:, :count], draws[:, count:].astype(bool)
        super().__init__(*self._facts(contents[self._movable]), len(draws), 0)

    def _frames_of(self, name: str, event: Event, times: NDArray[Any]) -> BoolArray:
        if callable(event):
            shown = np.array([bool(event(frame.copy())) for frame in self.video])
        else:
            shown = (event[0] <= times) & (times < event[1])
        if not shown.any():
            raise ValueError(f"none of the {len(times)} frames that the model gets shows {name!r}")
        return shown

    def _facts(self, contents: BoolArray) -> tuple[BoolArray, list[Wording]]:
        visible = contents[self._orders] & ~self._hidden[..., None]
        shown, first, names = visible.any(axis=1), visible.argmax(axis=1), list(self._events)
        pairs = list(itertools.permutations(range(len(names)), 2))
        before = [shown[:, a] & shown[:, b] & (first[:, a] < first[:, b]) for a, b in pairs]
        wordings = [Wording(name, ("hidden", "shown")) for name in names] + [
            Wording(
                f"{names[a]} before {names[b]}",
                clauses=(
                    f"{names[a]} is not shown before {names[b]}",
                    f"{names[a]} is shown before {names[b]}",
                ),
            )
            for a, b in pairs
        ]
        return np.column_stack([shown, *before]), wordings

    def _arranged(self, number: int) -> tuple[NDArray[np.intp], BoolArray]:
        """The frame that stands in each place, and whether it is shown."""
        order, hidden = np.arange(len(self._scenes)), np.zeros(len(self._scenes), bool)
        order[self._movable], hidden[self._movable] = (
            self._movable[self._orders[number]],
            self._hidden[number],
        )
        scenes = [self._scenes[scene] for scene in order]
        return np.concatenate(scenes), ~hidden.repeat(list(map(len, scenes)))
