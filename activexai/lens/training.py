"""Training a concept network until it reads few concepts."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from activexai.learn.shrink import thin
from activexai.lens.networks import ConceptNetwork, PsiNetwork

_BATCH = 1024
#: The shares of the steps between which a ψ network is pruned, and the share that follows the dropping of concepts.
_PRUNING, _REFITTING = (0.3, 0.8), 0.3
#: The training accuracy that may be given up for fewer concepts, and that makes another start needless.
_TOLERATED_LOSS = 0.003


class Trainer:
    """Equal rows are taken once, with the count of each label."""

    def __init__(self, concepts: NDArray[np.float32], codes: NDArray[np.intp], classes: int) -> None:
        rows, places = np.unique(concepts, axis=0, return_inverse=True)
        counts = np.zeros((len(rows), classes), np.float32)
        np.add.at(counts, (places, codes), 1 / len(codes))
        self._rows, self._shares = torch.tensor(rows), torch.tensor(counts)

    def best_of(
        self,
        make: Callable[[], ConceptNetwork],
        *,
        starts: int,
        steps: int,
        rate: float,
        penalty: float,
        fan_in: int,
    ) -> ConceptNetwork:
        """Another start follows only one that lost accuracy as it was made sparse, or never gained any."""
        trained, ceiling = list[ConceptNetwork](), float(self._shares.amax(dim=1).sum())
        majority = float(self._shares.sum(dim=0).max())
        for _ in range(starts):
            trained.append(network := make())
            network.used &= (self._rows != self._rows[0]).any(dim=0)
            peak = self._descend(network, steps, rate, penalty, fan_in)
            self._drop_concepts(network)
            self._descend(network, int(_REFITTING * steps), rate / 2, penalty / 4, None)
            if (accuracy := self._accuracy(network)) >= ceiling - _TOLERATED_LOSS or (
                accuracy >= peak - 0.02 and accuracy - majority > (ceiling - majority) / 2
            ):
                break
        best = max(
            trained, key=lambda one: self._accuracy(one) - _TOLERATED_LOSS * float(one.used.sum()) / 10
        )
        best.used &= best.importance() > 0
        return best

    def _descend(
        self, network: ConceptNetwork, steps: int, rate: float, penalty: float, fan_in: int | None
    ) -> float:
        """It returns the best accuracy on the way."""
        optimiser, peak = torch.optim.Adam(network.parameters(), rate, betas=(0.9, 0.99), fused=True), 0.0
        widest = max(max(weights.shape) for weights in network.parameters())
        for step in range(steps):
            done, rows, shares = step / steps, self._rows, self._shares
            if len(rows) > _BATCH:
                batch = torch.randint(len(rows), (_BATCH,))
                rows, shares = rows[batch], shares[batch] / shares[batch].sum()
            optimiser.param_groups[0]["lr"] = rate * min(1, 4 * (1 - done))
            optimiser.zero_grad()
            loss = -(shares * network(rows).log_softmax(dim=1)).sum()
            (loss + penalty * network.regulariser()).backward()
            optimiser.step()
            if step % 10 == 9 and done > _PRUNING[0]:
                peak = max(peak, self._accuracy(network))
                if fan_in is not None and isinstance(network, PsiNetwork):
                    left = max(0, (_PRUNING[1] - done) / (_PRUNING[1] - _PRUNING[0]))
                    network.prune(round(fan_in * max(1, widest / fan_in) ** left))
        if fan_in is not None and isinstance(network, PsiNetwork):
            network.prune(fan_in)
        return peak

    def _drop_concepts(self, network: ConceptNetwork) -> None:
        """Least important first, in runs that double while the accuracy stays."""
        floor, order = self._accuracy(network) - _TOLERATED_LOSS, network.importance().argsort()

        def enough(kept: NDArray[np.intp]) -> bool:
            network.used[:] = False
            network.used[kept] = True
            return self._accuracy(network) >= floor

        enough(thin(order[network.used[order]].numpy(), enough))

    @torch.no_grad()
    def _accuracy(self, network: ConceptNetwork) -> float:
        return float(self._shares.gather(1, network(self._rows).argmax(dim=1, keepdim=True)).sum())
