"""Reading a network's outputs as chances, and the loss for training it so."""

import numpy as np

from explorl.core import Array


def softmax(scores: Array) -> Array:
    """For each row, chances in proportion to exp(score)."""
    top = scores[:, :1].astype(np.float64)
    for column in range(1, scores.shape[1]):  # max(axis=1) does not compile
        top = np.maximum(top, scores[:, column : column + 1])
    # Less the top score, exp cannot overflow. The floor keeps slow subnormal numbers away.
    weights = np.exp(np.maximum(scores - top, -30.0))
    chances: Array = weights / weights.sum(axis=1).reshape((-1, 1))
    return chances


def cross_entropy(scores: Array, targets: Array) -> float:
    """The rows' mean of -sum(target * log chance). Each row of targets sums to 1."""
    return float(-(targets * np.log(softmax(scores))).sum() / len(scores))


def cross_entropy_slopes(scores: Array, targets: Array) -> Array:
    """How fast `cross_entropy` rises with each score."""
    slopes: Array = (softmax(scores) - targets) / len(scores)
    return slopes
