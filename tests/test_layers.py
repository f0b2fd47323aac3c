"""Imports run one way."""

import ast
from pathlib import Path

import networkx as nx
import pytest

ROOT = Path(__file__).resolve().parents[1]
#: Public methods that reach up when they are called: a formula prints itself, and a result draws and saves itself.
UPWARDS = {"activexai.logic.formula": "activexai.logic.", "activexai.results": "activexai.report."}


def imports():
    files = [
        *(ROOT / "activexai").rglob("*.py"),
        *(ROOT / "oracles").glob("*.py"),
        *(ROOT / "vocab").glob("*.py"),
    ]
    names = (
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removeprefix("activexai.") for path in files
    )
    modules = {
        f"activexai.{name}".removesuffix(".__init__"): path for name, path in zip(names, files, strict=True)
    }
    for module, path in modules.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("activexai"):
                for other in (f"{node.module}.{alias.name}" for alias in node.names):
                    other = other if other in modules else node.module
                    if not (node.col_offset and other.startswith(UPWARDS.get(module, "none"))):
                        yield module, other


@pytest.mark.parametrize("depth", [2, None], ids=["packages", "modules"])
def test_there_is_no_cycle(depth):
    edges = {tuple(".".join(name.split(".")[:depth]) for name in edge) for edge in imports()}
    graph = nx.DiGraph(edge for edge in edges if edge[0] != edge[1])
    assert ("activexai.explainer", "activexai.inquiry") in graph.edges
    assert not [part for part in nx.strongly_connected_components(graph) if len(part) > 1]
