"""Formulas for a network of concepts, with evidence that they are faithful to it. A concept is true above 0.5."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from activexai.evidence import NOTHING_CHANGED, Evidence
from activexai.explainer import Explainer
from activexai.learn.disjunction import short_disjunction
from activexai.learn.rule import WANTED_COVERAGE
from activexai.lens.reading import Names, Reading, as_array
from activexai.logic.formula import BoolArray, Formula, Literal, all_of
from activexai.logic.words import counted
from activexai.oracles.targets import find_label, quoted
from activexai.phrases import because
from activexai.results import Rule, Why
from activexai.vocab import Concepts, Vocabulary
from activexai.vocab.space import Space
from activexai.whitebox.exact import nearly_tied

DEFAULT_SIZE = 24
_ERROR = 0.05
#: Up to so many combinations, trying them all is quicker than reading the network.
_LISTED = 2**17


def class_rule(
    network: torch.nn.Module,
    rows: Any,
    label: Any,
    *,
    names: Names = None,
    labels: Sequence[Any] | None = None,
    max_size: int = DEFAULT_SIZE,
) -> Rule:
    """When the network gives this class, learned from its answers on `rows`. `labels` names its outputs.

    It is proved if it holds for every combination of the values seen, and otherwise counted on the rows.
    """
    if max_size < 1:
        raise ValueError(f"max_size must be 1 or more, not {max_size}")
    started, reading = time.perf_counter(), Reading(network, rows, names, labels)
    label, bits = find_label(label, reading.labels), reading.values > 0.5
    outcomes = reading.scores(reading.values).argmax(axis=1) == reading.labels.index(label)
    formula = short_disjunction(bits, outcomes, max_size)
    right, calls = formula(bits) == outcomes, 0
    evidence = _counted(formula, formula(bits), outcomes)
    if formula.size and reading.boolean and right.all():
        proved, calls = _proved(reading, formula, label)
        evidence = Evidence("proved", reading.scope, 0.0) if proved else evidence
    formula, rarer = reading.restated(formula), outcomes == (outcomes.mean() <= 0.5)
    coverage = float(right[rarer].mean()) if rarer.any() else None
    notes = [f"It agrees with the network on {right.sum():,} of {counted(len(right), 'row')}."]
    if coverage is not None and coverage < 1:
        notes.append(f"It covers {coverage:.0%} of the rarer outcome.")
        if coverage < WANTED_COVERAGE and evidence.kind == "tested":
            evidence = Evidence("partial", evidence.scope, reason="it misses too much of the rarer outcome")
    claim = f"label is {quoted(label)}"
    return Rule(
        implies=False,
        coverage=coverage,
        evidence=evidence,
        notes=tuple(notes),
        calls=len(right) + calls,
        seconds=time.perf_counter() - started,
        **reading.fields(
            formula,
            f"The {claim} ⇔ {formula}." if formula.size else f"No rule was found for when the {claim}.",
        ),
    )


def sample_why(
    network: torch.nn.Module,
    rows: Any,
    sample: Any,
    *,
    names: Names = None,
    labels: Sequence[Any] | None = None,
) -> Why:
    """Concepts that, as in `sample`, are enough for its class: proved if they are Boolean, else tested on `rows`."""
    if hasattr(rows, "columns") and hasattr(sample, "keys"):
        sample = [sample[name] for name in rows.columns]
    names, rows, sample = (
        getattr(rows, "columns", None) if names is None else names,
        as_array(rows),
        as_array(sample).ravel(),
    )
    if sample.shape != rows.shape[1:]:
        raise ValueError(f"the sample has {len(sample)} concepts, but the rows have shape {rows.shape}")
    reading = Reading(network, np.vstack([rows, sample]), names, labels)
    own, owners = reading.values[-1] > 0.5, np.arange(len(reading.kept))
    vocabulary: Vocabulary = Concepts.over(reading.values, lambda batch: batch, at=-1)
    if reading.boolean:
        vocabulary = table = reading.table(-1)
        owners = table.owners
    why = Explainer(reading.oracle, vocabulary, noisy=False, progress=False).why(widen=False)
    # Of a one-hot group, the concept that is set says it all.
    variables = [v for v in why.variables if own[v] or owners[v] not in owners[own]]
    formula, proved = (
        reading.restated(all_of(Literal(v, bool(own[v])) for v in variables)),
        why.evidence.kind == "proved",
    )
    sentence = because(f"The label is {quoted(why.label)}", formula if variables else None, proved=proved)
    changes = reading.fields(formula, f"{sentence}.")
    if proved:
        witnesses = np.repeat(sample[None], len(why.witnesses), axis=0)
        witnesses[:, reading.kept] = why.witnesses
        changes |= {"witnesses": witnesses, "evidence": replace(why.evidence, scope=reading.scope)}
    return replace(why, conditions=(), within=(), conflict=None, **changes)


def _proved(reading: Reading, formula: Formula, label: Any) -> tuple[bool, int]:
    """Whether the formula holds for every combination, and the calls that it took to find out."""
    table, own = reading.table(), np.arange(len(reading.labels)) == reading.labels.index(label)
    if (space := Space.of(table, table.distribution.free, table.whole, None)).size > _LISTED:
        explainer = Explainer(
            reading.oracle, Concepts(reading.values), target=label, noisy=False, progress=False
        )
        checked = explainer.validate(formula)
        return bool(checked.holds) and checked.evidence.kind == "proved", checked.calls
    calls = 0
    for bits in map(table.inputs, space.every()):
        scores, calls = reading.scores(bits), calls + len(bits)
        leads = (scores[:, own][:, 0] - scores[:, ~own].max(axis=1)) * np.where(formula(bits), 1, -1)
        if ((leads < 0) | nearly_tied(leads, scores)).any():
            return False, calls
    return True, calls


def _counted(formula: Formula, true: BoolArray, outcomes: BoolArray) -> Evidence:
    """Every row was asked about, so the error on each side is known."""
    scope = f"the {counted(len(true), 'row')} given"
    if not formula.size:
        return Evidence(
            "partial", scope, reason="no formula fits" if np.ptp(outcomes * 1) else NOTHING_CHANGED
        )
    error = max(
        float((outcomes[side] != value).mean()) for value in (False, True) if (side := true == value).any()
    )
    if error > _ERROR:
        return Evidence(
            "partial", scope, error, samples=len(true), reason="no closer formula this short was found"
        )
    return Evidence(
        "tested", scope, _ERROR, reason=f"error {error:.1%} on the worse side, counted on them all"
    )
