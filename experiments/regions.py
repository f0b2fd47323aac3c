"""On the Weizmann silhouettes: a background shortcut, and fine tiles by refinement."""

from statistics import median

import numpy as np
import torch
from torch import nn

from activexai import Explainer, explain_all
from activexai.vocab import VideoTiles
from experiments import silhouettes
from experiments.common import options, print_table
from experiments.networks import labels_of

CLASSES, SIDE = len(silhouettes.ACTIONS), silhouettes.SIDE


def with_scenery(clips: torch.Tensor, scenes: torch.Tensor) -> torch.Tensor:
    """Each scene is a fixed texture, symmetric since training mirrors the clips."""
    textures = torch.rand(CLASSES, 1, SIDE // 4, SIDE // 2, generator=torch.Generator().manual_seed(0))
    textures = torch.cat([textures, textures.flip(3)], dim=3).repeat_interleave(4, dim=2) * 0.6
    return clips + (1 - clips) * textures[scenes]


def shortcut_row(name: str, train: tuple[torch.Tensor, ...], test: tuple[torch.Tensor, ...]) -> list[object]:
    """Both networks are asked about the same clips, in which the scene goes with the action."""
    torch.manual_seed(0)
    scenes = train[1] if name == "shortcut" else torch.randint(CLASSES, train[1].shape)
    module = silhouettes.trained(silhouettes.conv3d, with_scenery(train[0], scenes), train[1])
    clips, labels = with_scenery(*test), test[1]
    # A mask of the figure itself would leave its outline to be seen, so it is the figure's whole sweep, as a box.
    sweeps = (test[0] > 0).any(dim=1).numpy()
    boxes = sweeps.any(axis=2, keepdims=True) & sweeps.any(axis=1, keepdims=True)
    tiles = [
        VideoTiles(clip.numpy(), masks={"actor": box}, fill=0.3)
        for clip, box in zip(clips, boxes, strict=True)
    ]
    study = explain_all(module, tiles, truths=labels.tolist(), white_box=False, progress=False)
    right = [rate for rate in study.backgrounds if rate.right]
    return [
        name,
        f"{sum(rate.count for rate in right) / len(tiles):.0%}",
        f"{sum(rate.kept for rate in right)} of {sum(rate.count for rate in right)}",
        f"{sum(rate.low > 0.5 and not rate.blank for rate in right)} of {len(right)}",
        f"{study.calls / len(tiles):.1f}",
    ]


def refinement_rows(module: nn.Module, clips: torch.Tensor) -> list[list[object]]:
    rows, coarse = [], None
    for name, how in {
        "2×4×4": {},
        "8×16×16, refined": {"tiles": (8, 16, 16), "refine": True},
        "8×16×16": {"tiles": (8, 16, 16)},
    }.items():
        vocabularies = [VideoTiles(clip.numpy(), fill=0, **how) for clip in clips]
        whys = [Explainer(module, tiles, white_box=False, progress=False).why() for tiles in vocabularies]
        calls = np.array([why.calls for why in whys])
        coarse = calls if coarse is None else coarse
        kept = [
            labels_of(module, tiles, np.isin(np.arange(len(tiles)), why.variables)[None])[0] == why.label
            for tiles, why in zip(vocabularies, whys, strict=True)
        ]
        rows.append(
            [
                name,
                f"{sum(why.evidence.kind == 'tested' for why in whys)} of {len(whys)}",
                f"{sum(kept)} of {len(whys)}",
                f"{median(len(why.variables) for why in whys) / len(vocabularies[0]):.1%}",
                f"{np.median(calls):,.0f}",
                f"{np.median(calls / coarse):.1f}×, {max(calls / coarse):.1f}×",
            ]
        )
    return rows


def main() -> None:
    chosen = options(__doc__, seeds=20, data=True)
    train, test = silhouettes.load(chosen.data)
    header = [
        "network",
        "accuracy",
        "background alone keeps a right label",
        "classes flagged",
        "calls a clip",
    ]
    print_table(header, (shortcut_row(name, train, test) for name in ("clean", "shortcut")))
    sample = test[0][np.random.default_rng(0).choice(len(test[0]), chosen.seeds, replace=False)]
    header = ["tiles", "tested", "enough alone", "share of the clip", "calls", "ratio: median, worst"]
    print_table(header, refinement_rows(silhouettes.trained(silhouettes.conv3d, *train), sample))


if __name__ == "__main__":
    main()
