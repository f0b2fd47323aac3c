"""Adapters for models and planners, and the targets that ask something of their output."""

from activexai.oracles.astar import AStar
from activexai.oracles.base import Oracle
from activexai.oracles.explorer import Explorer
from activexai.oracles.graphs import GraphPlanner, ShortestPath, uses_edge, visits
from activexai.oracles.huggingface import HuggingFaceImage, HuggingFaceText, HuggingFaceVideo
from activexai.oracles.outputs import above, below, contains
from activexai.oracles.planner import Planner
from activexai.oracles.route import Route
from activexai.oracles.route_targets import costs_at_most, passes_through, reaches_goal
from activexai.oracles.services import Command, Endpoint
from activexai.oracles.targets import Predicate
from activexai.oracles.torch_models import TorchImage, TorchVideo

__all__ = [
    "AStar",
    "Command",
    "Endpoint",
    "Explorer",
    "GraphPlanner",
    "HuggingFaceImage",
    "HuggingFaceText",
    "HuggingFaceVideo",
    "Oracle",
    "Planner",
    "Predicate",
    "Route",
    "ShortestPath",
    "TorchImage",
    "TorchVideo",
    "above",
    "below",
    "contains",
    "costs_at_most",
    "passes_through",
    "reaches_goal",
    "uses_edge",
    "visits",
]
