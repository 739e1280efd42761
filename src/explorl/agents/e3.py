"""E3: explicit explore or exploit."""

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.agents.model_based import BestGuess, planner_for
from explorl.core import Array, Task
from explorl.models import CountModel, Planner
from explorl.models.planner import EXACT
from explorl.strategies import best_value, greedy


class E3:
    """E3 (Kearns and Singh, 2002), in the form that tries exploring first.

    A state is known once each of its actions has m tries. Among known states the agent follows
    one of two plans for `horizon` steps at a time: it heads for an unknown state if its chance of
    getting there exceeds theta, and otherwise it collects reward.

    One simplification lets the plans be updated a piece at a time. The chance of getting there
    is not cut off at the horizon, but fades by 1 / horizon with each step.

    Args:
        horizon: By default 100, or the number of states if that is more.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        m: int = 40,
        theta: float = 0.01,
        horizon: int | None = None,
        gamma: float | None = None,
    ) -> None:
        _checks.instance("task", task, Task)
        self.rng, self.model = rng, CountModel(task)
        self.m, self.theta = _checks.whole("m", m), _checks.positive_fraction("theta", theta)
        horizon = max(100, self.model.end) if horizon is None else horizon
        self.horizon = _checks.whole("horizon", horizon, low=2)
        self.known, self.tries_left = np.zeros(self.model.end, bool), task.table(self.m)
        self.escape = Escape(self.model, self.known, self.horizon, self.theta)
        self.gamma, (self.v_min, _) = task.discount(gamma), task.value_bounds(gamma)
        self.planner = planner_for(self.model, task, gamma, self.v_min, EXACT)
        self.q, self.best_guess = self.planner.q, BestGuess(self.model, task, gamma)
        self.exploring, self.steps_left = True, 0

    def begin_episode(self) -> None:
        self.steps_left = 0

    def act(self, state: int) -> int:
        if not self.known[state]:
            self.steps_left = 0
            return greedy(self.tries_left, state, self.rng)
        if self.steps_left == 0:
            self.exploring = best_value(self.escape.q, state) > self.theta
            self.steps_left = self.horizon
        self.steps_left -= 1
        return greedy(self.escape.q if self.exploring else self.q, state, self.rng)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        if not self.known[state]:
            self.model.add(state, action, reward, next_state, terminated)
            self.tries_left[state, action] -= 1
            if best_value(self.tries_left, state) <= 0:
                self.known[state] = True
                self.escape.include(state)
                for each in range(self.q.shape[1]):
                    self.planner.replan(self, state, each)

    def backup(self, state: int, action: int, v: Array) -> float:
        """The plan for collecting reward, to which an unknown state is as bad as can be."""
        if not self.known[state]:
            return self.v_min
        return self.model.look_ahead(state, action, self.gamma, v)

    def best_action(self, state: int) -> int:
        return greedy(self.best_guess.values(), state, self.rng)


class Escape:
    """The plan for exploring: each action's chance of leading on to an unknown state in time."""

    def __init__(self, model: CountModel, known: Array, horizon: int, theta: float) -> None:
        self.model, self.known, self.fading = model, known, 1 - 1 / horizon
        self.planner = Planner(model, 1.0, tolerance=0.1 * theta / horizon, floor=0.0)
        self.q = self.planner.q

    def include(self, state: int) -> None:
        for action in range(self.q.shape[1]):
            self.planner.revise(self, state, action)
        self.planner.solve(self)

    def backup(self, state: int, action: int, v: Array) -> float:
        if not self.known[state]:
            return 1.0
        return self.fading * self.model.mean_next(state, action, v)
