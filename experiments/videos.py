"""X-CLIP on real clips: why, why not and a rule, beside the published method."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from activexai import Explainer
from activexai.logic.formula import BoolArray
from activexai.oracles import HuggingFaceVideo
from activexai.vocab import Bits, VideoTiles
from experiments.common import options, print_table
from experiments.published import published_method

# The labels offered for each clip, and the one that its why-not asks for (None: any other).
CLIPS = {
    "arm_wrestling.mp4": (["arm wrestling", "shaking hands", "cooking", "playing chess"], "shaking hands"),
    "eye_makeup.avi": (["applying eye makeup", "brushing teeth", "cooking", "playing chess"], None),
    "flipping_a_pancake.mkv": (["flipping a pancake", "washing dishes", "juggling", "playing chess"], None),
}
BASELINE_SAMPLES, BASELINE_MAX_CALLS = 60, 250


class Timed(HuggingFaceVideo):
    """It adds up the time in the network itself. Preprocessing counts as ours."""

    seconds = 0.0

    def forward(self, tensor: Any) -> Any:
        started = time.perf_counter()
        scores = super().forward(tensor)
        self.seconds += time.perf_counter() - started
        return scores


def reasons_row(path: Path, model: Timed, seed: int) -> list[object]:
    started, model.seconds = time.perf_counter(), 0.0
    explainer = Explainer(model, VideoTiles(path), seed=seed, progress=False)
    why, why_not = explainer.why(), explainer.why_not(CLIPS[path.name][1])
    outside = 1 - model.seconds / (time.perf_counter() - started)
    assert why_not.input is not None
    assert model.labels is not None
    confirmed = model.labels[int(model(why_not.input[None]).argmax())] == why_not.label != why.label
    return [
        path.stem,
        seed,
        f"{len(why.variables)}, {why.evidence.kind}",
        f"{len(why_not.variables)}, {'confirmed' if confirmed else 'NOT CONFIRMED'}",
        f"{why.calls} + {why_not.calls} = {why.calls + why_not.calls}",
        f"{outside:.1%}",
    ]


def rule_row(path: Path, model: HuggingFaceVideo) -> list[object]:
    explainer = Explainer(model, VideoTiles(path), progress=False)
    rule, tiles = explainer.rule(implies=True), explainer.vocabulary

    def label(bits: BoolArray) -> np.ndarray:
        return model(tiles.inputs(bits)).argmax(dim=1).numpy()

    whole = label(tiles.distribution.centre[None])
    uniform = Bits(len(tiles)).distribution
    theirs = published_method(
        lambda bits: label(bits) == whole,
        uniform,
        samples=BASELINE_SAMPLES,
        seed=0,
        max_calls=BASELINE_MAX_CALLS,
    )
    coverage = "unknown" if rule.coverage is None else f"{rule.coverage:.0%}"
    outcome = (
        f"{len(theirs.variables)} tiles in {theirs.calls} calls{'' if theirs.finished else ', unfinished'}"
    )
    return [path.stem, f"{rule.formula.size}, {rule.evidence.kind}", coverage, rule.calls, outcome]


def main() -> None:
    chosen = options(__doc__, seeds=3, data=True)
    models = {chosen.data / "clips" / name: Timed(labels=labels) for name, (labels, _) in CLIPS.items()}
    rows = (reasons_row(path, model, seed) for seed in range(chosen.seeds) for path, model in models.items())
    print_table(
        ["clip", "seed", "why: tiles", "why not: tiles hidden", "calls", "time outside the network"], rows
    )
    header = ["clip", "⇒ rule: literals", "coverage", "calls", "published method"]
    print_table(header, (rule_row(path, model) for path, model in models.items()))


if __name__ == "__main__":
    main()
