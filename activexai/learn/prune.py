"""Dropping the parts of a formula that hardly ever matter."""

from activexai.logic.formula import Formula, constant
from activexai.vocab.distribution import Distribution, Region

# The most that dropped causes may take from either outcome.
_LOST_SHARE = 0.02


def pruned(formula: Formula, distribution: Distribution, tolerance: float) -> Formula:
    """A shorter formula that disagrees with this one on at most `tolerance` of each of its own sides.

    Variables are pinned to the instance one at a time, least influential first.
    """
    whole = Region(distribution, formula).chance
    rare = min(whole, 1 - whole)

    def loss(shorter: Formula) -> float:
        """The worst of the errors, as a share of what each may be."""
        gained, lost = (
            Region(distribution, part).chance for part in (shorter & ~formula, formula & ~shorter)
        )
        if whole > 0.5:
            gained, lost = lost, gained
        if not shorter.size or lost >= rare:
            return float("inf")
        return max(gained / (rare + gained - lost) / tolerance, lost / rare / min(_LOST_SHARE, tolerance))

    def pinned(formula: Formula, variable: int) -> Formula:
        value = distribution.centre[variable]
        return formula.substitute(
            lambda part: constant(part.value == value) if part.index == variable else part
        )

    best = formula
    alone = {variable: loss(pinned(formula, variable)) for variable in formula.variables}
    for variable in sorted(alone, key=alone.__getitem__):
        if alone[variable] <= 1 and loss(shorter := pinned(best, variable)) <= 1:
            best = shorter
    return best
