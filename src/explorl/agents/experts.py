"""Choosing among experts in a world that reacts."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.agents.panel import MAX_EXPERTS, as_agent, seat
from explorl.core import Schedule, Task, value_at
from explorl.strategies import greedy, random_action


class Experts:
    """The experts algorithm of de Farias and Megiddo (2004).

    It follows one expert for a phase, and scores each by its reward per step over all its phases.
    An expert's nth phase lasts n steps. As our own addition, an expert that has never been
    followed counts as the best, so that the sign of the rewards does not matter.

    Args:
        experts: Fixed policies or agents. A policy is an action, or an action for each state, or
            a row of chances for each state, or anything with a `best_action`. An agent is a
            recipe, as for `run`; it sees every step, whoever chose the action.
        epsilon: The chance that a phase follows a random expert, not the best. A schedule runs
            on the count of phases.
        phase_length: Makes every phase this long, to show why they must lengthen.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        experts: Iterable[Any] = (),
        epsilon: float | Schedule = 0.1,
        phase_length: int | None = None,
    ) -> None:
        _checks.instance("task", task, Task)
        listed = _checks.choices("experts", experts, MAX_EXPERTS)
        self.experts = [as_agent(expert, task, rng) for expert in listed]
        self.rng, self.panel = rng, seat(self.experts)
        self.epsilon = _checks.setting("epsilon", epsilon, _checks.fraction)
        self.fixed = 0 if phase_length is None else _checks.whole("phase_length", phase_length)
        self.phases, self.steps = np.zeros(len(listed), np.int64), np.zeros(len(listed), np.int64)
        self.totals, self.means = np.zeros(len(listed)), np.full((1, len(listed)), np.inf)
        self.followed = self.steps_left = self.phases_begun = 0
        self.needs_refit = False
        self.interpreted = any(getattr(each, "interpreted", False) for each in self.experts)
        self.given = ", ".join(sorted({getattr(each, "given", "") for each in self.experts} - {""}))

    def begin_episode(self) -> None:
        self.panel.begin_episode()

    def act(self, state: Any) -> Any:
        if self.steps_left == 0:
            self.begin_phase()
        return self.panel.act(self.followed, state)

    def begin_phase(self) -> None:
        if self.rng.random() < value_at(self.epsilon, self.phases_begun):
            self.followed = random_action(len(self.phases), self.rng)
        else:
            self.followed = greedy(self.means, 0, self.rng)
        self.phases_begun += 1
        self.phases[self.followed] += 1
        self.steps_left = self.fixed if self.fixed else self.phases[self.followed]

    def learn(
        self, state: Any, action: int, reward: float, next_state: Any, terminated: bool
    ) -> None:
        expert = self.followed
        self.totals[expert] += reward
        self.steps[expert] += 1
        self.means[0, expert] = self.totals[expert] / self.steps[expert]
        self.steps_left -= 1
        self.needs_refit = self.panel.learn(state, action, reward, next_state, terminated)

    def refit(self) -> None:
        for expert in self.experts:
            if getattr(expert, "needs_refit", False):
                expert.needs_refit = False
                expert.refit()

    def best_action(self, state: Any) -> Any:
        """The best action of the expert with the best mean."""
        return self.panel.best_action(greedy(self.means, 0, self.rng), state)
