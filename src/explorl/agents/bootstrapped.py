"""Exploring with an ensemble of Q-networks."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.agents.dqn import Replaying
from explorl.agents.fitted_q import FittedQ
from explorl.core import Array, Schedule, Task
from explorl.neural import Adam, WithPrior
from explorl.neural.network import Network
from explorl.strategies import greedy, random_action

MAX_MEMBERS = 50


class BootstrappedDQN(Replaying):
    """Bootstrapped DQN with randomized priors (Osband and others, 2016 and 2018).

    Several Q-networks learn side by side, each against its own target network. One of them, drawn
    at random, is obeyed for a whole episode. `best_action` follows their mean.

    Args:
        members: The number of networks.
        prior_scale: Each has a random network added to it that is never trained, this many times
            as large as a new network's outputs. Where there are no data, it keeps them apart.
        data_share: The chance that a member will ever learn from a given step.
        networks: Start from copies of these, in place of members, prior_scale, hidden and
            value_scale.

    The rest are `DQN`'s.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        members: int = 5,
        prior_scale: float = 3.0,
        data_share: float = 1.0,
        hidden: Sequence[int] = (64, 64),
        learning_rate: float | Schedule = 0.001,
        double: bool = True,
        target_rate: float = 0.05,
        target_every: int = 1,
        huber: float | None = None,
        memory: int = 50_000,
        batch_size: int = 64,
        warm_up: int = 1000,
        train_every: int = 2,
        gamma: float | None = None,
        value_scale: float | None = None,
        networks: Sequence[Network] | None = None,
    ) -> None:
        super().__init__(task, rng, memory, batch_size, warm_up, train_every, gamma)
        if networks is None:
            count = _checks.whole("members", members, high=MAX_MEMBERS)
            scale = self.scale_of_values(value_scale)
            networks = [self.new_member(hidden, scale, prior_scale) for _ in range(count)]
        self.networks = list(
            map(self.own_network, _checks.choices("networks", networks, MAX_MEMBERS))
        )
        rate, rules = self.falling(learning_rate), (double, target_rate, target_every, huber)
        self.members = tuple(
            FittedQ(each, Adam(rate), self.gamma, *rules) for each in self.networks
        )
        self.data_share = _checks.positive_fraction("data_share", data_share)
        self.masks = np.zeros((self.replay.capacity, len(self.members)), bool)
        self.leader = 0

    def new_member(self, hidden: Sequence[int], scale: float, prior_scale: float) -> WithPrior:
        trained, prior = self.new_network(hidden, scale), self.new_network(hidden, scale)
        prior.part(prior.parameters, prior.depth - 1)[:] *= _checks.non_negative(
            "prior_scale", prior_scale
        )
        return WithPrior(trained, prior)

    def begin_episode(self) -> None:
        self.leader = random_action(len(self.members), self.rng)

    def act(self, state: Any) -> int:
        q = self.members[self.leader].network.predict(self.row(state))
        return greedy(q, 0, self.rng)

    def learn(
        self, state: Any, action: int, reward: float, next_state: Any, terminated: bool
    ) -> None:
        slot = self.replay.add(state, action, reward, next_state, terminated)
        for k in range(len(self.members)):
            self.masks[slot, k] = self.rng.random() < self.data_share
        if self.is_time_to_train():
            batch = self.replay.sample(self.batch_size, self.rng)
            for k in range(len(self.members)):
                self.members[k].update(batch, self.masks[batch.slots, k] / self.batch_size)

    def best_action(self, state: Any) -> int:
        total = np.zeros((1, self.n_actions))
        for member in self.members:
            total += member.network.predict(self.row(state))
        return greedy(total, 0, self.rng)

    def values(self, states: Iterable[Any]) -> Array:
        """Action values by member, state and action."""
        rows = self.rows(states)
        return np.array([network.predict(rows) for network in self.networks])
