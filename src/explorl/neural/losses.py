"""Reading a network's outputs as chances, and the loss for training it so.

These are loops, because the same arithmetic on whole arrays takes many seconds more to compile.
"""

import math

import numpy as np

from explorl.core import Array

LOWEST = -30.0  # smaller chances would lead to subnormal numbers, which are slow


def softmax(scores: Array) -> Array:
    """For each row, chances in proportion to exp(score)."""
    chances = np.zeros(scores.shape)
    for row in range(len(scores)):
        top, total = scores[row].max(), 0.0  # less the top score, exp cannot overflow
        for column in range(scores.shape[1]):
            chances[row, column] = math.exp(max(scores[row, column] - top, LOWEST))
            total += chances[row, column]
        for column in range(scores.shape[1]):
            chances[row, column] /= total
    return chances


def cross_entropy(scores: Array, targets: Array) -> float:
    """The rows' mean of -sum(target * log chance). Each row of targets sums to 1."""
    return float(-(targets * np.log(softmax(scores))).sum() / len(scores))


def cross_entropy_slopes(scores: Array, targets: Array) -> Array:
    """How fast `cross_entropy` rises with each score."""
    if scores.shape != targets.shape:
        raise ValueError("There must be one target for each score")
    slopes = softmax(scores)
    for row in range(len(slopes)):
        for column in range(slopes.shape[1]):
            slopes[row, column] = (slopes[row, column] - targets[row, column]) / len(slopes)
    return slopes
