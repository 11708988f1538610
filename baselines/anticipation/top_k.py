"""Converts next-action probabilities to top-5 predictions."""

from collections.abc import Sequence

from torch import Tensor

from baselines.actions import VerbNounPair


def select_top_actions(
    probabilities: Tensor, labels: Sequence[Sequence[VerbNounPair | None]]
) -> list[list[VerbNounPair]]:
    """Return each window's five most probable `labels` under `probabilities` [windows, classes].

    A class is padding if its label is None or absent.
    """
    rankings = probabilities.cpu().argsort(dim=1, descending=True, stable=True).tolist()
    return [
        [label for index in ranking if index < len(row) and (label := row[index])][:5]
        for ranking, row in zip(rankings, labels, strict=True)
    ]
