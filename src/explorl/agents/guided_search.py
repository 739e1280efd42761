"""Bayes-adaptive search, with a network in place of the rollouts."""

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.agents.bayes_search import MCBRL
from explorl.bayes.dirichlet import Dirichlet
from explorl.core import Array, Task
from explorl.models.search_tree import ROOT, GuidedTree
from explorl.neural import MLP, Adam
from explorl.neural.losses import cross_entropy_slopes, softmax

BATCH = 32
MAX_UPDATES, MAX_NUMBERS = 10_000, 100_000_000


class Adviser:
    """A network that learns from the latest searches what a search would find.

    Its outputs are a score for each action, and then a value, in multiples of `unit`.
    """

    def __init__(
        self,
        sizes: tuple[int, int, int],
        rng: Generator,
        unit: float,
        learning_rate: float,
        memory: int,
    ) -> None:
        n_inputs, hidden, n_actions = sizes
        self.rng, self.unit = rng, unit
        self.network = MLP([n_inputs, _checks.whole("hidden", hidden), n_actions + 1], rng)
        self.network.part(self.network.parameters, 1)[:] = 0  # it begins with no opinions
        self.optimiser = Adam(_checks.fraction("learning_rate", learning_rate))
        self.optimiser.start(self.network)
        memory = _checks.whole("memory", memory, high=MAX_NUMBERS // n_inputs)
        self.questions = np.zeros((memory, n_inputs), np.float32)
        self.shares, self.values = np.zeros((memory, n_actions)), np.zeros(memory)
        self.added = 0

    def ask(self, row: Array) -> tuple[Array, float]:
        """A chance for each action, and a value."""
        outputs = self.network.predict(row)
        return softmax(outputs[:, :-1])[0], float(outputs[0, -1]) * self.unit

    def remember(self, row: Array, shares: Array, value: float) -> None:
        """Keep what a search found, in place of the oldest finding."""
        slot = self.added % len(self.values)
        write(self.questions[slot], row[0])
        write(self.shares[slot], shares)
        self.values[slot] = value / self.unit
        self.added += 1

    def train(self) -> None:
        """One gradient step: cross-entropy for the shares, half the squared error for the value."""
        slots = (self.rng.random(BATCH) * min(self.added, len(self.values))).astype(np.int64)
        signals = self.network.forward(self.questions[slots])
        outputs, slopes = signals[-1], np.empty(signals[-1].shape)
        score_slopes = cross_entropy_slopes(outputs[:, :-1], self.shares[slots])
        for row in range(BATCH):
            write(slopes[row], score_slopes[row])
            slopes[row, -1] = (outputs[row, -1] - self.values[slots[row]]) / BATCH
        self.network.backward(signals, slopes)
        self.optimiser.step(self.network)


def write(target: Array, numbers: Array) -> None:
    """Copy numbers to the front of target. Assigning to a slice takes seconds more to compile."""
    for i in range(len(numbers)):
        target[i] = numbers[i]


class GuidedSearch(MCBRL):
    """MCBRL, with priors and leaf values from a network that learns from the searches.

    This is the book's own design, after AlphaGo Zero (Silver and others, 2017).

    Args:
        prior, simulations, gamma: As for `BayesSearch`.
        depth: How deep the tree may grow. The network values what lies beyond.
        c: PUCT's constant, in units of the range of the values in the tree.
        doubt: The share of each node's priors that is spread evenly, whatever the network says.
        hidden, learning_rate: The network's hidden units, and Adam's step size.
        memory, updates: How many searches it learns from, and its gradient steps after each.
    """

    tree: GuidedTree

    def __init__(
        self,
        task: Task,
        rng: Generator,
        prior: Dirichlet | None = None,
        simulations: int = 100,
        depth: int | None = None,
        c: float = 1.25,
        doubt: float = 0.25,
        hidden: int = 32,
        learning_rate: float = 0.003,
        memory: int = 200,
        updates: int = 2,
        gamma: float | None = None,
    ) -> None:
        c, doubt = _checks.non_negative("c", c), _checks.fraction("doubt", doubt)
        super().__init__(task, rng, prior, simulations, depth, c, gamma=gamma)
        self.n_states, self.n_actions = self.posterior.group.shape
        self.tree = GuidedTree(
            self.n_actions, self.simulations, self.tree.depth, self.gamma, c, doubt
        )
        self.updates = _checks.whole("updates", updates, low=0, high=MAX_UPDATES)
        sizes = self.n_states + 2 * self.n_actions, hidden, self.n_actions
        self.adviser = Adviser(sizes, rng, task.reward_span(), learning_rate, memory)

    def act(self, state: int) -> int:
        self.tree.clear()
        self.simulation += 1  # so that the last simulation's counts are no longer in use
        question = self.describe(state)
        self.estimate(state, self.tree.depth)
        self.search(state)
        action = self.tree.best_action(self.rng)
        shares = self.tree.tries[ROOT] / self.simulations
        self.adviser.remember(question, shares, self.tree.q[ROOT, action])
        for _ in range(self.updates):
            self.adviser.train()
        return action

    def estimate(self, state: int, steps: int) -> float:
        priors, value = self.adviser.ask(self.describe(state))
        if steps > 0:  # at the full depth no node is added
            self.tree.advise(priors, value)
        return value

    def describe(self, state: int) -> Array:
        """The network's inputs: a 1 for the state, and each action's mean reward and novelty."""
        row = np.zeros((1, self.n_states + 2 * self.n_actions), np.float32)
        row[0, state] = 1
        for action in range(self.n_actions):
            group, column = self.posterior.group[state, action], self.n_states + 2 * action
            belief = self.belief_about(group)
            belief.mean(group, self.chances)
            reward = 0.0
            for outcome in range(self.chances.shape[1]):
                reward += self.chances[group, outcome] * belief.reward[state, action, outcome]
            row[0, column] = reward / self.adviser.unit
            row[0, column + 1] = 1 / (1 + belief.totals[group])
        return row

    def belief_about(self, group: int) -> Dirichlet:
        """The real counts, or this simulation's copy if it has added to the group's."""
        return self.imagined if self.used_in[group] == self.simulation else self.posterior
