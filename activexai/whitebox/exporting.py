"""A model's CNF with its agreement measured, and certificates for results."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from activexai.logic.formula import TRUE
from activexai.oracles.probe import Probe
from activexai.oracles.route import RouteOracle
from activexai.results import Result, Rule, Validation, Why
from activexai.whitebox.cnf.certificate import Certificate, Claim, certify
from activexai.whitebox.cnf.model import ModelCNF
from activexai.whitebox.reading import WhiteBox

DEFAULT_BITS = 12
_WIDTHS_TRIED = (8, 12, 16)
_FRESH_INPUTS = 128


def measured_cnf(
    white_box: WhiteBox, probe: Probe, rng: np.random.Generator, bits: int, horizon: float | None
) -> ModelCNF:
    if not 2 <= bits <= 20:
        raise ValueError(f"bits must be from 2 to 20, not {bits}")
    budget, distribution = probe.budget, probe.distribution
    cnf = budget.within_time(lambda: white_box.cnf(probe.target, bits, horizon), "encoding the model")
    count = int(min(_FRESH_INPUTS - 1, budget.calls_left))
    points = np.vstack([distribution.centre, distribution.draw(rng, count)])
    of_target = white_box.stands_for_target(probe)
    answers, labelled = probe.caller.ask(points), probe.target.labelled and not of_target
    own = [answer.label if labelled else probe.accepts(answer) for answer in answers]
    labels = budget.within_time(lambda: list(cnf.labels(points)), "checking the encoding")
    encoded = [label if labelled else probe.accepts_label(label, of_target=of_target) for label in labels]
    return replace(cnf, agreement=(sum(a == b for a, b in zip(own, encoded, strict=True)), len(points)))


def certificate_for(
    result: Result,
    white_box: WhiteBox,
    probe: Probe,
    rng: np.random.Generator,
    path: str | os.PathLike[str],
    bits: int | None,
) -> Certificate:
    """`probe` is for the outcome that the result claims. Without `bits`, ever wider words are tried."""
    if not isinstance(result, Rule | Validation | Why):
        raise TypeError(f"a certificate is for a Rule, a Validation or a Why, not a {type(result).__name__}")
    if Path(path).suffix.lower() != ".cnf":
        raise ValueError(f"a certificate's name must end in .cnf, not {Path(path).name}")
    distribution, vocabulary = probe.distribution, probe.caller.vocabulary
    names = [vocabulary.wording(variable).name for variable in result.variables if variable < len(vocabulary)]
    if tuple(names) != result.features:
        raise ValueError("a certificate needs a result in this explainer's own vocabulary")
    # Rounding can make a false claim true of the CNF, so it must hold for the model first.
    if result.evidence.kind != "proved" or getattr(result, "counterexample", None) is not None:
        raise ValueError(
            "there is no certificate: the claim has a counterexample, or is not proved for the model"
        )
    pinned = set(np.flatnonzero(~distribution.free).tolist()) | set(
        result.variables if isinstance(result, Why) else ()
    )
    of_target = white_box.stands_for_target(probe)
    for width in _WIDTHS_TRIED if bits is None else (bits,):
        cnf = measured_cnf(white_box, probe, rng, width, None)
        outcome = [
            literal
            for label, literal in cnf.outputs.items()
            if probe.accepts_label(label, of_target=of_target)
        ]
        assumed = cnf.assumptions(distribution.centre, sorted(pinned))
        if isinstance(result, Why):
            kept = ", ".join(result.features) or "nothing"
            claim = Claim(
                f"{probe.claim} whenever these are as in the instance: {kept}.", outcome, assumed, TRUE, False
            )
        else:
            text = (
                f"{result.formula} ⇒ {probe.claim}."
                if result.implies
                else f"{probe.claim} ⇔ {result.formula}."
            )
            claim = Claim(text, outcome, assumed, result.formula, not result.implies)
        if isinstance(probe.caller.oracle, RouteOracle):
            claim = replace(claim, text=f"{claim.text} This is about {cnf.description}.")
        if (certificate := certify(cnf, claim, path, probe.budget.check_time)) is not None:
            return certificate
    raise ValueError(
        f"there is no certificate: the claim has a counterexample in the CNF ({cnf.description})"
    )
