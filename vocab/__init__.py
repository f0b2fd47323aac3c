"""Vocabularies: the Boolean variables in which an explanation is written."""

from activexai.vocab.base import Vocabulary
from activexai.vocab.bits import Bits
from activexai.vocab.concepts import Concepts
from activexai.vocab.distribution import Distribution
from activexai.vocab.edges import Edges
from activexai.vocab.events import Events
from activexai.vocab.frames import Frames
from activexai.vocab.grid import Grid
from activexai.vocab.image import ImageTiles
from activexai.vocab.ranges import Pixels, Ranges
from activexai.vocab.table import Table
from activexai.vocab.video import VideoTiles
from activexai.vocab.words import Words

__all__ = [
    "Bits",
    "Concepts",
    "Distribution",
    "Edges",
    "Events",
    "Frames",
    "Grid",
    "ImageTiles",
    "Pixels",
    "Ranges",
    "Table",
    "VideoTiles",
    "Vocabulary",
    "Words",
]
