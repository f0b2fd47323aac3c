"""Proved whys and why-nots for forests and XGBoost, beside PyXAI."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from activexai import Explainer
from activexai.vocab import Table
from experiments.benchmark.measuring import Answer, Measured, apart, seconds, shown
from experiments.common import print_table
from experiments.peers import metered_peer
from experiments.tabular import coded

#: The search was profiled on the first three. Nothing was tuned on the others.
TABLES = ("wine", "breast_cancer", "digits", "german", "recidivism")
SEARCHED, PEER_SECONDS = 20_000, 20
#: A column, with its least and most values.
Limits = list[tuple[int, float | None, float | None]]


@dataclass(frozen=True)
class Case:
    model: Any
    data: np.ndarray
    train: np.ndarray
    labels: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, folder: Path, name: str, depth: int | None) -> "Case":
        """A forest of this depth or, for `None`, XGBoost."""
        from xgboost import XGBClassifier

        loader = getattr(datasets, f"load_{name}", None)
        data, labels = loader(return_X_y=True) if loader else coded(folder, name)[:2]
        train, test, train_labels, _ = train_test_split(data, labels, test_size=0.3, random_state=0)
        model = (
            RandomForestClassifier(100, max_depth=depth, random_state=0)
            if depth
            else XGBClassifier(n_estimators=50, max_depth=4, n_jobs=1)
        )
        return cls(
            model.fit(train, train_labels), data, train, train_labels, test[: 3 if name == "digits" else 10]
        )

    def ranges(self, limits: Limits) -> tuple[np.ndarray, np.ndarray]:
        low, high = self.data.min(axis=0), self.data.max(axis=0)
        for column, least, most in limits:
            low[column] = low[column] if least is None else max(low[column], least)
            high[column] = high[column] if most is None else min(high[column], most)
        return low, high

    def keeps_label(self, row: np.ndarray, limits: Limits) -> bool:
        """Whether random rows within the limits, half of their values at an end, all get the row's label."""
        low, high = self.ranges(limits)
        drawn = low + (high - low) * np.random.default_rng(0).uniform(-0.5, 1.5, (SEARCHED, len(row)))
        return bool((self.model.predict(drawn.clip(low, high)) == self.model.predict(row[None])).all())

    def changes_label(self, row: np.ndarray, changed: np.ndarray) -> bool:
        return len(set(self.model.predict(np.array([row, changed])))) == 2


def our_answers(case: Case) -> list[list[Answer]]:
    """Whys, whys with intervals, and why-nots."""

    def explainer(row: np.ndarray) -> Explainer:
        return Explainer(case.model, Table(case.data, row), white_box=True, progress=False)

    def why(row: np.ndarray, widen: bool) -> Answer:
        found = explainer(row).why(widen=widen)
        return Answer.of(
            found, case.keeps_label(row, [(one.column, one.low, one.high) for one in found.conditions])
        )

    def why_not(row: np.ndarray) -> Answer:
        return Answer.of(found := explainer(row).why_not(), case.changes_label(row, found.input))

    explainer(case.train[0]).why(widen=False)  # loads the compiled search
    return [
        *([why(row, widen) for row in case.rows] for widen in (False, True)),
        list(map(why_not, case.rows)),
    ]


def pyxai(case: Case, method: str) -> Measured:
    job = {"model": case.model, "train": case.train, "labels": case.labels, "rows": case.rows}
    limit = None if method == "tree_specific_reason" else PEER_SECONDS  # that one would use all of its time
    found, megabytes = metered_peer("pyxai", "pyxai_reasons", **job, method=method, time_limit=limit)
    answers = []
    for row, one in zip(case.rows, found, strict=True):
        if one is None:
            continue
        # The conditions of a contrastive reason are those of the row that must fail.
        contrastive, limits = "contrastive" in method, []
        for column, above, threshold in one["conditions"]:
            gap = 1e-6 * abs(threshold) + 1e-9  # so that rounding is not held against PyXAI
            limits.append(
                (column, threshold + gap, None) if above != contrastive else (column, None, threshold - gap)
            )
        held = (
            case.changes_label(row, row.clip(*case.ranges(limits)))
            if contrastive
            else case.keeps_label(row, limits)
        )
        answers.append(Answer(one["seconds"], len({column for column, _, _ in limits}), held))
    return Measured("PyXAI", answers, megabytes)


def case_rows(folder: Path, name: str, depth: int | None) -> tuple[list[object], list[object]]:
    case = Case.of(folder, name, depth)
    answers, megabytes = apart(our_answers, case)
    why, widened, why_not = (Measured("activexai", found, megabytes) for found in answers)
    reasons = pyxai(case, "sufficient_reason" if depth else "tree_specific_reason")
    work = f"{name}, {f'depth {depth}' if depth else 'XGBoost'}"
    return (
        [work, *summary(why), *summary(widened)[:-2:2], *beside(reasons, why, widened)],
        [work, *summary(why_not), *beside(pyxai(case, "minimal_contrastive_reason"), why_not)],
    )


def summary(one: Measured) -> list[str]:
    held = f"{sum(answer.held for answer in one.answers)} of {len(one.answers)}"
    return [
        seconds(one.median("seconds")),
        shown(one.median("size"), "g"),
        held,
        shown(one.median("calls"), "g"),
        shown(one.megabytes, ".0f"),
    ]


def beside(peer: Measured, *own: Measured) -> list[str]:
    if not (theirs := peer.median("seconds")):
        return ["no answer", *[""] * 4]
    taken, size, held, _, megabytes = summary(peer)
    return [
        taken,
        size,
        held,
        megabytes,
        ", ".join(f"{theirs / (one.median('seconds') or 0):,.1f}×" for one in own),
    ]


def run(data: Path) -> None:
    cases, again = itertools.tee(case_rows(data, name, depth) for name in TABLES for depth in (4, 8, None))
    whys, why_nots = (why for why, _ in cases), (why_not for _, why_not in again)
    own, peer = (
        ["seconds", "size", "held", "calls", "MB"],
        ["PyXAI: seconds", "size", "held", "MB", "its time / ours"],
    )
    print_table(["why", *own, "with intervals: seconds", "held", *peer], whys)
    print_table(["why not", *own, *peer], why_nots)
