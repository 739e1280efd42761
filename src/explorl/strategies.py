"""Ways to choose an action from a table of values.

The helpers loop over a row where NumPy would slice it, because compiled loops are faster.
A schedule given to a strategy runs on the count of that strategy's choices.
"""

import copy
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.core import Array, Schedule, Strategy, Task, value_at

NEGLIGIBLE = 1e-100  # chances that sank to 0 would pass through subnormal numbers, which are slow


def best_value(q: Array, state: int) -> float:
    """The largest value in a state's row."""
    best: float = q[state, 0]
    for action in range(1, q.shape[1]):
        best = max(best, q[state, action])
    return best


def random_action(n_actions: int, rng: Generator) -> int:
    """Any action, with equal chances."""
    return int(rng.random() * n_actions)  # a third of the cost of rng.integers


def greedy(q: Array, state: int, rng: Generator) -> int:
    """An action with the largest value. Ties break at random."""
    best, chosen, ties = q[state, 0], 0, 1
    for action in range(1, q.shape[1]):
        value = q[state, action]
        ties = 1 if value > best else ties + (1 if value == best else 0)
        chosen = action if value > best else chosen
        best = max(best, value)
    if ties > 1:
        skip = random_action(ties, rng)
        for action in range(q.shape[1]):
            if q[state, action] == best:
                if skip == 0:
                    return action
                skip -= 1
    return chosen


def weighted_action(weights: Array, state: int, rng: Generator) -> int:
    """An action drawn with chances in proportion to a row of weights."""
    total = 0.0
    for action in range(weights.shape[1]):
        total += weights[state, action]
    draw = rng.random() * total
    for action in range(weights.shape[1] - 1):
        draw -= weights[state, action]
        if draw < 0:
            return action
    return int(weights.shape[1] - 1)


@dataclass
class Greedy:
    """Always take an action that looks best."""

    def choose(self, q: Array, state: int, rng: Generator) -> int:
        return greedy(q, state, rng)


@dataclass
class Random:
    """Take any action at all, whatever the values."""

    def choose(self, q: Array, state: int, rng: Generator) -> int:
        return random_action(q.shape[1], rng)


@dataclass
class EpsilonGreedy:
    """With probability epsilon take any action at all; otherwise take a best one."""

    epsilon: float | Schedule = 0.1
    time = 0

    def __post_init__(self) -> None:
        self.epsilon = _checks.setting("epsilon", self.epsilon, _checks.fraction)

    def choose(self, q: Array, state: int, rng: Generator) -> int:
        epsilon = value_at(self.epsilon, self.time)
        self.time += 1
        if rng.random() < epsilon:
            return random_action(q.shape[1], rng)
        return greedy(q, state, rng)


class _NeedsStart:
    if not TYPE_CHECKING:  # which would then let any name pass

        def __getattr__(self, name):
            raise AttributeError(
                f"{type(self).__name__} has no {name!r}. To use it by hand, call start(task) first."
            )


class Softmax(_NeedsStart):
    """Boltzmann exploration (Luce, 1959): chances in proportion to exp(value / temperature).

    The temperature is in units of reward; by default it is a tenth of the rewards' span.
    """

    def __init__(self, temperature: float | Schedule | None = None) -> None:
        if temperature is not None:
            temperature = _checks.setting("temperature", temperature, _checks.non_negative)
        self.temperature: Any = temperature
        self.time = 0

    def start(self, task: Task) -> None:
        if self.temperature is None:
            self.temperature = 0.1 * task.reward_span()
        self.weights = np.zeros((1, task.n_actions))

    def choose(self, q: Array, state: int, rng: Generator) -> int:
        temperature = value_at(self.temperature, self.time)
        self.time += 1
        if temperature == 0:
            return greedy(q, state, rng)
        best = best_value(q, state)
        for action in range(q.shape[1]):
            self.weights[0, action] = math.exp((q[state, action] - best) / temperature)
        return weighted_action(self.weights, 0, rng)

    def __repr__(self) -> str:
        return f"Softmax(temperature={self.temperature})"


@dataclass
class Pursuit(_NeedsStart):
    """Pursuit (Thathachar and Sastry, 1985): chances that chase the greedy action at rate beta.

    A state's chances take their step just before each choice there.
    """

    beta: float = 0.01

    def __post_init__(self) -> None:
        self.beta = _checks.positive_fraction("beta", self.beta)

    def start(self, task: Task) -> None:
        self.chances = task.table(1 / task.n_actions)

    def choose(self, q: Array, state: int, rng: Generator) -> int:
        leader = greedy(q, state, rng)
        for action in range(q.shape[1]):
            target = 1.0 if action == leader else NEGLIGIBLE
            self.chances[state, action] += self.beta * (target - self.chances[state, action])
        return weighted_action(self.chances, state, rng)


class UCB(_NeedsStart):
    """UCB1 (Auer, Cesa-Bianchi and Fischer, 2002) in each state: value + c sqrt(ln t / n).

    Here n counts an action's tries and t the state's visits. c is in units of reward; by default
    it is sqrt(2) times the rewards' span, which is UCB1 as published.
    """

    def __init__(self, c: float | None = None) -> None:
        self.c: Any = None if c is None else _checks.non_negative("c", c)

    def start(self, task: Task) -> None:
        self.c = _checks.scaled("c", self.c, math.sqrt(2), task.reward_span)
        self.tries = task.table(0)
        self.visits = np.zeros(len(self.tries), np.int64)
        self.scores = np.zeros((1, task.n_actions))

    def choose(self, q: Array, state: int, rng: Generator) -> int:
        log_visits = math.log(max(self.visits[state], 1))
        for action in range(q.shape[1]):
            n = self.tries[state, action]
            bonus = self.c * math.sqrt(log_visits / n) if n > 0 else math.inf
            self.scores[0, action] = q[state, action] + bonus
        chosen = greedy(self.scores, 0, rng)
        self.tries[state, chosen] += 1
        self.visits[state] += 1
        return chosen

    def __repr__(self) -> str:
        return f"UCB(c={self.c})"


def own_copy(strategy: Strategy | None, task: Task) -> Strategy:
    """A started copy of strategy for one agent to keep. None means `EpsilonGreedy(0.1)`."""
    if strategy is None:
        return EpsilonGreedy()
    if isinstance(strategy, type) or not hasattr(strategy, "choose"):
        raise TypeError(
            "strategy must be an object with a choose method, such as EpsilonGreedy(0.1), "
            f"not {strategy!r}"
        )
    strategy = copy.deepcopy(strategy)
    if hasattr(strategy, "start"):
        strategy.start(task)
    return strategy
