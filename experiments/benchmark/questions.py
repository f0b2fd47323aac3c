"""Each question of the API, proved and from calls alone, on a small and a large table."""

import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from activexai import Explainer, explain_all
from activexai.vocab import Table
from experiments.benchmark.measuring import apart, seconds
from experiments.common import print_table
from experiments.tabular import coded

#: A table, and the trees and depth of its forest.
MODELS = {"compas": (20, 4), "adult": (200, 8)}
MAX_SECONDS, CLAIM, FRESH = 30, [0, 1, 2], 2_000


class Setting:
    def __init__(self, folder: Path, name: str, white_box: bool) -> None:
        self.data, labels, self.categories, _ = coded(folder, name)
        trees, depth = MODELS[name]
        self.forest = RandomForestClassifier(trees, max_depth=depth, random_state=1).fit(self.data, labels)
        self.table, self.label = (
            Table(self.data, 7, categorical=self.categories),
            self.forest.predict(self.data[[7]])[0],
        )
        self.options = {"white_box": white_box and "auto", "max_seconds": MAX_SECONDS, "progress": False}

    def keeps(self, why: Any, row: int = 7) -> bool:
        """On fresh donor rows: always if proved, and on 95% if tested."""
        donors = self.data[np.random.default_rng(0).integers(len(self.data), size=FRESH)]
        donors[:, why.variables] = self.data[row, why.variables]
        return bool((self.forest.predict(donors) == why.label).mean() >= 1 - (why.evidence.error or 0))

    def changes(self, row: Any) -> bool:
        return bool(self.forest.predict(row[None])[0] != self.label)

    def implies(self, rule: Any) -> bool:
        return bool((self.forest.predict(self.data[rule.applies(self.data)]) == self.label).mean() >= 0.95)

    def questions(self) -> Iterator[tuple[str, Callable[[Explainer], Any], Callable[[Any], bool] | None]]:
        """Each with the check of its answer, where one call of the model can make one."""

        def first(count: int, method: str) -> Callable[[Explainer], Any]:
            return lambda explainer: list(itertools.islice(getattr(explainer, method)(), count))

        def survey(_: Explainer) -> Any:
            return explain_all(self.forest, [self.table.at(row) for row in range(20)], **self.options)

        yield "why", Explainer.why, self.keeps
        yield "why_not", Explainer.why_not, lambda found: self.changes(found.input)
        yield "all_why, first 5", first(5, "all_why"), self.keeps
        yield "all_why_not, first 5", first(5, "all_why_not"), lambda found: self.changes(found.input)
        yield "audit", lambda explainer: explainer.audit(CLAIM), lambda found: self.keeps(found.repaired)
        yield (
            "without",
            lambda explainer: explainer.without(CLAIM),
            lambda found: self.keeps(found.why) if found.avoidable else self.changes(found.why_not.input),
        )
        yield "count", lambda explainer: explainer.count(CLAIM), None
        yield (
            "explain_all, 20 whys",
            survey,
            lambda found: all(self.keeps(why, row) for row, why in found.results.items()),
        )
        if self.options["white_box"]:
            yield "why, smallest", lambda explainer: explainer.why(smallest=True), self.keeps
            yield "roles", Explainer.roles, None
            return
        yield (
            "relevant",
            Explainer.relevant,
            lambda found: all(self.changes(a) and not self.changes(b) for a, b in found.pairs),
        )
        yield "rule, ⇒", lambda explainer: explainer.rule(implies=True), self.implies
        yield "validate that rule", lambda explainer: explainer.validate(self.rule), None


def answers(folder: Path, name: str, white_box: bool) -> dict[str, str]:
    setting, cells = Setting(folder, name, white_box), {}
    Explainer(setting.forest, setting.table.at(0), **setting.options).why_not()  # imports
    for question, ask, check in setting.questions():
        started = time.perf_counter()
        found = ask(Explainer(setting.forest, setting.table, **setting.options))
        taken, results = time.perf_counter() - started, found if isinstance(found, list) else [found]
        setting.rule = found
        whole = [result for result in results if result.evidence.kind != "partial"]
        verdict = "" if check is None or not whole else ", held" if all(map(check, whole)) else ", NOT HELD"
        kinds = " and ".join(dict.fromkeys(result.evidence.kind for result in results))
        cells[question] = (
            f"{sum(result.calls for result in results):,} calls, {seconds(taken)} s, {kinds}{verdict}"
        )
    return cells


def run(data: Path) -> None:
    columns = {}
    for white_box, name in itertools.product((True, False), MODELS):
        cells, megabytes = apart(answers, data, name, white_box)
        columns[f"{name}, {'read' if white_box else 'calls only'}"] = cells | {"peak MB": f"{megabytes:.0f}"}
    questions = sorted(
        {question: None for cells in columns.values() for question in cells}, key="peak MB".__eq__
    )
    print_table(
        ["question", *columns],
        ([one, *(cells.get(one, "") for cells in columns.values())] for one in questions),
    )
