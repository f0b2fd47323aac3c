"""All whys and all why-nots. Each is a minimal set that meets all of the other kind (Ignatiev et al. 2020)."""

from collections.abc import Callable, Iterator

import numpy as np

from activexai.logic.formula import IndexArray
from activexai.reasons.checker import Checker, Unknown
from activexai.reasons.hitting import hitting_sets
from activexai.reasons.minimal import Minimiser
from activexai.reasons.why import Reason
from activexai.reasons.why_not import Change
from activexai.vocab.distribution import Point


def both_kinds(
    checker: Checker,
    centre: Point,
    checkpoint: Callable[[], None],
    *,
    proposing_whys: bool,
    smallest_first: bool,
) -> Iterator[Reason | Change]:
    """Each step proposes a set of one kind. If it is not one, what refutes it shrinks to a new one of the other.

    So the kind that is not proposed comes promptly, and the kind that is can come smallest first.
    """
    order, changes = checker.order(), list[Point]()
    with hitting_sets(checkpoint, smallest_first=smallest_first) as sets:
        while (proposed := sets.propose()) is not None:
            checker.renew()
            minimiser = Minimiser(checker, centre)
            kept = minimiser.mask(proposed) if proposing_whys else ~minimiser.mask(proposed)
            found: Reason | Change
            if (row := checker.check(kept)) is None:
                members = proposed if proposing_whys else np.sort(minimiser.kept(order[kept[order]]))
                witnesses = _witnesses(members, changes, centre) if proposing_whys else minimiser.witnesses
                _settled(minimiser)
                found = Reason(
                    minimiser.mask(members), checker.evidence(), [witnesses[v] for v in members.tolist()]
                )
            else:
                members = minimiser.changes(row) if proposing_whys else proposed
                changes.append(row if minimiser.changed is None else minimiser.changed)
                _settled(minimiser)
                found = Change(changes[-1], checker.evidence(), smallest=len(members) == 1)
            (sets.exclude if isinstance(found, Reason) == proposing_whys else sets.meet)(members.tolist())
            yield found


def _settled(minimiser: Minimiser) -> None:
    if minimiser.doubt:
        raise Unknown(minimiser.doubt)


def _witnesses(why: IndexArray, changes: list[Point], centre: Point) -> dict[int, Point]:
    """A minimal hitting set has, for each member, a set that only that member meets."""
    met = ((why[(row != centre)[why]], row) for row in changes)
    return {int(members[0]): row for members, row in met if len(members) == 1}
