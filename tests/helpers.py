"""Brute-force twins and small models with known answers."""

import itertools

import numpy as np

from activexai.logic.formula import Literal, at_least, parity


def all_rows(n):
    return np.array(list(itertools.product((False, True), repeat=n)))


def random_formula(rng, n, depth=3):
    """Any nesting of gates, with repeated variables and constants."""
    if depth == 0 or rng.random() < 0.2:
        return Literal(int(rng.integers(n)), bool(rng.integers(2)))
    parts = [random_formula(rng, n, depth - 1) for _ in range(rng.integers(1, 4))]
    kind = int(rng.integers(len(parts) + 1))
    return at_least(kind, parts) if kind else parity(parts, odd=bool(rng.integers(2)))


def keeps(rows, labels, instance, variables):
    """Whether all rows that agree with the instance on the variables have one label."""
    variables = list(variables)
    return len(set(labels[(rows == instance)[:, variables].all(axis=1)].tolist())) == 1


def subsets(items):
    return (subset for size in range(len(items) + 1) for subset in itertools.combinations(items, size))


def grid_of(text):
    return np.array([[cell == "#" for cell in row] for row in text.split()])


class Counted:
    """A model that records its batches, and can be interrupted at a given call."""

    def __init__(self, function, interrupt_at=None):
        self.function, self.interrupt_at, self.batches = function, interrupt_at, []

    @property
    def calls(self):
        return sum(map(len, self.batches))

    def __call__(self, batch):
        if self.interrupt_at is not None and self.calls >= self.interrupt_at:
            self.interrupt_at = None
            raise KeyboardInterrupt
        self.batches.append(batch.copy())
        return self.function(batch)


def bright_clip(shape=(8, 16, 16)):
    return np.full(shape, 255, np.uint8)


def shown(batch):
    """Which of the 2×4×4 tiles of `bright_clip` are shown."""
    return (batch[:, ::4, ::4, ::4] == 255).reshape(len(batch), 32)


def write_video(path, frames, *, rate=10, stamps=None):
    import av

    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", rate=rate)
        codec = stream.codec_context
        codec.height, codec.width = frames[0].shape[:2]
        codec.pix_fmt = "bgr0"
        for place, picture in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts = place if stamps is None else stamps[place]
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
