"""The class blend: greedy averaging with replacement (Caruana and others)."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from harness import metrics
from harness.metrics import Floats, ScoreName
from harness.scoring.score import Scorer

STEPS = 20
MOST_CANDIDATES = 100


def blend_weights(candidates: Sequence[Floats], scorer: Scorer, name: ScoreName) -> list[float]:
    """Each candidate's weight. They come best first, and the earlier of two equals is taken."""
    total = np.zeros(len(scorer.labels))
    picks: list[int] = []
    best_loss, best_size = np.inf, 1
    for size in range(1, STEPS + 1):
        losses = [
            metrics.loss(name, scorer.labels, (total + candidate) / size, scorer.cutoff)
            for candidate in candidates
        ]
        picks.append(int(np.argmin(losses)))
        total += candidates[picks[-1]]
        if min(losses) < best_loss - metrics.TOLERANCE:
            best_loss, best_size = min(losses), size
    times = Counter(picks[:best_size])
    return [times[index] / best_size for index in range(len(candidates))]
