"""Exact answers, for problems whose transition table is known."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from explorl import _checks
from explorl._compile import unchecked
from explorl.core import Array, action_chances

if TYPE_CHECKING:
    from explorl.envs.table import TableEnv

MAX_SWEEPS = 1_000_000
ROUNDING = 4 * np.finfo(float).eps
TIE = 1e-7  # values closer than this share of their size are equal


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The best values, `q` and `v`, and a best action for each state, `policy`."""

    q: Array
    v: Array
    policy: Array
    start_value: float
    sweeps: int

    def best_action(self, state: int) -> int:
        return int(self.policy[state])

    def __repr__(self) -> str:
        return f"<Solution: start value {self.start_value:.6g}, after {self.sweeps:,} sweeps>"


def value_iteration(
    env: "TableEnv",
    *,
    gamma: float | None = None,
    horizon: int | None = None,
    tolerance: float = 1e-8,
    rewards: ArrayLike | None = None,
) -> Solution:
    """The best values and policy, by Bellman's value iteration.

    Args:
        gamma: A discount to use in place of the task's.
        horizon: Count only this many steps. The policy is then the one for the first step.
        tolerance: A bound on the error in every value. With gamma 1 there is no such bound, and
            sweeps go on until the values stop changing.
        rewards: Expected rewards for each state and action, in place of the table's.
    """
    env = checked_table(env)
    gamma = env.task.discount(gamma)
    tolerance = _checks.positive_fraction("tolerance", tolerance)
    if horizon is not None:
        limit = _checks.whole("horizon", horizon, low=0)
    elif gamma == 1 and not env.task.episodic:
        raise ValueError("This problem never ends, so it needs a gamma below 1, or a horizon")
    else:
        limit = MAX_SWEEPS if gamma < 1 else MAX_SWEEPS // 10 + len(env.states)
    q = env.task.table()
    v = np.zeros(len(q))
    rewards = env.expected(env.reward) if rewards is None else _per_pair(rewards, q.shape)
    # With no horizon, a sweep may use its own new values. That carries news further.
    new = v if horizon is None else v.copy()
    if horizon is None and gamma < 1:
        # If most steps cost something, start from paying that for ever. Distant states then
        # settle as soon as the news reaches them.
        v += min(0, np.median(rewards.max(axis=1)[env.acted_in])) / (1 - gamma)
    small_change = tolerance * (1 - gamma) / gamma if gamma > 0 else np.inf

    run_sweep = unchecked(sweep).bind(Outcomes(env))  # three times faster than with checks
    sweeps, patience = 0, len(v)
    if horizon is None and not env.terminated.any():
        sweeps = _leap_ahead(partial(run_sweep, rewards, gamma), gamma, v, q, small_change)
    while sweeps < limit:
        change, relative_change, size = run_sweep(rewards, gamma, v, new, q, sweeps % 2 == 1)
        v, new, sweeps = new, v, sweeps + 1
        if change <= max(small_change, ROUNDING * size):
            # Far from any reward the values are below every tolerance, yet they set the policy.
            patience -= 1
            if relative_change < TIE / 10 or patience == 0:
                break
    else:
        if horizon is None:
            raise ValueError(
                f"The values were still changing after {limit:,} sweeps with gamma {gamma}. "
                "Use a smaller gamma, or a horizon."
            )
    policy = _ending_policy(env, q) if gamma == 1 and horizon is None else q.argmax(axis=1)
    return Solution(q, v, policy, float(env.start @ v), sweeps)


def _per_pair(rewards: ArrayLike, shape: tuple[int, ...]) -> Array:
    given = np.asarray(rewards, float)
    if np.isnan(given).any() or given.shape not in ((), shape, (shape[0], 1), shape[1:]):
        raise ValueError(f"rewards must be numbers, with a row for each state: shape {shape}")
    return np.broadcast_to(given, shape).copy()


def _leap_ahead(run: Callable[..., Any], gamma: float, v: Array, q: Array, enough: float) -> int:
    """Improve v for a problem that never ends, for as long as this beats plain sweeps.

    A move that all the values made will recur for ever, times gamma each time (MacQueen, 1966).
    So it can be added in at once. Return the number of sweeps used.
    """
    new, sweeps, spread, before = v.copy(), 0, np.inf, np.inf
    while spread > enough and (sweeps < 5 or spread < 0.9 * gamma * before):
        run(v, new, q, False)
        moves = new - v
        least, most = moves.min(), moves.max()
        v[:] = new + np.clip(0, least, most) * gamma / (1 - gamma)
        sweeps, spread, before = sweeps + 1, most - least, spread
    return sweeps


def _ending_policy(env: "TableEnv", q: Array) -> Array:
    """With no discount, dawdling ties with progress. Of the best actions, take those that end."""
    chance_of_ending = np.where(best_actions(q), env.expected(env.terminated), -np.inf)
    soonest = value_iteration(env, gamma=0.99, rewards=chance_of_ending)
    never_paid = (soonest.v == 0) & ~np.isclose(q.max(axis=1), 0)
    if never_paid.any():
        raise ValueError(
            f"From state {env.states[never_paid.argmax()]!r} the best actions never end the "
            "episode, so its undiscounted value is in doubt. Use a gamma below 1, or a horizon."
        )
    return soonest.policy


