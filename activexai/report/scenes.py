"""The scenes that results hold."""

from activexai.vocab.scenes import BitsScene, Exhibit, GraphScene, MapScene, Scene

__all__ = ["BitsScene", "Exhibit", "GraphScene", "MapScene", "Scene"]
