"""Three small video networks, trained on the Weizmann silhouettes and tested on people they never saw."""

from pathlib import Path

import numpy as np
import torch
from scipy.io import loadmat
from torch import nn

FRAMES, SIDE = 8, 16
ACTIONS = ["bend", "jack", "jump", "pjump", "run", "side", "skip", "walk", "wave1", "wave2"]
UNSEEN = ("lyova", "moshe", "shahar")
_FRAME_STEP = 3


def centred_clips(mask: np.ndarray, stride: int) -> list[np.ndarray]:
    """Windows of one video, cropped round the figure, facing either way, and scaled to FRAMES × SIDE × SIDE."""
    video = np.moveaxis(mask, 2, 0) > 0
    video = video[video.any(axis=(1, 2))]
    rows = np.flatnonzero(video.any(axis=(0, 2)))
    half, middle = 40, (rows[0] + rows[-1]) // 2
    padded = np.pad(video, ((0, 0), (half, half), (half, half)))
    centres = [int(np.nonzero(frame)[1].mean()) for frame in video]
    crops = np.array(
        [
            frame[middle : middle + 2 * half, x : x + 2 * half]
            for frame, x in zip(padded, centres, strict=True)
        ]
    )
    small = crops.reshape(len(crops), SIDE, 5, SIDE, 5).mean(axis=(2, 4), dtype=np.float32)
    span = (FRAMES - 1) * _FRAME_STEP + 1
    return [small[start : start + span : _FRAME_STEP] for start in range(0, len(small) - span + 1, stride)]


def load(data: Path) -> tuple[tuple[torch.Tensor, torch.Tensor], tuple[torch.Tensor, torch.Tensor]]:
    """Clips and labels for training, and for the unseen people."""
    masks = loadmat(data / "silhouettes/weizmann_masks.mat")["original_masks"][0, 0]
    parts: dict[bool, list[tuple[np.ndarray, int]]] = {False: [], True: []}
    for name in masks.dtype.names:
        person, action = name.split("_")
        label = ACTIONS.index(action if action in ACTIONS else action[:-1])  # one person has two takes
        unseen = person in UNSEEN
        parts[unseen] += [(clip, label) for clip in centred_clips(masks[name], 4 if unseen else 1)]
    train, test = (
        (torch.tensor(np.array([clip for clip, _ in part])), torch.tensor([label for _, label in part]))
        for part in parts.values()
    )
    return train, test


def conv3d() -> nn.Module:
    convolutions = [nn.Conv3d(1, 8, 3, 2, 1), nn.ReLU(), nn.Conv3d(8, 16, 3, 2, 1), nn.ReLU()]
    return nn.Sequential(
        nn.Unflatten(1, (1, FRAMES)),
        *convolutions,
        nn.Flatten(),
        nn.Linear(512, 20),
        nn.ReLU(),
        nn.Linear(20, 10),
    )


class CnnLstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.frame = nn.Sequential(
            nn.Conv2d(1, 6, 4, 2, 1), nn.ReLU(), nn.Flatten(), nn.Linear(384, 24), nn.ReLU()
        )
        self.lstm, self.head = nn.LSTM(24, 24, batch_first=True), nn.Linear(24, 10)

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        features = self.frame(clips.reshape(-1, 1, SIDE, SIDE)).reshape(len(clips), FRAMES, -1)
        return self.head(self.lstm(features)[0].mean(dim=1))


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.position = nn.Linear(SIDE * SIDE, 24), nn.Parameter(torch.zeros(FRAMES, 24))
        self.encoder, self.head = nn.TransformerEncoderLayer(24, 2, 48, batch_first=True), nn.Linear(24, 10)

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.head(self.encoder(self.embed(clips.flatten(2)) + self.position).mean(dim=1))


class Sign(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Trained with the straight-through gradient."""
        clipped = x.clamp(-1, 1)
        return clipped + (x.sign() - clipped).detach() if self.training else x.sign()


def binarised() -> nn.Module:
    convolution = [nn.Conv3d(1, 6, (2, 4, 4), (2, 4, 4)), nn.BatchNorm3d(6), Sign()]
    return nn.Sequential(nn.Unflatten(1, (1, FRAMES)), *convolution, nn.Flatten(), nn.Linear(384, 10))


def trained(
    make: type[nn.Module], clips: torch.Tensor, labels: torch.Tensor, *, epochs: int = 30
) -> nn.Module:
    """Trained with mirrored and shifted copies."""
    torch.manual_seed(0)
    module = make()
    optimiser = torch.optim.AdamW(module.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=epochs * -(-len(clips) // 64))
    for _ in range(epochs):
        for batch in torch.randperm(len(clips)).split(64):
            inputs = torch.where(torch.rand(len(batch), 1, 1, 1) < 0.5, clips[batch], clips[batch].flip(3))
            inputs = inputs.roll(int(torch.randint(-1, 2, ())), 2) * (
                0.7 + 0.6 * torch.rand(len(batch), 1, 1, 1)
            )
            optimiser.zero_grad()
            nn.functional.cross_entropy(module(inputs), labels[batch], label_smoothing=0.05).backward()
            optimiser.step()
            schedule.step()
    return module.eval()
