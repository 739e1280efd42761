"""Monte-Carlo tree search over histories, with the tree in fixed arrays."""

import math
from typing import Protocol

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.core import Array
from explorl.strategies import greedy

ROOT, NONE = 0, -1
MAX_SIMULATIONS, MAX_DEPTH = 10_000_000, 100_000


def search_depth(depth: int | None, gamma: float) -> int:
    """depth if one is given, else the steps until the discount has fallen to 0.01."""
    if depth is not None:
        return _checks.whole("depth", depth, high=MAX_DEPTH)
    if gamma == 1:
        raise ValueError("With gamma 1, a search needs a depth")
    return min(math.ceil(math.log(0.01, max(gamma, 0.01))), MAX_DEPTH)


class World(Protocol):
    """What a search imagines with."""

    def imagine(self, state: int, action: int, depth: int) -> tuple[int, int, float, bool]:
        """Return the next state, what the agent sees, the reward and whether the episode ends."""

    def estimate(self, state: int, steps: int) -> float:
        """A guess at the return of the steps that are left, beyond the tree."""


class SearchTree:
    """UCT (Kocsis and Szepesvári, 2006). A node is a history of actions and of what was seen.

    Attributes:
        tries, q: For each node and action, the simulations that took it and their mean return.
        parent, action, seen: For each node below `size`, the step that leads to it.
    """

    def __init__(
        self, n_actions: int, simulations: int, depth: int, gamma: float, c: float
    ) -> None:
        self.depth, self.gamma, self.c = depth, gamma, c
        room = simulations + 1  # each simulation adds at most one node
        self.tries, self.q = np.zeros((room, n_actions), np.int64), np.zeros((room, n_actions))
        self.visits, self.parent, self.action, self.seen = np.zeros((4, room), np.int64)
        # The children of a node and action form a chain: the newest, then each one's elder.
        self.newest, self.elder = np.full((room, n_actions), NONE), np.full(room, NONE)
        self.path_rewards, self.scores = np.zeros(depth), np.zeros((1, n_actions))
        self.size = 1

    def clear(self) -> None:
        self.size = 1
        self.blank(ROOT)

    def simulate(self, world: World, state: int, rng: Generator) -> None:
        """Walk down the tree, add a node, guess the rest, and pass the return back up."""
        node, steps, future = ROOT, 0, 0.0
        while True:
            action = self.select(node, rng)
            state, seen, self.path_rewards[steps], ended = world.imagine(state, action, steps)
            steps += 1
            if ended or steps == self.depth:
                future = 0.0 if ended else self.beyond_depth(world, state)  # 0 in plain UCT
                break
            child = self.child(node, action, seen)
            if child == NONE:
                self.expand(node, action, seen)
                future = world.estimate(state, self.depth - steps)
                break
            node = child
        for step in range(steps - 1, -1, -1):
            future = self.path_rewards[step] + self.gamma * future
            self.visits[node] += 1
            self.tries[node, action] += 1
            self.q[node, action] += (future - self.q[node, action]) / self.tries[node, action]
            node, action = self.parent[node], self.action[node]

    def beyond_depth(self, world: World, state: int) -> float:
        return 0.0

    def select(self, node: int, rng: Generator) -> int:
        """UCB, as if the node were a bandit."""
        log_visits = math.log(max(self.visits[node], 1))
        for action in range(self.q.shape[1]):
            n = self.tries[node, action]
            bonus = self.c * math.sqrt(log_visits / n) if n > 0 else math.inf
            self.scores[0, action] = self.q[node, action] + bonus
        return greedy(self.scores, 0, rng)

    def best_action(self, rng: Generator) -> int:
        """Of the root's actions that were tried, one with the best mean."""
        for action in range(self.q.shape[1]):
            self.scores[0, action] = self.q[ROOT, action] if self.tries[ROOT, action] else -math.inf
        return greedy(self.scores, 0, rng)

    def child(self, node: int, action: int, seen: int) -> int:
        child = self.newest[node, action]
        while child != NONE and self.seen[child] != seen:
            child = self.elder[child]
        return int(child)

    def expand(self, node: int, action: int, seen: int) -> None:
        child = self.size
        self.size += 1
        self.blank(child)
        self.parent[child], self.action[child], self.seen[child] = node, action, seen
        self.elder[child], self.newest[node, action] = self.newest[node, action], child

    def blank(self, node: int) -> None:
        self.visits[node] = 0
        for action in range(self.q.shape[1]):
            self.tries[node, action], self.q[node, action], self.newest[node, action] = 0, 0, NONE


class GuidedTree(SearchTree):
    """PUCT, after Silver and others (2017): a search that spreads its tries as it is advised to.

    Whoever estimates a new node's value must also `advise` the tree about it.

    Attributes:
        priors: For each node, a chance for each action. A share `doubt` of it is spread evenly.
        guesses: For each node, the value that stands in for an action that has not been tried.
        lowest, highest: The range of the values that this search has met.
    """

    def __init__(
        self, n_actions: int, simulations: int, depth: int, gamma: float, c: float, doubt: float
    ) -> None:
        super().__init__(n_actions, simulations, depth, gamma, c)
        self.priors, self.guesses = np.zeros_like(self.q), np.zeros(len(self.q))
        self.doubt, self.lowest, self.highest = doubt, 0.0, 0.0

    def advise(self, priors: Array, value: float) -> None:
        """Give the newest node its priors, and a guess at its value."""
        node = self.size - 1
        self.guesses[node] = value
        for action in range(len(priors)):
            self.priors[node, action] = (1 - self.doubt) * priors[action] + self.doubt / len(priors)
        if node == ROOT:
            self.lowest = self.highest = value

    def beyond_depth(self, world: World, state: int) -> float:
        """The depth limits the tree and not the future, so the value there is estimated too."""
        return world.estimate(state, 0)

    def select(self, node: int, rng: Generator) -> int:
        weight = self.c * self.value_range(node) * math.sqrt(1 + self.visits[node])
        for action in range(self.q.shape[1]):
            n = self.tries[node, action]
            value = self.q[node, action] if n > 0 else self.guesses[node]
            self.scores[0, action] = value + weight * self.priors[node, action] / (1 + n)
        return greedy(self.scores, 0, rng)

    def value_range(self, node: int) -> float:
        """Widen the range to take in a node's values, and return its width."""
        for action in range(self.q.shape[1]):
            if self.tries[node, action] > 0:
                self.lowest = min(self.lowest, self.q[node, action])
                self.highest = max(self.highest, self.q[node, action])
        return self.highest - self.lowest or 1.0  # while all values tie, any width will do

    def best_action(self, rng: Generator) -> int:
        """The action tried most. One with few tries may owe its mean to luck."""
        return greedy(self.tries, ROOT, rng)
