"""Proofs for small video networks on the Weizmann silhouettes, and rules from calls checked against them."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import av
import numpy as np
import torch
from torch import nn

from activexai import Explainer, Rule, Why
from activexai.oracles import TorchVideo
from activexai.vocab import VideoTiles
from experiments import silhouettes
from experiments.common import options, print_table

NETWORKS = {
    "Conv3d": silhouettes.conv3d,
    "CNN with LSTM": silhouettes.CnnLstm,
    "transformer": silhouettes.Transformer,
}
SEARCHED = 4_000
WEIGHTS = "binarised.pt"


def tiles_of(clip: torch.Tensor) -> VideoTiles:
    """32 tiles; a hidden one shows the background."""
    return VideoTiles(clip.numpy(), fill=0)


def labels_of(module: nn.Module, tiles: VideoTiles, bits: np.ndarray) -> np.ndarray:
    with torch.no_grad():
        return module(torch.tensor(tiles.inputs(bits))).argmax(dim=1).numpy()


def refuted(module: nn.Module, tiles: VideoTiles, why: Why) -> bool:
    bits = tiles.distribution.draw(np.random.default_rng(0), SEARCHED)
    bits[:, why.variables] = True
    return bool((labels_of(module, tiles, bits) != why.label).any())


def proofs_row(name: str, module: nn.Module, clips: torch.Tensor, accuracy: float) -> list[object]:
    reading, whys, why_nots, wrong = [], [], [], 0
    for clip in clips:
        started, tiles = time.perf_counter(), tiles_of(clip)
        explainer = Explainer(module, tiles, white_box=True, progress=False)
        reading.append(time.perf_counter() - started)
        whys.append(explainer.why())
        why_nots.append(explainer.why_not())
        wrong += refuted(module, tiles, whys[-1])
    with_figure = [
        int((tiles_of(clip).inputs(np.eye(32, dtype=bool)) > 0).any(axis=(1, 2, 3)).sum()) for clip in clips
    ]
    return [
        name,
        f"{accuracy:.0%}",
        f"{median(with_figure):g}",
        f"{sum(result.evidence.kind == 'proved' for result in whys + why_nots)} of {2 * len(clips)}",
        f"{median(len(why.variables) for why in whys):g}",
        *(f"{median(result.seconds for result in results):.2f}" for results in (whys, why_nots)),
        f"{max(result.seconds for result in whys + why_nots):.1f}",
        f"{median(reading):.1f}",
        wrong,
    ]


def true_error(module: nn.Module, tiles: VideoTiles, rule: Rule) -> float:
    bits = tiles.distribution.draw(np.random.default_rng(1), 10 * SEARCHED)
    label = labels_of(module, tiles, tiles.distribution.centre[None])
    return float((labels_of(module, tiles, bits[rule.formula(bits)]) != label).mean())


def rules_row(name: str, module: nn.Module, clips: torch.Tensor) -> list[object]:
    rules, held, errors = [], 0, []
    for clip in clips:
        tiles = tiles_of(clip)
        rule = Explainer(module, tiles, white_box=False, progress=False).rule(implies=True)
        if rule.evidence.kind == "tested":
            rules.append(rule)
            if Explainer(module, tiles, white_box=True, progress=False).validate(rule).holds:
                held += 1
            else:
                errors.append(true_error(module, tiles, rule))
    spread = f"{median(errors):.1%}, at most {max(errors):.1%}" if errors else ""
    return [
        name,
        f"{len(rules)} of {len(clips)}",
        f"{median(rule.calls for rule in rules):.0f}",
        held,
        spread,
    ]


def binarised_model() -> TorchVideo:
    """The factory that the command is given."""
    module = silhouettes.binarised()
    module.load_state_dict(torch.load(WEIGHTS))
    return TorchVideo(
        module,
        preprocess=lambda clip: clip[..., 0] / 255,
        frames=silhouettes.FRAMES,
        labels=silhouettes.ACTIONS,
    )


def whole_pipeline(module: nn.Module, clip: torch.Tensor) -> None:
    """From a video file to a checked certificate, through the command."""
    with tempfile.TemporaryDirectory() as folder:
        torch.save(module.state_dict(), Path(folder, WEIGHTS))
        with av.open(f"{folder}/clip.mkv", "w") as container:
            stream = container.add_stream(
                "ffv1", rate=8, width=silhouettes.SIDE, height=silhouettes.SIDE, pix_fmt="gray"
            )
            for frame in (clip * 255).round().byte().numpy():
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray")))
            container.mux(stream.encode())
        model = "--model experiments.networks:binarised_model"
        video = f"video clip.mkv {model} --fill 0 --rule --certificate rule.cnf"
        for line in (video, "check rule.cnf"):
            print(f"$ activexai {line}", flush=True)
            started, root = time.perf_counter(), str(Path(__file__).parents[1])
            subprocess.run(
                [sys.executable, "-m", "activexai", *line.split()],
                cwd=folder,
                env={"PYTHONPATH": root},
                check=True,
            )
            print(f"({time.perf_counter() - started:.1f} s)\n")


def main() -> None:
    chosen = options(__doc__, seeds=20, data=True)
    train, (clips, labels) = silhouettes.load(chosen.data)
    modules = {name: silhouettes.trained(make, *train) for name, make in NETWORKS.items()}
    accuracy = {
        name: float((module(clips).argmax(dim=1) == labels).float().mean())
        for name, module in modules.items()
    }
    sample = clips[np.random.default_rng(0).choice(len(clips), chosen.seeds, replace=False)]
    header = [
        "network",
        "accuracy",
        "tiles with figure",
        "proved",
        "why size",
        "why, s",
        "why not, s",
        "most s",
        "reading, s",
        "refuted",
    ]
    print_table(
        header, (proofs_row(name, module, sample, accuracy[name]) for name, module in modules.items())
    )
    header = ["network", "tested ⇒ rules", "calls", "held exactly", "true error of the rest"]
    print_table(header, (rules_row(name, module, sample) for name, module in modules.items()))
    whole_pipeline(silhouettes.trained(silhouettes.binarised, *train), sample[0])


if __name__ == "__main__":
    main()
