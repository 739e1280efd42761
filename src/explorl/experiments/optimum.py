"""The best that any agent could do in a run, in each metric."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from explorl.core import Environment
from explorl.envs.networked import Factored
from explorl.envs.pole import CartPole
from explorl.envs.table import TableEnv
from explorl.experiments.plan import Plan
from explorl.planning import best_actions, value_iteration

LONGEST_HORIZON, QUICK_OUTCOMES = 20_000, 1_000_000


class Optimum:
    """Exact yardsticks for a run's problems, worked out when they are first asked for."""

    def __init__(self, problems: Sequence[Environment], plan: Plan) -> None:
        self.problems, self.plan = problems, plan
        self.known: dict[tuple[int, str], float] = {}

    def by_seed(self, metric: str) -> list[float] | None:
        """Each seed's optimum, or None if a problem is not a plain table, or CartPole."""
        values = []
        for env in self.problems:
            if type(env) is CartPole and metric in ("return", "evaluated"):
                values.append(float(self.plan.episode_limit(env.task)))  # it can be kept up
                continue
            if type(env) is Factored and env.is_small(QUICK_OUTCOMES):
                env = env.table
            if not isinstance(env, TableEnv) or not env.follows_table():
                return None
            if (id(env), metric) not in self.known:
                self.known[id(env), metric] = self._solve(env, metric)
            values.append(self.known[id(env), metric])
        return values

    def _solve(self, env: TableEnv, metric: str) -> float:
        plan, task = self.plan, env.task
        limit = plan.task(task).max_steps or plan.length
        if plan.steps:
            limit = min(limit, plan.steps)
        if metric == "evaluated":
            return _best_total(env, plan.episode_limit(task), task.scoring_gamma)
        if metric == "return":
            return _best_total(env, limit, task.scoring_gamma)
        if metric == "length":
            return _length_of_best_policy(env, limit)
        return _best_rate(env, limit) if plan.steps else _best_total(env, limit, 1.0)


def _best_total(env: TableEnv, steps: int, gamma: float, charge: float = 0.0) -> float:
    """The best expected total over one episode of at most this many steps, less a charge a step."""

    def within(horizon: int) -> tuple[float, bool]:
        rewards = env.expected(env.reward) - charge
        best = value_iteration(env, gamma=gamma, horizon=horizon, rewards=rewards)
        return best.start_value, best.sweeps < horizon

    horizon = min(steps, LONGEST_HORIZON + 2 * len(env.states))
    total, settled = within(horizon)
    if settled or horizon == steps:
        return total
    if gamma < 1:
        return within(steps)[0]
    # By now each further step adds the same amount, so the rest is a straight line.
    half = horizon // 2
    return total + (steps - horizon) * (total - within(half)[0]) / (horizon - half)


def _best_rate(env: TableEnv, steps: int) -> float:
    """The best reward per step: the charge per step at which the best episode breaks even."""
    from scipy.optimize import brentq

    if not env.task.episodic:
        steps = 1 if len(env.states) == 1 else steps  # every pull of a bandit is alike
        return _best_total(env, steps, 1.0) / steps
    low, high = env.task.min_reward, env.task.max_reward
    profit = cache(partial(_best_total, env, steps, 1.0))
    if profit(low) <= 0 or profit(high) >= 0:
        return low if profit(low) <= 0 else high
    return float(brentq(profit, low, high, xtol=1e-10 * (high - low)))


def _length_of_best_policy(env: TableEnv, steps: int) -> float:
    """The mean length of an episode under the quickest of the best policies.

    Near a time limit the best action may depend on the clock. We keep to the first step's policy.
    """
    if not env.task.episodic:
        return float(steps)
    best = value_iteration(env, gamma=env.task.scoring_gamma, horizon=steps)
    cost = np.where(best_actions(best.q), -1.0, -np.inf)
    return -value_iteration(env, gamma=1, horizon=steps, rewards=cost).start_value
