"""Teaching a table of credit to a classifier."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from explorl import _checks
from explorl.agents.query_based import QueryBased
from explorl.core import Array, Task
from explorl.models.features import feature_rows
from explorl.neural import MLP, Adam
from explorl.neural.losses import cross_entropy_slopes
from explorl.strategies import best_value, greedy

MAX_EPOCHS, MAX_SIGNALS = 1_000_000, 50_000_000


class DNNTreeSearch:
    """Dynamic neural network tree search, our reading of Yadav and Sachan (2014).

    Random episodes fill a table, and a classifier learns the table's best actions. Then the
    classifier acts, and is trained again whenever the table disagrees with it. Like the table, it
    is right only if moves are certain and free.

    Args:
        random_episodes: How many episodes fill the table before the network is first trained.
        hidden, learning_rate: The network's hidden units, and Adam's step size.
        epochs: The gradient steps in each training, each on the whole table.
        loop_removal, shortcuts, gamma: The table's, as for `QueryBased`.
        features: A row of inputs for each state. By default, the task's.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        random_episodes: int = 100,
        hidden: int = 64,
        learning_rate: float = 0.01,
        epochs: int = 300,
        loop_removal: bool = True,
        shortcuts: bool = False,
        gamma: float | None = None,
        features: ArrayLike | None = None,
    ) -> None:
        self.rng, self.table = rng, QueryBased(task, rng, loop_removal, shortcuts, gamma)
        self.q = self.table.q
        self.random_episodes = _checks.whole("random_episodes", random_episodes, low=0)
        if task.episodes is not None and task.episodes <= self.random_episodes:
            raise ValueError(
                f"The network is first trained after {random_episodes} random_episodes. "
                "Run for more episodes than that, or lower it."
            )
        self.epochs = _checks.whole("epochs", epochs, high=MAX_EPOCHS)
        self.inputs = standardised(feature_rows(task, features))
        self.given = "" if features is None else "features"
        hidden = _checks.whole("hidden", hidden, high=MAX_SIGNALS // len(self.q))
        self.network = MLP([self.inputs.shape[1], hidden, task.n_actions], rng)
        self.optimiser = Adam(_checks.fraction("learning_rate", learning_rate))
        self.optimiser.start(self.network)
        self.episodes = self.trainings = self.disagreements = 0
        self.is_wandering = True

    def begin_episode(self) -> None:
        self.table.begin_episode()
        self.is_wandering = self.episodes < self.random_episodes
        self.episodes += 1

    def act(self, state: int) -> int:
        best_credit = best_value(self.q, state)
        if self.is_wandering or best_credit == 0:
            self.is_wandering = True
            return self.table.act(state)
        if self.trainings > 0:
            action = self.best_action(state)
            if self.q[state, action] == best_credit:
                return action
            self.disagreements += 1
        self.train()
        return self.table.best_action(state)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        if self.is_wandering:
            self.table.learn(state, action, reward, next_state, terminated)

    def best_action(self, state: int) -> int:
        """The network's choice, with no help from the table."""
        return greedy(self.network.predict(self.inputs[state : state + 1]), 0, self.rng)

    def train(self) -> None:
        rows, targets = self.examples()
        for _ in range(self.epochs):
            signals = self.network.forward(rows)
            self.network.backward(signals, cross_entropy_slopes(signals[-1], targets))
            self.optimiser.step(self.network)
        self.trainings += 1

    def examples(self) -> tuple[Array, Array]:
        """Each credited state's inputs, and equal shares for its best actions."""
        states = np.flatnonzero(self.q.sum(axis=1))
        targets = np.zeros((len(states), self.q.shape[1]))
        for row in range(len(states)):
            best_credit, ties = best_value(self.q, states[row]), 0
            for action in range(self.q.shape[1]):
                ties += self.q[states[row], action] == best_credit
            for action in range(self.q.shape[1]):
                targets[row, action] = (self.q[states[row], action] == best_credit) / ties
        return self.inputs[states], targets


def standardised(rows: Array) -> Array:
    """Each column moved and stretched to a mean of 0 and a standard deviation of 1."""
    spread = rows.std(axis=0)
    scaled = (rows - rows.mean(axis=0)) / np.where(spread > 0, spread, 1)
    return np.ascontiguousarray(scaled, np.float32)
