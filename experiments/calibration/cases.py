"""The questions that are put to each world, and when a tested answer to one is wrong."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.stats import binom

from activexai import Explainer, Formula
from activexai.results import Audit, Result
from experiments.calibration import truth, worlds
from experiments.calibration.truth import Model
from experiments.calibration.worlds import Array, World

ERROR, CONFIDENCE = 0.05, 0.95
#: How often the short answer errs: a little too often, and for the control, seldom.
TRAP, CONTROL = 0.055, 0.003
_SURPRISE = 0.01


def _key_fixed(codes: Array, seed: int) -> Array:
    return codes & ~1


def _true_side(codes: Array, seed: int) -> Array:
    return np.where(codes % 2 == 0, codes, -1)


def _false_side(codes: Array, seed: int) -> Array:
    return np.where(codes % 2 == 1, codes, -1)


def _each_side_in_turn(codes: Array, seed: int) -> Array:
    return (_false_side if seed % 2 else _true_side)(codes, seed)


def _over(error: Callable[[Model, Any], float]) -> Callable[[Model, Any], bool]:
    return lambda model, result: error(model, result) > ERROR


def _misjudged(model: Model, audit: Audit) -> bool:
    repaired = audit.repaired
    if (
        repaired is not None
        and repaired.evidence.kind == "tested"
        and truth.why_error(model, repaired) > ERROR
    ):
        return True
    return (audit.verdict == "incorrect") != (truth.why_error(model, audit) > ERROR)


@dataclass(frozen=True)
class Question:
    name: str
    ask: Callable[[Explainer], Result]
    #: The draws of which the trap takes its share.
    among: Callable[[Array, int], Array]
    wrong: Callable[[Model, Any], bool]
    trap: float = TRAP
    #: The `error` that makes the test too weak for the claim that it is held to.
    lax: float = 4 * ERROR
    lax_seeds: int = 60
    noise: float = 0


@dataclass
class Tally:
    runs: int
    tested: int = 0
    wrong: int = 0

    @property
    def too_often(self) -> bool:
        """Whether so many wrong answers would be a surprise, if the confidence were true."""
        return bool(binom.sf(self.wrong - 1, self.runs, 1 - CONFIDENCE) < _SURPRISE)


def tally(world: World, question: Question, seeds: int, trap: float, error: float = ERROR) -> Tally:
    """Each seed has a model of its own. Whatever `error` is asked for, answers are held to `ERROR`."""
    counts = Tally(seeds)
    first = zlib.crc32(f"{world.name} {question.name}".encode())  # or like cases would repeat one another
    for seed in range(first, first + seeds):
        rng = np.random.default_rng([1, seed])
        model = Model.trapped(world, question.among(world.codes, seed), trap, rng, question.noise)
        explainer = Explainer(
            model,
            world.vocabulary,
            target=True,
            error=error,
            confidence=CONFIDENCE,
            seed=seed,
            white_box=False,
            progress=False,
        )
        result = question.ask(explainer)
        if result.evidence.kind == "tested":
            counts.tested += 1
            counts.wrong += question.wrong(model, result)
    return counts


WHY = Question("why", lambda e: e.why(widen=False), _key_fixed, _over(truth.why_error))
WIDENED = Question("why, intervals", Explainer.why, _key_fixed, _over(truth.interval_error))
REALISTIC = Question(
    "realistic why", lambda e: e.why(realistic=True), _true_side, _over(truth.realistic_error)
)
RULE = Question("⇔", lambda e: e.rule(max_size=2), _each_side_in_turn, _over(truth.rule_error))
IMPLIES = replace(RULE, name="⇒", ask=lambda e: e.rule(implies=True, max_size=2), among=_true_side)
VALIDATE = replace(RULE, name="validate", ask=lambda e: e.validate(Formula.variable(0)))
AUDIT = Question("audit", lambda e: e.audit([0]), _key_fixed, _misjudged)
# Either of two draws may be in the trap, which is on one side only. Most runs find it before any test.
RELEVANT = Question(
    "relevant",
    Explainer.relevant,
    _each_side_in_turn,
    _over(truth.missed_influence),
    trap=0.06,
    lax=0.6,
    lax_seeds=240,
)

CASES: list[tuple[World, Question]] = [
    (worlds.BITS, WHY),
    (worlds.BITS, replace(WHY, name="why, 20% noise", noise=0.2)),
    (worlds.BITS, replace(RULE, name="⇔, true side", among=_true_side)),
    (worlds.BITS, replace(RULE, name="⇔, false side", among=_false_side)),
    (worlds.BITS, IMPLIES),
    (worlds.WIDE_BITS, RELEVANT),
    (worlds.BITS, VALIDATE),
    (worlds.BITS, AUDIT),
    (worlds.BITS, replace(AUDIT, name="audit, sound claim", trap=0.045, lax=ERROR / 4)),
    *((world, question) for world in (worlds.GRID, worlds.IMAGE) for question in (WHY, RULE, IMPLIES)),
    (worlds.REFINED, WHY),
    *(
        (world, question)
        for world in (
            worlds.VIDEO,
            worlds.FRAMES,
            worlds.WORDS,
            worlds.EDGES,
            worlds.REGIONS,
            worlds.CONCEPTS,
        )
        for question in (WHY, RULE)
    ),
    (worlds.RANGES, WHY),
    (worlds.PIXELS, WHY),
    (worlds.INTERVALS, WIDENED),
    *((worlds.TABLE, question) for question in (WHY, REALISTIC, RULE, IMPLIES, RELEVANT)),
    *((world, question) for world in (worlds.DESCRIBED, worlds.EVENTS) for question in (REALISTIC, RULE)),
]
