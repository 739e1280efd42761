"""Deep Q-networks."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.agents.fitted_q import FittedQ
from explorl.core import Array, Schedule, Strategy, Task
from explorl.neural import MLP, Adam, Replay, WithPrior
from explorl.neural.network import MAX_LAYERS
from explorl.schedules import Linear
from explorl.strategies import EpsilonGreedy, Greedy, greedy, own_copy

MAX_BATCH = 100_000


class Replaying:
    """What deep agents share: a replay buffer, a timetable for training, and their defaults."""

    def __init__(
        self,
        task: Task,
        rng: Generator,
        memory: int,
        batch_size: int,
        warm_up: int,
        train_every: int,
        gamma: float | None,
    ) -> None:
        _checks.instance("task", task, Task)
        self.task, self.rng, self.gamma = task, _checks.generator(rng), task.discount(gamma)
        self.replay = Replay(task, min(_checks.whole("memory", memory), task.steps or memory))
        self.batch_size = _checks.whole("batch_size", batch_size, high=MAX_BATCH)
        self.warm_up = _checks.whole("warm_up", warm_up, low=0)
        if (task.steps or np.inf) < self.warm_up:
            raise ValueError(f"It would never train: run for more than warm_up ({warm_up}) steps")
        self.train_every = _checks.whole("train_every", train_every)
        self.latest, self.n_actions = self.replay.inputs.room_for(1), task.n_actions

    def is_time_to_train(self) -> bool:
        return self.replay.added >= self.warm_up and self.replay.added % self.train_every == 0

    def row(self, state: Any) -> Array:
        """A state as a batch of one."""
        self.replay.inputs.put(self.latest, 0, state)
        return self.replay.inputs.rows(self.latest)

    def rows(self, states: Iterable[Any]) -> Array:
        """A reader's list of states as a batch."""
        states = list(states)
        if np.ndim(states) != self.latest.ndim:
            raise ValueError("Give a list of states. For just one, write values([state]).")
        return np.concatenate([self.row(state).copy() for state in states])

    def new_network(self, hidden: Sequence[int], value_scale: float, dropout: float = 0.0) -> MLP:
        inputs, widths = self.replay.inputs, _checks.choices("hidden", hidden, MAX_LAYERS - 2)
        sizes = inputs.n_inputs, *widths, self.n_actions
        return MLP(sizes, self.rng, dropout, inputs.scale, value_scale)

    def own_network(self, network: Any) -> Any:
        """A copy of a network that was given, drawing from this agent's rng."""
        if not isinstance(network, MLP | WithPrior):
            raise TypeError(f"Give a network, such as xl.neural.load(path), not {network!r}")
        needed = [self.replay.inputs.n_inputs, self.task.n_actions]
        if (found := network.sizes[[0, -1]].tolist()) != needed:
            raise ValueError(f"The network's inputs and outputs number {found}, not {needed}")
        trained = network.trained if isinstance(network, WithPrior) else network
        return copy.deepcopy(network, {id(trained.rng): self.rng})

    def scale_of_values(self, given: float | None) -> float:
        """By default a tenth of what the largest reward (or 1, if unknown) could add up to."""
        if given is not None:
            return _checks.number("value_scale", given, low=1e-30)
        largest = max(abs(self.task.min_reward), abs(self.task.max_reward))
        horizon = min(1 / max(1 - self.gamma, 0.001), self.task.max_steps or np.inf)
        return 0.1 * horizon * (largest if 0 < largest < np.inf else 1.0)

    def falling(self, learning_rate: float | Schedule) -> Schedule:
        """In a run of steps, a plain rate falls to 0 by the end. That lets the network settle."""
        rate = _checks.setting("learning_rate", learning_rate, _checks.non_negative)
        if not isinstance(rate, float):
            return rate  # type: ignore[no-any-return]
        if self.task.steps is None:
            return Linear(rate, rate, 1)
        return Linear(rate, 0, max(self.task.steps - self.warm_up, 0) // self.train_every + 1)


class DQN(Replaying):
    """DQN (Mnih and others, 2015): Q-learning with a network, a replay buffer and a target network.

    Args:
        strategy: By default epsilon falls from 1 to 0.05 in the first fifth of a run of steps, or
            else in 10,000 steps. With dropout, the default is `Greedy()`.
        hidden: The number of units in each hidden layer.
        dropout, weight_decay: Monte-Carlo dropout (Gal and Ghahramani, 2016): above 0, the
            network is trained with dropout, and each action is chosen under a fresh mask.
        learning_rate: Adam's. In a run of steps, a plain number falls to 0 by the end.
        double: Double DQN (van Hasselt and others, 2016): the network picks the next action, and
            the target network values it.
        target_rate, target_every: The target network moves this share of the way to the network,
            once in this many updates. The original copies it whole: a rate of 1, now and then.
        huber: An error beyond this, in units of reward, pulls no harder. None is the squared loss.
        memory, batch_size: The steps that are kept, and those drawn for each update.
        warm_up, train_every: The steps before the first update, and between updates.
        value_scale: The typical size of an action's value.
        network: Start from a copy of this, in place of hidden, dropout and value_scale.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        strategy: Strategy | None = None,
        hidden: Sequence[int] = (64, 64),
        dropout: float = 0.0,
        weight_decay: float = 0.0,
        learning_rate: float | Schedule = 0.002,
        double: bool = True,
        target_rate: float = 0.01,
        target_every: int = 1,
        huber: float | None = None,
        memory: int = 50_000,
        batch_size: int = 64,
        warm_up: int = 1000,
        train_every: int = 2,
        gamma: float | None = None,
        value_scale: float | None = None,
        network: MLP | None = None,
    ) -> None:
        super().__init__(task, rng, memory, batch_size, warm_up, train_every, gamma)
        if network is None:
            self.network = self.new_network(hidden, self.scale_of_values(value_scale), dropout)
        else:
            self.network = self.own_network(network)
        optimiser = Adam(self.falling(learning_rate), weight_decay)
        self.learner = FittedQ(
            self.network, optimiser, self.gamma, double, target_rate, target_every, huber
        )
        if strategy is None:
            epsilon = Linear(1, 0.05, (task.steps or 50_000) // 5 or 1)
            strategy = Greedy() if self.network.dropout else EpsilonGreedy(epsilon)
        self.strategy = own_copy(strategy, task)

    def act(self, state: Any) -> int:
        q = self.network.sample(self.row(state))
        return self.strategy.choose(q, 0, self.rng)

    def learn(
        self, state: Any, action: int, reward: float, next_state: Any, terminated: bool
    ) -> None:
        self.replay.add(state, action, reward, next_state, terminated)
        if self.is_time_to_train():
            batch = self.replay.sample(self.batch_size, self.rng)
            self.learner.update(batch, np.full(self.batch_size, 1 / self.batch_size))

    def best_action(self, state: Any) -> int:
        return greedy(self.network.predict(self.row(state)), 0, self.rng)

    def values(self, states: Iterable[Any]) -> Array:
        """A row of action values for each state."""
        return self.network.predict(self.rows(states))
