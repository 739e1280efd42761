"""Learning from imagined steps as well as real ones."""

import copy
import math
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.agents.model_based import ModelBased
from explorl.agents.q_learning import QLearning
from explorl.core import Array, Schedule, Strategy, Task
from explorl.graphical.transitions import factor_sizes
from explorl.models.recall import Model, TableModel
from explorl.strategies import greedy, own_copy, random_action

NEVER = -1


class DynaQ:
    """Dyna-Q (Sutton, 1990): Q-learning, on each real step and then on some imagined ones.

    Args:
        planning_steps: The imagined steps for each real one.
        model: What to imagine with; by default `TableModel()`.
        kappa: Above 0 it is Dyna-Q+. An imagined step earns kappa sqrt(steps since it was tried).
            The other parameters are those of `QLearning`.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        planning_steps: int = 10,
        model: Model | None = None,
        kappa: float = 0.0,
        alpha: float | Schedule = 0.1,
        strategy: Strategy | None = None,
        gamma: float | None = None,
        initial_q: float | Literal["optimistic"] = 0.0,
    ) -> None:
        if model is not None and (isinstance(model, type) or not hasattr(model, "imagine")):
            raise TypeError(f"model must be an object such as TableModel(), not {model!r}")
        own: Any = TableModel() if model is None else copy.deepcopy(model)
        self.model = own
        task = self.numbered(task)
        self.rng, self.learner = rng, QLearning(task, rng, alpha, strategy, gamma, initial_q)
        self.planning_steps = _checks.whole("planning_steps", planning_steps, 0, 10**7)
        self.q, self.kappa = self.learner.q, _checks.non_negative("kappa", kappa)
        self.model.start(task)
        self.given = getattr(self.model, "given", "")
        self.generalises = getattr(self.model, "generalises", False)
        self.model.needs_refit = self.needs_refit = False
        self.steps, self.tried_at = 0, task.table(NEVER)
        self.pairs, self.n_pairs = np.zeros((self.q.size, 2), np.int64), 0
        self.is_listed = task.table(False)

    def numbered(self, task: Task) -> Task:
        """The task as the table of values sees it."""
        return task

    def act(self, state: Any) -> int:
        return self.learner.act(state)

    def learn(
        self, state: Any, action: int, reward: float, next_state: Any, terminated: bool
    ) -> None:
        self.learner.learn(state, action, reward, next_state, terminated)
        self.model.add(state, action, reward, next_state, terminated)
        self.remember(state, action)
        self.plan()

    def plan(self) -> None:
        for _ in range(self.planning_steps):
            row = random_action(self.n_pairs, self.rng)
            state, action = self.pairs[row, 0], self.pairs[row, 1]
            if self.generalises or self.tried_at[state, action] != NEVER:
                next_state, reward, terminated = self.model.imagine(state, action, self.rng)
            else:  # Dyna-Q+ supposes that an untried action does nothing
                next_state, reward, terminated = state, 0.0, False
            if self.kappa > 0:
                reward += self.kappa * math.sqrt(self.steps - max(self.tried_at[state, action], 0))
            self.learner.learn(state, action, reward, next_state, terminated)

    def remember(self, state: int, action: int) -> None:
        """List the pairs to plan from: this one, or all of this state's if they can be imagined."""
        self.steps += 1
        self.tried_at[state, action], self.needs_refit = self.steps, self.model.needs_refit
        for other in range(self.q.shape[1]):
            is_wanted = other == action or self.generalises or self.kappa > 0
            if is_wanted and not self.is_listed[state, other]:
                self.is_listed[state, other] = True
                self.pairs[self.n_pairs, 0], self.pairs[self.n_pairs, 1] = state, other
                self.n_pairs += 1

    def refit(self) -> None:
        self.model.refit()

    def best_action(self, state: int) -> int:
        return greedy(self.q, state, self.rng)


class PatchyDynaQ(DynaQ):
    """Dyna-Q on rows of readings with gaps. It acts as if each gap held its last reading.

    A table model must learn from those guesses too, but a DBN is told only what was seen.
    `best_action` takes a state's number, so evaluate it on the problem with nothing missing.
    """

    def numbered(self, task: Task) -> Task:
        _checks.instance("task", task, Task)
        sizes = list(factor_sizes(task)[0].values())
        if task.n_states is not None:
            raise ValueError("PatchyDynaQ needs rows of readings, as from sysadmin(missing=0.1)")
        self.n_values, self.held = np.array(sizes), np.zeros(len(sizes), np.int64)
        self.takes_gaps = hasattr(self.model, "add_readings")
        self.reader = self.model if self.takes_gaps else _NoReader()
        return replace(task, n_states=math.prod(sizes))

    def guess(self, readings: Array) -> int:
        state = 0
        for i in range(len(readings)):
            self.held[i] = readings[i] if readings[i] >= 0 else self.held[i]
            state = state * self.n_values[i] + self.held[i]
        return int(state)

    def act(self, readings: Array) -> int:
        return self.learner.act(self.guess(readings))

    def learn(
        self, before: Array, action: int, reward: float, after: Array, terminated: bool
    ) -> None:
        state, next_state = self.guess(before), self.guess(after)
        self.learner.learn(state, action, reward, next_state, terminated)
        if self.takes_gaps:
            self.reader.add_readings(before, action, reward, after, terminated)
        else:
            self.model.add(state, action, reward, next_state, terminated)
        self.remember(state, action)
        self.plan()


class _NoReader:
    """Compiled code needs a method to call, even on a branch that it never takes."""

    def add_readings(
        self, before: Array, action: int, reward: float, after: Array, terminated: bool
    ) -> None:
        pass


class PrioritizedSweeping(ModelBased):
    """Prioritized sweeping (Moore and Atkeson, 1993), from a table of zeros and with no optimism.

    Args:
        planning_steps: The most states to take from the queue after each real step.
        strategy: By default, EpsilonGreedy(0.1).

    Attributes:
        updates: How many action values it has recomputed.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        planning_steps: int = 10,
        strategy: Strategy | None = None,
        gamma: float | None = None,
        tolerance: float = 1e-4,
    ) -> None:
        _checks.instance("task", task, Task)
        budget = _checks.whole("planning_steps", planning_steps)
        super().__init__(task, rng, 0.0, gamma, own_copy(strategy, task), budget, tolerance)
        self.updates = 0

    def backup(self, state: int, action: int, v: Array) -> float:
        self.updates += 1
        return self.model.look_ahead(state, action, self.gamma, v)
