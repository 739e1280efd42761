"""Monte-Carlo tree search in the Bayes-adaptive MDP."""

import copy

import numpy as np
from numpy.random import Generator

from explorl import _checks
from explorl.agents.bayesian import Bayesian
from explorl.agents.q_learning import QLearning
from explorl.bayes.dirichlet import Dirichlet
from explorl.bayes.sampling import pick
from explorl.core import Task
from explorl.models.search_tree import MAX_SIMULATIONS, SearchTree, search_depth
from explorl.strategies import best_value


class RolloutPolicy:
    """Epsilon-greedy in a table that is Q-learned from the real steps alone."""

    def __init__(self, task: Task, rng: Generator, epsilon: float, gamma: float | None) -> None:
        self.rng, self.epsilon = rng, _checks.fraction("epsilon", epsilon)
        self.learner = QLearning(task, rng, alpha=0.2, gamma=gamma)
        self.chances = task.table(1 / task.n_actions)  # read thousands of times for each change

    def act(self, state: int) -> int:
        return pick(self.chances, state, self.rng)

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self.learner.learn(state, action, reward, next_state, terminated)
        q, n_actions = self.learner.q, self.chances.shape[1]
        best, ties = best_value(q, state), 0
        for other in range(n_actions):
            ties += q[state, other] == best
        for other in range(n_actions):
            greedy_share = (1 - self.epsilon) * (q[state, other] == best) / ties
            self.chances[state, other] = self.epsilon / n_actions + greedy_share


class BayesSearch(Bayesian):
    """Search a tree of histories before each step. A subclass says how outcomes are imagined.

    Args:
        simulations: How many futures to imagine before each action.
        depth: How far. By default, until the discount has fallen to 0.01.
        c: UCB's constant, in units of reward. By default, 1.5 times the rewards' span.
        epsilon: The share of a rollout's actions that are random.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        prior: Dirichlet | None,
        simulations: int,
        depth: int | None,
        c: float | None,
        epsilon: float,
        gamma: float | None,
    ) -> None:
        super().__init__(task, rng, prior, gamma)
        if gamma is None and task.gamma == 0:
            raise ValueError("A bandit's gamma is 0, so a search would be greedy. Give it a gamma.")
        self.simulations = _checks.whole("simulations", simulations, high=MAX_SIMULATIONS)
        depth, c = search_depth(depth, self.gamma), _checks.scaled("c", c, 1.5, task.reward_span)
        self.tree = SearchTree(task.n_actions, self.simulations, depth, self.gamma, c)
        self.rollout = RolloutPolicy(task, rng, epsilon, gamma)
        self.chances = np.zeros_like(self.posterior.counts)
        # Simulations are numbered, and each group remembers the last one that used it.
        self.simulation, self.used_in = 0, np.zeros(len(self.chances), np.int64)

    def act(self, state: int) -> int:
        self.tree.clear()
        self.search(state)
        return self.tree.best_action(self.rng)

    def search(self, state: int) -> None:
        for _ in range(self.simulations):
            self.simulation += 1
            self.begin_simulation()
            self.tree.simulate(self, state, self.rng)

    def begin_simulation(self) -> None:
        pass

    def imagine(self, state: int, action: int, depth: int) -> tuple[int, int, float, bool]:
        model = self.posterior
        k = self.imagine_outcome(model.group[state, action])
        step = state, action, k
        return model.next_state[step], k, model.reward[step], model.terminated[step]

    def imagine_outcome(self, group: int) -> int:
        raise NotImplementedError

    def is_first_use(self, group: int) -> bool:
        """True only the first time that this simulation asks about a group."""
        is_first, self.used_in[group] = self.used_in[group] != self.simulation, self.simulation
        return bool(is_first)

    def estimate(self, state: int, steps: int) -> float:
        """The return of a rollout."""
        total, weight = 0.0, 1.0
        for _ in range(steps):
            state, _, reward, ended = self.imagine(state, self.rollout.act(state), -1)
            total, weight = total + weight * reward, weight * self.gamma
            if ended:
                break
        return total

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self.posterior.observe(state, action, reward, next_state, terminated)
        self.rollout.learn(state, action, reward, next_state, terminated)
        self.steps += 1


class MCBRL(BayesSearch):
    """Monte-Carlo Bayesian RL (our reading of Vien and others, 2013): learn while imagining.

    Each simulation has its own copy of the counts, draws outcomes from their mean, and counts
    them. Rollouts are random unless `epsilon` says otherwise. The parameters are `BayesSearch`'s.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        prior: Dirichlet | None = None,
        simulations: int = 1000,
        depth: int | None = None,
        c: float | None = None,
        epsilon: float = 1.0,
        gamma: float | None = None,
    ) -> None:
        super().__init__(task, rng, prior, simulations, depth, c, epsilon, gamma)
        self.imagined = copy.deepcopy(self.posterior)

    def imagine_outcome(self, group: int) -> int:
        if self.is_first_use(group):
            self.imagined.copy_row(group, self.posterior)
        self.imagined.mean(group, self.chances)
        outcome = pick(self.chances, group, self.rng)
        self.imagined.add(group, outcome, 1.0)
        return outcome


class BAMCP(BayesSearch):
    """Bayes-adaptive Monte-Carlo planning (Guez, Silver and Dayan, 2012).

    Each simulation takes place in one world drawn from the posterior.

    Args:
        lazy: Draw a group's chances only when the simulation first needs them.
            The other parameters are `BayesSearch`'s.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        prior: Dirichlet | None = None,
        simulations: int = 1000,
        depth: int | None = None,
        c: float | None = None,
        epsilon: float = 0.5,
        lazy: bool = True,
        gamma: float | None = None,
    ) -> None:
        super().__init__(task, rng, prior, simulations, depth, c, epsilon, gamma)
        self.lazy = _checks.switch("lazy", lazy)

    def begin_simulation(self) -> None:
        if not self.lazy:
            for group in range(len(self.chances)):
                self.posterior.draw(group, self.chances, self.rng)

    def imagine_outcome(self, group: int) -> int:
        if self.lazy and self.is_first_use(group):
            self.posterior.draw(group, self.chances, self.rng)
        return pick(self.chances, group, self.rng)
