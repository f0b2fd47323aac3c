"""Checking an explainer's proofs against every input of a small space."""

import itertools

from tests.helpers import subsets


def check_proofs(explainer, space, labels, home, predict):
    """`space` has a row of codes for each input, `labels` the model's for each, and `home` is the instance's.

    `predict` takes a batch as the explainer's results hold them.
    """
    same, count = space == home, space.shape[1]
    label = labels[same.all(axis=1)][0]

    def holds(variables):
        return (labels[same[:, list(variables)].all(axis=1)] == label).all()

    why = explainer.why()
    assert (why.evidence.kind, why.label) == ("proved", label), why
    assert holds(why.variables)
    assert not any(holds(set(why.variables) - {variable}) for variable in why.variables)
    assert len(why.witnesses) == len(why.variables)
    assert not why.variables or (predict(why.witnesses) != label).all()
    smallest = explainer.why(smallest=True, widen=False)
    assert holds(smallest.variables)
    assert len(smallest.variables) == len(next(filter(holds, subsets(range(count)))))
    for wanted, locked in itertools.product([None, *sorted(set(labels.tolist()) - {label})], [(), (0,)]):
        goal = (labels != label if wanted is None else labels == wanted) & same[:, list(locked)].all(axis=1)
        why_not = explainer.why_not(wanted, locked=locked)
        assert why_not.evidence.kind == "proved", why_not
        assert (why_not.input is None) == (not goal.any())
        if goal.any():
            found = predict(why_not.input if hasattr(why_not.input, "iloc") else why_not.input[None])[0]
            assert found == why_not.label != label
            assert wanted in (None, found)
            assert why_not.smallest
            assert len(why_not.variables) == (~same[goal]).sum(axis=1).min()
    return why
