"""Planning for the present belief alone, by simulation."""

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.core import Task
from explorl.models.search_tree import MAX_SIMULATIONS, SearchTree, search_depth
from explorl.pomdp.model import POMDP
from explorl.pomdp.vectors import checked
from explorl.strategies import random_action, weighted_action

TRIES_PER_PARTICLE = 20


class POMCP:
    """POMCP (Silver and Veness, 2010). The belief is a bag of sampled states, or particles.

    We simplify in one way: each step's search begins with an empty tree.

    Args:
        simulations: How many futures to imagine before each action.
        depth: How far. By default, until the discount has fallen to 0.01.
        c: UCB's constant, in units of reward. By default, the span of the returns to that depth.
    """

    given = "the model"

    def __init__(
        self,
        task: Task,
        rng: Generator,
        model: POMDP,
        simulations: int = 1000,
        depth: int | None = None,
        c: float | None = None,
        particles: int = 1000,
    ) -> None:
        _checks.instance("task", task, Task)
        _checks.instance("rng", rng, Generator)
        self.rng, self.model, self.gamma = rng, checked(model, task), model.gamma
        self.simulations = _checks.whole("simulations", simulations, high=MAX_SIMULATIONS)
        depth = search_depth(depth, self.gamma)
        weights = float((self.gamma ** np.arange(depth)).sum())
        c = _checks.scaled("c", c, weights, model.task.reward_span)
        self.tree = SearchTree(task.n_actions, self.simulations, depth, self.gamma, c)
        count = _checks.whole("particles", particles, high=MAX_SIMULATIONS)
        self.particles, self.spare = np.zeros((2, count), np.int64)
        # The action, observation and next state with which each simulation began
        self.openings, self.opened = np.zeros((self.simulations, 3), np.int64), 0
        self.begin_episode()

    def begin_episode(self) -> None:
        for i in range(len(self.particles)):
            self.particles[i] = self.model.mdp.reset(self.rng)

    def act(self, observation: int) -> int:
        self.tree.clear()
        self.opened = 0
        for _ in range(self.simulations):
            self.tree.simulate(self, self.any_particle(), self.rng)
        return self.tree.best_action(self.rng)

    def imagine(self, state: int, action: int, depth: int) -> tuple[int, int, float, bool]:
        next_state, observation, reward, ended = self.model.simulate(state, action, self.rng)
        if depth == 0 and not ended:
            row = self.openings[self.opened]
            row[0], row[1], row[2] = action, observation, next_state
            self.opened += 1
        return next_state, observation, reward, ended

    def estimate(self, state: int, steps: int) -> float:
        """The return of a rollout: random actions until the steps run out."""
        total, weight = 0.0, 1.0
        for _ in range(steps):
            action = random_action(self.tree.q.shape[1], self.rng)
            state, reward, ended = self.model.mdp.step(state, action, self.rng)
            total, weight = total + weight * reward, weight * self.gamma
            if ended:
                break
        return total

    def learn(
        self, before: int, action: int, reward: float, observation: int, terminated: bool
    ) -> None:
        if not terminated:
            found = self.gather(action, observation)
            for i in range(len(self.particles)):
                if found > 0:
                    self.particles[i] = self.spare[i % found]
                else:  # every particle was wrong, so go by the observation alone
                    self.particles[i] = self.state_that_shows(action, observation)
        self.opened = 0

    def gather(self, action: int, observation: int) -> int:
        """Fill spare with states that simulations reached by this step, and then with new ones."""
        found = 0
        for i in range(self.opened + TRIES_PER_PARTICLE * len(self.spare)):
            if i < self.opened:
                fits = self.openings[i, 0] == action and self.openings[i, 1] == observation
                state = self.openings[i, 2]
            else:
                state, seen, _, ended = self.model.simulate(self.any_particle(), action, self.rng)
                fits = seen == observation and not ended
            if fits:
                self.spare[found] = state
                found += 1
                if found == len(self.spare):
                    break
        return found

    def any_particle(self) -> int:
        return int(self.particles[random_action(len(self.particles), self.rng)])

    def state_that_shows(self, action: int, observation: int) -> int:
        state = weighted_action(self.model.sensor[action].T, observation, self.rng)
        if self.model.sensor[action, state, observation] == 0:
            raise ValueError("The agent met an observation that its model says is impossible")
        return state