def backup(
    table: "Outcomes", rewards: Array, gamma: float, v: Array, q: Array, state: int
) -> float:
    """The Bellman equation at one state: fill in its row of q, and return the best of it."""
    best, n_actions = -np.inf, q.shape[1]
    for action in range(n_actions):
        pair, future = state * n_actions + action, 0.0
        for outcome in range(table.first[pair], table.first[pair + 1]):
            future += table.weight[outcome] * v[table.next_state[outcome]]
        q[state, action] = rewards[state, action] + gamma * future
        best = max(best, q[state, action])
    return best


def sweep(
    table: "Outcomes", rewards: Array, gamma: float, v: Array, new: Array, q: Array, reverse: bool
) -> tuple[float, float, float]:
    """Back up every state, reading v and writing new.

    Return the largest change, the largest change as a share of its value, and the largest value.
    """
    change = relative_change = size = 0.0
    for position in range(len(v)):
        state = len(v) - 1 - position if reverse else position
        best = backup(table, rewards, gamma, v, q, state)
        moved = abs(best - v[state])
        change, size = max(change, moved), max(size, abs(best))
        relative_change = max(relative_change, moved / (abs(best) + 1e-300))
        new[state] = best
    return change, relative_change, size


class Outcomes:
    """The table as a sweep reads it: an outcome that ends the episode has weight 0."""

    def __init__(self, env: "TableEnv") -> None:
        # Unsigned indices spare compiled code the test for negative ones.
        self.first, self.next_state = env.first.astype(np.uint32), env.next_state.astype(np.uint32)
        self.weight = env.probability * ~env.terminated
        n_states, n_actions = env.task.table().shape
        sizes_agree = self.first.max() == len(self.weight) == len(self.next_state)
        covers_task = (
            len(self.first) == n_states * n_actions + 1 and self.next_state.max() < n_states
        )
        if not (sizes_agree and covers_task):
            raise ValueError("The table's arrays do not fit each other and the task")


def best_actions(q: Array) -> Array:
    """True for each action that is best in its row, up to rounding."""
    return np.asarray(np.isclose(q, q.max(axis=-1, keepdims=True), rtol=TIE, atol=0))


def evaluate_policy(env: "TableEnv", policy: ArrayLike, *, gamma: float | None = None) -> Array:
    """Each state's value under a policy, from one linear system.

    The policy gives an action for each state, or a row of action probabilities for each. With
    gamma 1, a state from which the episode may never end gets NaN.
    """
    env = checked_table(env)
    gamma = env.task.discount(gamma)
    return _solve(env, action_chances(env.task, policy), env.expected(env.reward), gamma, np.nan)


def expected_steps(env: "TableEnv", policy: ArrayLike) -> Array:
    """From each state, the mean number of steps until the episode ends; infinite if it may not."""
    env = checked_table(env)
    chances = action_chances(env.task, policy)
    return _solve(env, chances, env.acted_in[:, None], 1.0, np.inf)


def _solve(env: "TableEnv", policy: Array, rewards: Array, gamma: float, endless: float) -> Array:
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    n_states = len(policy)
    chance = policy.ravel().repeat(np.diff(env.first)) * env.probability * ~env.terminated
    by_state = (
        chance,
        env.next_state.astype(np.int32),
        env.first[:: env.n_actions].astype(np.int32),
    )
    moves = sparse.csr_array(by_state, shape=(n_states, n_states))
    moves.eliminate_zeros()
    solvable = np.ones(n_states, bool)
    if gamma == 1:
        can_end = _leads_to(moves, (policy * env.expected(env.terminated)).any(axis=1))
        solvable = ~_leads_to(moves, ~can_end)
    system = sparse.eye_array(solvable.sum()) - gamma * moves[solvable][:, solvable]
    values = np.full(n_states, endless)
    solved = spsolve(system.tocsc(), (policy * rewards).sum(axis=1)[solvable])
    values[solvable] = solved + 0.0  # turns -0.0 into 0.0
    return values


def _leads_to(moves: Any, targets: Any) -> Array:
    from scipy.sparse.csgraph import dijkstra

    distance = dijkstra(moves.T, indices=np.flatnonzero(targets), min_only=True)
    return np.asarray(np.isfinite(distance))


def checked_table(env: "TableEnv") -> "TableEnv":
    """env if it is a table, or the table of a factored problem."""
    env = env.table if isinstance(getattr(type(env), "table", None), property) else env  # type: ignore[attr-defined]
    if not hasattr(env, "next_state") or isinstance(env, type):
        raise TypeError(
            f"Exact planning needs a transition table, and {env!r} is not one. Pass a maze, or "
            "what xl.tabulate or xl.from_gymnasium returns for a small discrete problem."
        )
    if not env.follows_table():
        raise TypeError(
            f"{type(env).__name__} has its own step or reset, so its table may not describe it. "
            "To solve it exactly, describe it to xl.tabulate."
        )
    return env
