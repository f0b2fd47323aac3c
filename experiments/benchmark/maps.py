"""Rules and why-nots for A* on the largest map."""

import itertools
from pathlib import Path

from activexai.vocab import Grid
from experiments.benchmark.measuring import HEADER, Answer, ours, rows
from experiments.common import print_table
from experiments.routes import Question, random_questions

ROUTES, SEED, FRESH = 10, 1, 400


def questions(data: Path, on_route: bool) -> list[Question]:
    blocked = Grid.read(data / "maps/Berlin_1_256.map").blocked
    return list(itertools.islice(random_questions(blocked, on_route=on_route, seed=SEED), ROUTES))


def rules(data: Path, on_route: bool) -> list[Answer]:
    found = []
    for question in questions(data, on_route):
        rule = question.explainer(0).rule()
        held = rule.evidence.kind == "tested" and question.true_error(rule, FRESH) <= 0.05
        found.append(Answer.of(rule, held, rule.formula.size))
    return found


def why_nots(data: Path) -> list[Answer]:
    found = []
    for question in questions(data, False):
        change = question.explainer(0).why_not(True)
        found.append(
            Answer.of(change, change.input is not None and question.truth(change.input.reshape(1, -1))[0])
        )
    return found


def run(data: Path) -> None:
    works = {
        "a rule, about a cell on the route": (rules, data, True),
        "a rule, about a cell beside it": (rules, data, False),
        "why not through that cell": (why_nots, data),
    }
    header = ["Berlin_1_256", *HEADER[1:-1]]
    print_table(header, (row[:-1] for name, work in works.items() for row in rows(name, ours(*work))))
