"""The optimiser."""

from typing import Any

import numpy as np

from explorl import _checks
from explorl.core import Array, Schedule, value_at
from explorl.neural.network import Network

FLOOR = 1e-8
NEGLIGIBLE = 1e-15  # an idle unit's averages would sink to subnormal numbers, which are slow


class Adam:
    """Adam (Kingma and Ba, 2015): step by the gradient's recent mean, over its recent size.

    Call `start(network)` once, and `step(network)` after each `backward`. A schedule runs on the
    count of steps. `weight_decay` adds that multiple of the parameters to the gradient.
    """

    def __init__(self, learning_rate: float | Schedule = 0.001, weight_decay: float = 0.0) -> None:
        self.learning_rate: Any = _checks.setting(
            "learning_rate", learning_rate, _checks.non_negative
        )
        self.weight_decay = np.float32(_checks.non_negative("weight_decay", weight_decay))
        self.time = 0
        self.drift = self.power = np.zeros(0, np.float32)

    def start(self, network: Network) -> None:
        self.drift, self.power = (np.zeros_like(network.parameters) for _ in range(2))
        self.time = 0

    def step(self, network: Network) -> None:
        if len(self.drift) != len(network.parameters):
            raise ValueError("Call the optimiser's start(network) before its first step")
        gradient = self.weight_decay * network.parameters + np.float32(NEGLIGIBLE)
        gradient += network.gradient
        blend(self.drift, gradient, 0.1)
        blend(self.power, gradient**2, 0.001)

        rate = value_at(self.learning_rate, self.time)
        self.time += 1
        # Both averages began at 0, so at first they are too small, by these factors.
        drift_share, power_share = 1 - 0.9**self.time, 1 - 0.999**self.time
        direction = over_root(self.drift, self.power, power_share)
        add(network.parameters, -rate / drift_share, direction)


def over_root(drift: Array, power: Array, power_share: float) -> Array:
    size = np.sqrt(power / np.float32(power_share)) + np.float32(FLOOR)
    ratio: Array = np.divide(drift, size)
    return ratio


def add(total: Array, multiple: float, part: Array) -> None:
    total += np.float32(multiple) * part


def blend(average: Array, latest: Array, share: float) -> None:
    """Move an array this share of the way to another."""
    average *= np.float32(1 - share)
    add(average, share, latest)
