"""An anchor that also covers an animal of another class, and its repair."""

import numpy as np
import pandas as pd
from xgboost import XGBClassifier

from activexai import Explainer
from activexai.vocab import Table
from experiments.common import options
from experiments.peers import make_importable


def main() -> None:
    zoo = pd.read_csv(options(__doc__, seeds=1, data=True).data / "tables/zoo.csv")
    make_importable("tables")
    from anchor.anchor_tabular import AnchorTabularExplainer

    animals, classes = zoo.iloc[:, :-1], zoo.iloc[:, -1].to_numpy()
    model, rows = XGBClassifier(n_estimators=50, max_depth=3).fit(animals, classes), animals.to_numpy()
    names = {column: list(map(str, range(top + 1))) for column, top in enumerate(rows.max(axis=0))}
    anchors = AnchorTabularExplainer(list(map(str, model.classes_)), list(animals), rows, names)
    predicted = model.predict(animals)
    for number, row in enumerate(rows):
        np.random.seed(0)  # noqa: NPY002 (it draws from the global generator)
        anchor = anchors.explain_instance(row, model.predict, threshold=0.95)
        covered = (rows == row)[:, anchor.features()].all(axis=1)
        if len(others := np.flatnonzero(covered & (predicted != predicted[number]) & (predicted == classes))):
            print(
                f"Animal {number}, of class {predicted[number]}, has the anchor {' and '.join(anchor.names())}."
            )
            print(f"It also covers animal {others[0]}, of class {predicted[others[0]]}.\n")
            print(audit := Explainer(model, Table(animals, number, categorical=animals)).audit(anchor))
            print(
                f"\nThe repair covers these classes: {set(classes[audit.repaired.applies(animals)].tolist())}"
            )
            return
    print("No anchor covers an animal of another class.")


if __name__ == "__main__":
    main()
