"""Means and their intervals."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Interval(NamedTuple):
    mean: Any
    low: Any
    high: Any


def mean_interval(samples: ArrayLike) -> Interval:
    """The mean over the first axis, with Student's 95% interval. One sample gives NaN ends."""
    from scipy.special import stdtrit

    samples = np.asarray(samples, float)
    if samples.ndim == 0 or len(samples) == 0:
        raise ValueError("mean_interval needs a list of one or more samples")
    count, mean = len(samples), samples.mean(axis=0)
    if count < 2:
        return Interval(mean, mean * np.nan, mean * np.nan)
    half_width = stdtrit(count - 1, 0.975) * samples.std(axis=0, ddof=1) / np.sqrt(count)
    return Interval(mean, mean - half_width, mean + half_width)
