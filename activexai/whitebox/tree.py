"""scikit-learn decision trees over bits, as CNF.

Input `i` is variable `i + 1`. Each node has a variable that is true exactly when the input reaches it,
and each label has one that is true exactly when one of its leaves is reached.
"""

from typing import Any

import numpy as np

from activexai.oracles.base import plain
from activexai.whitebox.encoding import Encoding


def is_tree(model: Any) -> bool:
    if not hasattr(model, "tree_"):
        return False
    from sklearn import tree

    # Exact types only: a subclass may predict in its own way.
    kinds = (
        tree.DecisionTreeClassifier,
        tree.ExtraTreeClassifier,
        tree.DecisionTreeRegressor,
        tree.ExtraTreeRegressor,
    )
    return type(model) in kinds and model.n_outputs_ == 1


def encode_tree(model: Any) -> Encoding:
    tree, width = model.tree_, model.n_features_in_
    reached = (width + 1 + np.arange(tree.node_count)).tolist()
    clauses = [[reached[0]]]
    leaves: dict[Any, list[int]] = {plain(label): [] for label in getattr(model, "classes_", ())}
    nodes = zip(
        tree.children_left,
        tree.children_right,
        tree.feature.tolist(),
        tree.threshold,
        tree.value,
        strict=True,
    )
    for here, (left, right, feature, threshold, value) in zip(reached, nodes, strict=True):
        if left == right:
            label = model.classes_[value[0].argmax()] if hasattr(model, "classes_") else value[0, 0]
            leaves.setdefault(plain(label), []).append(here)
            continue
        # A tree fitted on other numbers than 0 and 1 may send both the same way.
        goes_left = reached[0] if threshold >= 1 else -reached[0] if threshold < 0 else -(feature + 1)
        for child, taken in ((reached[left], goes_left), (reached[right], -goes_left)):
            clauses += [[-child, here], [-child, taken], [child, -here, -taken]]
    outputs = {label: reached[-1] + place for place, label in enumerate(leaves, 1)}
    for label, output in outputs.items():
        clauses += [[-output, *leaves[label]], *([output, -leaf] for leaf in leaves[label])]
    return Encoding(clauses, inputs=range(1, width + 1), output=outputs)
