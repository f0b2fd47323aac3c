"""What to explain when a blank input already has the instance's label."""

from dataclasses import replace

from activexai.oracles.probe import Probe
from activexai.oracles.targets import Label

# The blank's lead must fall this far short of the instance's for the gap to be worth explaining.
_CLEAR_GAP = 0.1


def against_blank(probe: Probe, *, restate: bool) -> tuple[Probe, list[str]]:
    """A probe that the blank input fails if one can be had, and notes that say how it differs.

    Without `restate` the probe stays, as a white box is read for one label and one fill.
    """
    distribution, target = probe.distribution, probe.target
    if not distribution.spread or not probe.holds(distribution.opposite):
        return probe, []
    note = f"Even with everything hidden, {probe.claim}"
    if not restate:
        return probe, [f"{note}."]
    whole, blank = (
        target.margin(probe.answer(row)) or 0 for row in (distribution.centre, distribution.opposite)
    )
    if isinstance(target, Label) and probe.wanted and whole - blank > _CLEAR_GAP * abs(whole):
        lead = (whole + blank) / 2
        note += f". So this explains its lead: halfway from the blank's {blank:.3g} to the whole input's {whole:.3g}."
        return replace(probe, target=replace(target, lead=lead)), [note]
    for vocabulary in probe.caller.vocabulary.alternatives():
        other = replace(probe, caller=probe.caller.through(vocabulary))
        if not other.holds(distribution.opposite) and other.holds(distribution.centre):
            return other, [f"{note}. So this uses another fill."]
    return probe, [f"{note}."]
