"""Q-learning's update, for a network in place of a table."""

import copy
import math

import numpy as np

from explorl import _checks
from explorl.core import Array
from explorl.neural.adam import Adam, blend
from explorl.neural.network import Network
from explorl.neural.replay import Batch


def first_best(q: Array, row: int) -> int:
    """q[row].argmax(), without the cost of making a view."""
    best = 0
    for action in range(1, q.shape[1]):
        best = action if q[row, action] > q[row, best] else best
    return best


class Diverged(RuntimeError):
    # Compiled code cannot format text, so the error carries a value and words itself.
    def __str__(self) -> str:
        return (
            f"The network's values reached infinity or NaN at update {self.args[0]:,}. The likely "
            "cause is too large a learning_rate. If not, look for huge or NaN observations or "
            "rewards, or lower the target_rate."
        )


class FittedQ:
    """A network that is fitted to Q-learning's targets, which come from a slow copy of itself."""

    def __init__(
        self,
        network: Network,
        optimiser: Adam,
        gamma: float,
        double: bool,
        target_rate: float,
        target_every: int,
        huber: float | None,
    ) -> None:
        self.network, self.target_network = network, copy.deepcopy(network)
        self.optimiser, self.gamma, self.updates = optimiser, gamma, 0
        optimiser.start(network)
        self.double = _checks.switch("double", double)
        self.target_rate = _checks.positive_fraction("target_rate", target_rate)
        self.target_every = _checks.whole("target_every", target_every)
        self.huber = math.inf if huber is None else _checks.number("huber", huber, low=1e-30)

    def targets(self, batch: Batch) -> Array:
        values = self.target_network.predict(batch.next_states)
        ranking = self.network.predict(batch.next_states) if self.double else values
        targets = batch.rewards.copy()
        for i in range(len(targets)):
            if not batch.terminated[i]:
                targets[i] += self.gamma * values[i, first_best(ranking, i)]
        return targets

    def update(self, batch: Batch, shares: Array) -> None:
        """Take a step down the loss: each step's share times half its squared error, summed."""
        targets, signals = self.targets(batch), self.network.forward(batch.states)
        q = signals[-1]
        slopes = np.zeros_like(q)  # the actions not taken have no target, and so no slope
        for i in range(len(targets)):
            error = q[i, batch.actions[i]] - targets[i]
            if not math.isfinite(error):
                raise Diverged(self.updates)
            slopes[i, batch.actions[i]] = shares[i] * min(max(error, -self.huber), self.huber)
        slopes /= self.network.output_scale**2  # errors count in the network's own units
        self.network.backward(signals, slopes)
        self.optimiser.step(self.network)

        self.updates += 1
        if self.updates % self.target_every == 0:
            blend(self.target_network.parameters, self.network.parameters, self.target_rate)
