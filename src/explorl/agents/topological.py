"""Learning in the order of the problem's graph: downstream components first.

Both agents are our reading of Dai, Strehl and Goldsmith (2008), from their abstract and from
Böttcher's summary.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.agents.q_learning import QLearning
from explorl.agents.r_max import RMax
from explorl.core import Array, Schedule, Strategy, Task
from explorl.models.components import UNSEEN, components, upsets
from explorl.models.counts import CountModel


class TopologicalRMax(RMax):
    """R-Max that replans one component at a time. It takes R-Max's parameters.

    The plan catches up in `act`, once the components have been found again.
    """

    def __init__(self, task: Task, rng: Generator, **r_max: Any) -> None:
        super().__init__(task, rng, **r_max)
        self.planner.rank[:], self.needs_refit = UNSEEN, False

    def act(self, state: int) -> int:
        self.planner.solve(self)
        return self.strategy.choose(self.q, state, self.rng)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        if self.model.tries[state, action] < self.m:
            self.model.add(state, action, reward, next_state, terminated)
            if not terminated and upsets(self.planner.rank, state, next_state):
                self.needs_refit = True
            if self.model.tries[state, action] == self.m:
                self.planner.revise(self, state, action)

    def refit(self) -> None:
        self.planner.rank[:] = components(self.model)


class TopologicalQ:
    """Q-learning that practises in one component at a time, downstream first.

    After `warm_up` ordinary episodes it makes a pass over the components that it has seen. A
    trial begins at a chosen state and ends on leaving that state's component; it counts as an
    episode. The last trial plays on to its end, and ordinary episodes resume until a new move
    changes the components.

    Args:
        tolerance, max_rounds: When a component is done; see `Rounds`. The tolerance is in units
            of reward, and by default 0.001 of the rewards' span.
        alpha, strategy, gamma, initial_q: As for `QLearning`.

    Attributes:
        resets, trial_steps: How many trials it has begun, and the steps that they took.
    """

    given = "resets to chosen states"

    def __init__(
        self,
        task: Task,
        rng: Generator,
        warm_up: int = 100,
        tolerance: float | None = None,
        max_rounds: int = 3,
        alpha: float | Schedule = 0.1,
        strategy: Strategy | None = None,
        gamma: float | None = None,
        initial_q: float = 0.0,
    ) -> None:
        _checks.instance("task", task, Task)
        if not task.episodic and task.max_steps is None:
            raise ValueError("TopologicalQ learns by episodes. Give this problem a max_steps.")
        self.learner = QLearning(task, rng, alpha, strategy, gamma, initial_q)
        self.model = CountModel(task)
        self.rng, self.q, self.time_limit = rng, self.learner.q, task.max_steps or -1
        self.warm_up = _checks.whole("warm_up", warm_up)
        tolerance = _checks.scaled("tolerance", tolerance, 1e-3, task.reward_span)
        self.rounds = Rounds(self.model.end, tolerance, _checks.whole("max_rounds", max_rounds))
        self.episodes = self.length = self.resets = self.trial_steps = 0
        self.restart_at, self.is_outdated, self.needs_refit = -1, True, False

    def begin_episode(self) -> None:
        self.episodes, self.length = self.episodes + 1, 0
        self.resets += self.rounds.are_running()

    def act(self, state: int) -> int:
        return self.learner.act(state)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        before = self.q[state, action]
        self.learner.learn(state, action, reward, next_state, terminated)
        self.model.add(state, action, reward, next_state, terminated)
        self.length += 1
        if not terminated and upsets(self.rounds.component, state, next_state):
            self.is_outdated = True
        is_over = terminated or self.length == self.time_limit
        if self.rounds.are_running():
            self.trial_steps += 1
            self.rounds.note_change(abs(self.q[state, action] - before))
            if is_over or self.rounds.lies_downstream(next_state):
                self.restart_at = self.rounds.next_start()
        elif is_over and self.is_outdated and self.episodes >= self.warm_up:
            self.needs_refit = True

    def refit(self) -> None:
        self.restart_at, self.is_outdated = self.rounds.begin(components(self.model)), False

    def best_action(self, state: int) -> int:
        return self.learner.best_action(state)


class Rounds:
    """Where the trials of a pass begin. A round is one trial from each state of a component.

    A component is done when a round changes no value by more than the tolerance. Under noise that
    may never happen, so it is also done after max_rounds.
    """

    def __init__(self, n_states: int, tolerance: float, max_rounds: int) -> None:
        self.tolerance, self.max_rounds = tolerance, max_rounds
        self.component = np.full(n_states, UNSEEN)
        self.order = np.full(n_states + 1, -1)  # the states, downstream first, and then -1
        self.opening = self.position = self.rounds_done = 0
        self.largest_change = 0.0

    def begin(self, component: Array) -> int:
        """Begin a pass, and return its first state."""
        self.component[:] = component
        seen = component.argsort(kind="stable")[(component == UNSEEN).sum() :]
        self.order[: len(seen)] = seen
        self.opening = self.position = 0
        return int(self.order[0])

    def are_running(self) -> bool:
        return bool(self.order[self.position] != -1)

    def lies_downstream(self, state: int) -> bool:
        return bool(UNSEEN < self.component[state] < self.component[self.order[self.opening]])

    def note_change(self, change: float) -> None:
        self.largest_change = max(self.largest_change, change)

    def next_start(self) -> int:
        """The state for the next trial, or -1 when the pass is over."""
        self.position += 1
        state, opener = self.order[self.position], self.order[self.opening]
        if state == -1 or self.component[state] != self.component[opener]:
            self.rounds_done += 1
            if self.largest_change <= self.tolerance or self.rounds_done == self.max_rounds:
                self.opening, self.rounds_done = self.position, 0
            self.position, self.largest_change = self.opening, 0.0
        return int(self.order[self.position])
