"""Learning action values one step at a time: Q-learning and SARSA."""

from typing import Literal

from numpy.random import Generator

from explorl import _checks
from explorl.core import Schedule, Strategy, Task, value_at
from explorl.strategies import best_value, greedy, own_copy


class QLearning:
    """Q-learning (Watkins, 1989): move Q towards the reward plus the best value that follows.

    Args:
        alpha: The step size. A schedule runs on each entry's own count of updates, so
            `Inverse()` makes every entry the average of its targets.
        strategy, gamma: By default EpsilonGreedy(0.1), and the task's discount.
        initial_q: What the table starts at; "optimistic" is the most that an action can be worth.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        alpha: float | Schedule = 0.1,
        strategy: Strategy | None = None,
        gamma: float | None = None,
        initial_q: float | Literal["optimistic"] = 0.0,
    ) -> None:
        _checks.instance("task", task, Task)
        self.rng = rng
        self.alpha = _checks.setting("alpha", alpha, _checks.positive_fraction)
        self.strategy = own_copy(strategy, task)
        self.gamma = task.discount(gamma)
        if isinstance(initial_q, str):
            if initial_q != "optimistic":
                raise ValueError(f"initial_q must be a number or 'optimistic', not {initial_q!r}")
            _, initial_q = task.value_bounds(gamma)
        self.q = task.table(_checks.number("initial_q", initial_q))
        self.updates = task.table(0)

    def act(self, state: int) -> int:
        return self.strategy.choose(self.q, state, self.rng)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        future = 0.0 if terminated else best_value(self.q, next_state)
        target = reward + self.gamma * future
        alpha = self.step_size(state, action)
        self.q[state, action] += alpha * (target - self.q[state, action])

    def step_size(self, state: int, action: int) -> float:
        self.updates[state, action] += 1
        return value_at(self.alpha, self.updates[state, action] - 1)

    def best_action(self, state: int) -> int:
        return greedy(self.q, state, self.rng)


class Sarsa(QLearning):
    """SARSA (Rummery and Niranjan, 1994): use the value of the action that really comes next."""

    planned_state = planned_action = -1  # the move that the last update counted on, if any

    def begin_episode(self) -> None:
        self.planned_state = -1

    def act(self, state: int) -> int:
        if state == self.planned_state:
            return self.planned_action
        return self.strategy.choose(self.q, state, self.rng)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        future, self.planned_state = 0.0, -1
        if not terminated:
            self.planned_action = self.strategy.choose(self.q, next_state, self.rng)
            self.planned_state = next_state
            future = self.q[next_state, self.planned_action]
        target = reward + self.gamma * future
        alpha = self.step_size(state, action)
        self.q[state, action] += alpha * (target - self.q[state, action])
