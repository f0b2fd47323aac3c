"""Anchors' claimed precision against the counted one, on binarised networks (Narodytska et al. 2019)."""

from collections import Counter
from pathlib import Path
from statistics import mean, median

import numpy as np
import torch
from torch import nn

from activexai import Explainer
from activexai.vocab import Table
from experiments.audits import Study
from experiments.common import options, print_table
from experiments.peers import make_importable
from experiments.silhouettes import Sign

WIDTHS = (25, 10)
#: So many anchors are counted by ApproxMC too.
CHECKED = 5


class BinaryLinear(nn.Linear):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Weights of ±1, trained with the straight-through gradient."""
        return nn.functional.linear(x, self.weight + (self.weight.sign() - self.weight).detach())


def trained(rows: torch.Tensor, labels: torch.Tensor) -> nn.Module:
    torch.manual_seed(0)
    blocks = [
        part
        for before, after in zip((rows.shape[1], *WIDTHS), WIDTHS, strict=False)
        for part in (BinaryLinear(before, after, bias=False), nn.BatchNorm1d(after), Sign())
    ]
    network = nn.Sequential(*blocks, BinaryLinear(WIDTHS[-1], 2, bias=False), nn.BatchNorm1d(2))
    optimiser = torch.optim.Adam(network.parameters(), 0.003)
    for _ in range(30):
        for batch in torch.randperm(len(rows)).tensor_split(len(rows) // 128):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(rows[batch]), labels[batch]).backward()
            optimiser.step()
    for place, layer in enumerate(network):
        if isinstance(layer, BinaryLinear):
            network[place] = nn.Linear(layer.in_features, layer.out_features, bias=False)
            network[place].weight.data = layer.weight.data.sign()
    return network.eval()


def counted_row(folder: Path, name: str, count: int) -> list[object]:
    study = Study(folder, name)
    encoder = study.model[0]

    def one_hot(rows: np.ndarray) -> np.ndarray:
        return encoder.transform(rows).astype(np.float32)

    def predict(rows: np.ndarray) -> np.ndarray:
        return network(torch.tensor(one_hot(rows))).argmax(dim=1).numpy()

    network = trained(torch.tensor(one_hot(study.train)), torch.tensor(study.train_labels))
    ends = np.cumsum(list(map(len, encoder.categories_)))
    groups = dict(
        zip(study.names, (part.tolist() for part in np.split(np.arange(ends[-1]), ends[:-1])), strict=True)
    )
    table, anchors, whole, near = Table(one_hot(study.data), one_hot=groups), study.anchors(predict), [], []
    claimed, misses = [], []
    for row in study.test[:count]:
        anchor, explainer = anchors(row), Explainer(network, table.at(one_hot(row[None])[0]), progress=False)
        features = [study.names[column] for column in anchor.features()]
        claimed.append(anchor.precision())
        whole.append(explainer.count(features))
        near.append(explainer.count(features, radius=len(groups) // 4))
        if len(misses) < CHECKED:
            misses.append(abs(explainer.count(features, method="approxmc").precision - whole[-1].precision))
    gaps = [
        [abs(own - one.precision) for own, one in zip(claimed, counts, strict=True)]
        for counts in (whole, near)
    ]
    return [
        name,
        f"{(predict(study.test) == study.test_labels).mean():.0%}",
        f"{mean(claimed):.2f}",
        f"{mean(one.precision for one in whole):.2f}",
        f"{mean(gaps[0]):.2f}, {max(gaps[0]):.2f}",
        f"{mean(gaps[1]):.2f} ({len(groups) // 4})",
        ", ".join(
            f"{number} {method}" for method, number in Counter(one.method for one in whole).most_common()
        ),
        f"{median(one.seconds for one in whole):.1f}",
        f"{max(misses):.3f}",
    ]


def main() -> None:
    chosen = options(__doc__, seeds=30, data=True)
    make_importable("tables")
    header = [
        "data",
        "accuracy",
        "claimed",
        "counted",
        "gap: mean, worst",
        "gap nearby (radius)",
        "counted by",
        "seconds",
        "ApproxMC is off by, at most",
    ]
    print_table(
        header, (counted_row(chosen.data, name, chosen.seeds) for name in ("adult", "lending", "recidivism"))
    )


if __name__ == "__main__":
    main()
