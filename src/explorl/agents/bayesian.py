"""Agents that keep a posterior, and act on an ordinary MDP made from it."""

from numpy.random import Generator

from explorl import _checks
from explorl.bayes.dirichlet import Dirichlet
from explorl.bayes.guess import Guess
from explorl.bayes.priors import own_copy
from explorl.core import Task
from explorl.strategies import greedy


class Bayesian:
    """Keep a posterior up to date. A subclass says how to act on it.

    Args:
        prior: One from `xl.bayes`. By default, a vague one that must learn the rewards too.
        gamma: By default, the task's.
    """

    def __init__(
        self, task: Task, rng: Generator, prior: Dirichlet | None = None, gamma: float | None = None
    ) -> None:
        _checks.instance("task", task, Task)
        self.rng, self.gamma, self.posterior = rng, task.discount(gamma), own_copy(prior, task)
        self.given = self.posterior.given
        self.best_guess = Guess(self.posterior, task, self.gamma)
        self.steps, self.guessed_at = 0, -1

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self.posterior.observe(state, action, reward, next_state, terminated)
        self.steps += 1

    def best_action(self, state: int) -> int:
        if self.guessed_at != self.steps:
            self.guessed_at = self.steps
            self.best_guess.take_mean()
            self.best_guess.solve()
        return greedy(self.best_guess.q, state, self.rng)


class BEB(Bayesian):
    """The Bayesian exploration bonus (Kolter and Ng, 2009): plan in the mean MDP, plus a bonus.

    Args:
        beta: The bonus is beta / (1 + the pair's counts). By default, half the rewards' span.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        prior: Dirichlet | None = None,
        beta: float | None = None,
        gamma: float | None = None,
    ) -> None:
        super().__init__(task, rng, prior, gamma)
        self.beta = _checks.scaled("beta", beta, 0.5, task.reward_span)
        self.guess = Guess(self.posterior, task, self.gamma)
        self.q = self.guess.q

    def act(self, state: int) -> int:
        self.guess.take_mean()
        for group in range(len(self.guess.bonus)):
            self.guess.bonus[group] = self.beta / (1 + self.posterior.prior_and_seen(group))
        self.guess.solve()
        return greedy(self.q, state, self.rng)


class Exploit(BEB):
    """Act as if the posterior's mean were the truth. It is BEB with no bonus."""

    def __init__(
        self, task: Task, rng: Generator, prior: Dirichlet | None = None, gamma: float | None = None
    ) -> None:
        super().__init__(task, rng, prior, 0.0, gamma)


class PSRL(Bayesian):
    """Posterior sampling (Strens, 2000): draw one MDP, and act for a while as if it were true.

    On a bandit it is Thompson sampling (1933).

    Args:
        period: The steps between draws; by default 1 / (1 - gamma). Each episode begins with one.
    """

    def __init__(
        self,
        task: Task,
        rng: Generator,
        prior: Dirichlet | None = None,
        period: int | None = None,
        gamma: float | None = None,
    ) -> None:
        super().__init__(task, rng, prior, gamma)
        usual = round(1 / max(1 - self.gamma, 1e-9))
        self.period = usual if period is None else _checks.whole("period", period)
        self.guess, self.next_draw = Guess(self.posterior, task, self.gamma), 0
        self.q = self.guess.q

    def begin_episode(self) -> None:
        self.next_draw = self.steps

    def act(self, state: int) -> int:
        if self.steps >= self.next_draw:
            self.guess.take_draw(self.rng)
            self.guess.solve()
            self.next_draw = self.steps + self.period
        return greedy(self.q, state, self.rng)
