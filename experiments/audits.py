"""The study of Ignatiev, Narodytska and Marques-Silva (2019): are LIME, SHAP and Anchors right about XGBoost?"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

from activexai import Explainer
from activexai.vocab import Table
from experiments.common import options, print_table
from experiments.peers import make_importable
from experiments.tabular import coded

NAMES = ("adult", "lending", "recidivism", "compas", "german")
HEADER = [
    "data",
    "method",
    "incorrect",
    "redundant",
    "minimal",
    "size, repaired",
    "precision",
    "its seconds",
    "audit, s",
]


class Study:
    """As published: every listed column is one-hot encoded, for 50 trees of depth 3 on four fifths of the rows."""

    def __init__(self, folder: Path, name: str) -> None:
        self.data, self.labels, self.categories, self.names = coded(folder, name)
        split = train_test_split(self.data, self.labels, test_size=0.2, random_state=0)
        self.train, self.test, self.train_labels, self.test_labels = split
        encoder = OneHotEncoder(sparse_output=False).fit(self.data)
        boosted = XGBClassifier(n_estimators=50, max_depth=3, n_jobs=1).fit(
            encoder.transform(self.train), self.train_labels
        )
        self.model: Pipeline = make_pipeline(encoder, boosted)
        self.table = Table(self.data, categorical=range(self.data.shape[1]))

    def anchors(self, predict: Callable[[np.ndarray], np.ndarray]) -> Callable[[np.ndarray], Any]:
        from anchor.anchor_tabular import AnchorTabularExplainer

        tool = AnchorTabularExplainer(
            list(map(str, np.unique(self.labels))), self.names, self.train, dict(self.categories)
        )

        def explain(row: np.ndarray) -> Any:
            np.random.seed(0)  # noqa: NPY002 (it draws from the global generator)
            return tool.explain_instance(row, predict, threshold=0.95)

        return explain

    def methods(self) -> dict[str, Callable[[np.ndarray, int], Any]]:
        """Each takes a row, and the size of a proved why, which LIME and SHAP are allowed."""
        import shap
        from lime.lime_tabular import LimeTabularExplainer

        columns = {"categorical_features": list(self.categories), "categorical_names": self.categories}
        lime = LimeTabularExplainer(self.train, feature_names=self.names, random_state=0, **columns)
        trees, anchors = shap.TreeExplainer(self.model[-1]), self.anchors(self.model.predict)
        starts = np.cumsum([0, *map(len, self.model[0].categories_[:-1])])

        def shapley(row: np.ndarray, _: int) -> Any:
            dummies = trees(self.model[0].transform(row[None]))[0]
            return shap.Explanation(np.add.reduceat(dummies.values, starts), dummies.base_values, row)

        return {
            "LIME": lambda row, size: lime.explain_instance(row, self.model.predict_proba, num_features=size),
            "SHAP": shapley,
            "Anchors": lambda row, _: anchors(row),
            "ours, from calls": lambda row, _: Explainer(
                self.model.predict, self.table.at(row), progress=False
            ).why(),
        }


def study_rows(folder: Path, name: str, count: int) -> Iterator[list[object]]:
    study = Study(folder, name)
    rows = study.test[np.sort(np.unique(study.test, axis=0, return_index=True)[1])[:count]]
    sizes = [
        len(Explainer(study.model, study.table.at(row), white_box=True).why(widen=False).variables)
        for row in rows
    ]
    for method, explain in study.methods().items():
        audits, theirs, ours = [], [], []
        for row, size in zip(rows, sizes, strict=True):
            started = time.perf_counter()
            claim, explained = explain(row, size), time.perf_counter()
            explainer = Explainer(study.model, study.table.at(row), white_box=True, progress=False)
            audits.append(explainer.audit(claim, size=size if method == "SHAP" else None))
            theirs.append(explained - started)
            ours.append(time.perf_counter() - explained)
        assert all(audit.evidence.kind == audit.repaired.evidence.kind == "proved" for audit in audits)
        verdicts = Counter(audit.verdict for audit in audits)
        yield [
            name,
            method,
            *(f"{verdicts[verdict] / len(rows):.0%}" for verdict in ("incorrect", "redundant", "minimal")),
            f"{mean(len(a.variables) for a in audits):.1f}, {mean(len(a.repaired.variables) for a in audits):.1f}",
            f"{mean(audit.precision for audit in audits):.1%}",
            f"{median(theirs):.3f}",
            f"{median(ours):.3f} ({median(audit.seconds for audit in audits):.3f})",
        ]


def main() -> None:
    chosen = options(__doc__, seeds=100, data=True)
    make_importable("tables")
    print_table(HEADER, (row for name in NAMES for row in study_rows(chosen.data, name, chosen.seeds)))


if __name__ == "__main__":
    main()
