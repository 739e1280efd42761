"""Delayed Q-learning: optimism with a guarantee, and no model."""

from numpy.random import Generator

from explorl import _checks
from explorl.core import Strategy, Task
from explorl.strategies import Greedy, best_value, greedy, own_copy


class DelayedQ:
    """Delayed Q-learning (Strehl, Li, Wiewiora, Langford and Littman, 2006).

    Values start at v_max, by default as high as they could be. A pair averages its targets m at a
    time, and its value drops to that average plus a margin, if the drop is at least one margin.
    The margin, the paper's epsilon 1, is in units of reward; by default 0.0001 of their span.

    Its steps grow with m / (1 - gamma): each batch takes a value only a little way down.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        m: int = 30,
        margin: float | None = None,
        v_max: float | None = None,
        gamma: float | None = None,
        strategy: Strategy | None = None,
    ) -> None:
        _checks.instance("task", task, Task)
        self.rng, self.gamma = rng, task.discount(gamma)
        self.strategy = Greedy() if strategy is None else own_copy(strategy, task)
        self.m = _checks.whole("m", m)
        self.margin = _checks.scaled("margin", margin, 1e-4, task.reward_span)
        self.q = task.table(task.optimistic_value(v_max, gamma))
        self.batch_total, self.batch_size = task.table(), task.table(0)
        self.batch_began, self.is_learning = task.table(0), task.table(True)
        self.time = self.last_change = 0

    def act(self, state: int) -> int:
        return self.strategy.choose(self.q, state, self.rng)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self.time += 1
        pair = state, action
        if self.batch_began[pair] <= self.last_change:
            self.is_learning[pair] = True
        if self.is_learning[pair]:
            if self.batch_size[pair] == 0:
                self.batch_began[pair] = self.time
            future = 0.0 if terminated else best_value(self.q, next_state)
            self.batch_total[pair] += reward + self.gamma * future
            self.batch_size[pair] += 1
            if self.batch_size[pair] == self.m:
                self.attempt_update(pair)

    def attempt_update(self, pair: tuple[int, int]) -> None:
        mean = self.batch_total[pair] / self.m
        if self.q[pair] - mean >= 2 * self.margin:
            self.q[pair], self.last_change = mean + self.margin, self.time
        elif self.batch_began[pair] > self.last_change:
            self.is_learning[pair] = False  # until some other value changes
        self.batch_total[pair], self.batch_size[pair] = 0.0, 0

    def best_action(self, state: int) -> int:
        return greedy(self.q, state, self.rng)
