"""Adapters for models and planners, and the targets that ask something of their output."""

from activexai.oracles.astar import AStar
from activexai.oracles.base import Oracle
from activexai.oracles.huggingface import HuggingFaceVideo
from activexai.oracles.planner import Planner
from activexai.oracles.route import Route
from activexai.oracles.route_targets import costs_at_most, passes_through, reaches_goal
from activexai.oracles.targets import Predicate
from activexai.oracles.torch_models import TorchVideo

__all__ = [
    "AStar",
    "HuggingFaceVideo",
    "Oracle",
    "Planner",
    "Predicate",
    "Route",
    "TorchVideo",
    "costs_at_most",
    "passes_through",
    "reaches_goal",
]
