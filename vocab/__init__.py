"""Vocabularies: the Boolean variables in which an explanation is written."""

from activexai.vocab.base import Vocabulary
from activexai.vocab.bits import Bits
from activexai.vocab.distribution import Distribution
from activexai.vocab.frames import Frames
from activexai.vocab.grid import Grid
from activexai.vocab.ranges import Pixels, Ranges
from activexai.vocab.table import Table
from activexai.vocab.video import VideoTiles

__all__ = ["Bits", "Distribution", "Frames", "Grid", "Pixels", "Ranges", "Table", "VideoTiles", "Vocabulary"]
