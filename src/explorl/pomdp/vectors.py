"""Values over beliefs, held as alpha vectors, and an agent that acts on them."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from explorl import _checks
from explorl.core import Array, Task
from explorl.planning import value_iteration
from explorl.pomdp.model import POMDP
from explorl.strategies import greedy


class AlphaVectors:
    """A set of plans. `vectors[i, state]` is plan i's value, and `actions[i]` its first action."""

    def __init__(self, vectors: ArrayLike, actions: ArrayLike) -> None:
        self.vectors, self.actions = np.array(vectors, float), np.array(actions, np.int64)

    def value(self, belief: ArrayLike) -> Any:
        """The best plan's value at a belief, or at each row of beliefs."""
        return self._scores(belief).max(axis=-1)

    def action(self, belief: ArrayLike) -> Any:
        """The best plan's first action at a belief, or at each row of beliefs."""
        return self.actions[self._scores(belief).argmax(axis=-1)]

    def _scores(self, belief: ArrayLike) -> Array:
        belief, size = np.asarray(belief, float), self.vectors.shape[1]
        fits = belief.shape[-1:] == (size,) and (belief >= 0).all()
        if not (fits and np.allclose(belief.sum(axis=-1), 1, atol=1e-4)):
            raise ValueError(f"A belief must be {size} chances that sum to 1")
        return np.asarray(belief @ self.vectors.T)

    def __repr__(self) -> str:
        return f"<AlphaVectors: {len(self.vectors):,} plans over {self.vectors.shape[1]:,} states>"


def project(model: POMDP, vectors: Array, action: int, observation: int) -> Array:
    """What each plan adds to a state's value, by being followed after this observation."""
    weighted = vectors * model.sensor[action, :, observation]
    return np.asarray(model.gamma * weighted @ model.transition[action].T)


def solve_qmdp(model: POMDP) -> AlphaVectors:
    """QMDP (Littman, Cassandra and Kaelbling, 1995): suppose that after one step all is seen.

    Its values are an upper bound.
    """
    return AlphaVectors(value_iteration(checked(model).mdp).q.T, range(len(model.actions)))


def checked(model: Any, task: Task | None = None) -> POMDP:
    """model, if it is a POMDP with the task's actions and observations."""
    if not isinstance(model, POMDP):
        raise TypeError(f"model must be a POMDP, such as xl.pomdp.tiger(), not {model!r}")
    if task and (task.n_states, task.n_actions) != (model.task.n_states, model.task.n_actions):
        raise ValueError("The agent's model must have the problem's actions and observations")
    return model


class BeliefAgent:
    """Keep the exact belief, and take the first action of the plan that is best there."""

    given = "the model"

    def __init__(self, task: Task, rng: Generator, model: POMDP, plans: AlphaVectors) -> None:
        _checks.instance("task", task, Task)
        self.rng, self.model, self.plans = rng, checked(model, task), plans
        if not isinstance(plans, AlphaVectors) or plans.vectors.shape[1] != len(model.states):
            raise TypeError("plans must be what a solver returns for this model")
        self.belief, self.spare = model.start.copy(), model.start.copy()
        self.scores = np.zeros((1, len(plans.vectors)))

    def begin_episode(self) -> None:
        self.believe(self.model.start)

    def act(self, observation: int) -> int:
        self.scores.fill(0.0)
        for plan in range(self.scores.shape[1]):
            for state in range(len(self.belief)):
                self.scores[0, plan] += self.belief[state] * self.plans.vectors[plan, state]
        return int(self.plans.actions[greedy(self.scores, 0, self.rng)])

    def learn(
        self, before: int, action: int, reward: float, observation: int, terminated: bool
    ) -> None:
        if self.model.advance(self.belief, action, observation, self.spare) == 0:
            raise ValueError("The agent met an observation that its model says is impossible")
        self.believe(self.spare)

    def believe(self, chances: Array) -> None:
        for state in range(len(chances)):
            self.belief[state] = chances[state]
