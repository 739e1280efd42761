"""To and from Gymnasium."""

import copy
import math
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.envs import toy_text
from numpy.random import Generator

from explorl import _checks
from explorl.core import Environment, Task
from explorl.display import figures
from explorl.envs.grid import Grid
from explorl.envs.table import TableEnv

_TABULAR = (toy_text.CliffWalkingEnv, toy_text.FrozenLakeEnv, toy_text.TaxiEnv)
_HARMLESS = (
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.TimeLimit,
)


def from_gymnasium(
    gym_env: gym.Env[Any, Any],
    gamma: float = 0.99,
    *,
    undiscounted: bool = False,
    reward_range: tuple[float, float] = (-math.inf, math.inf),
) -> Environment:
    """Use a Gymnasium environment with discrete actions.

    FrozenLake, CliffWalking and Taxi become tables with their own state numbers, so they can be
    solved exactly and run compiled. Any other environment, and any of those whose rules a wrapper
    or an option may have changed, is stepped through Gymnasium. Time limits carry over.

    Args:
        undiscounted: Score episodes by their plain total; agents still plan with gamma.
        reward_range: Bounds on a step's reward. A table knows its own.
    """
    if not isinstance(gym_env, gym.Env):
        raise TypeError(f"Pass an environment made by gymnasium.make(...), not {gym_env!r}")
    if not isinstance(gym_env.action_space, spaces.Discrete):
        raise ValueError(f"Actions must be Discrete, not {gym_env.action_space}")
    layers, core = [], gym_env
    while isinstance(core, gym.Wrapper):
        layers.append(core)
        core = core.env
    limits = [each._max_episode_steps for each in layers if isinstance(each, wrappers.TimeLimit)]
    task = {"gamma": gamma, "undiscounted": undiscounted, "max_steps": min(limits, default=None)}
    unchanged = all(type(layer) in _HARMLESS for layer in layers)
    if type(core) in _TABULAR and unchanged and not getattr(core, "fickle_passenger", False):
        return _table(core, task)
    return GymnasiumEnv(gym_env, min_reward=reward_range[0], max_reward=reward_range[1], **task)


def _table(core: Any, task: dict[str, Any]) -> TableEnv:
    n_states, n_actions = core.observation_space.n, core.action_space.n
    rows = [
        (state * n_actions + action, *outcome)
        for state in range(n_states)
        for action in range(n_actions)
        for outcome in core.P[state][action]
    ]
    names = ("pair", "probability", "next_state", "reward", "terminated")
    columns: dict[str, Any] = dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))
    start = core.initial_state_distrib
    return TableEnv(range(n_states), range(n_actions), start, **columns, **task)


class GymnasiumEnv:
    """A Gymnasium environment behind the `Environment` contract.

    It keeps its own state, so `step` continues from the last one, whatever state it is given.
    Discrete observations, and tuples of them, become state numbers; others become flat arrays.
    """

    interpreted = True

    def __init__(self, gym_env: gym.Env[Any, Any], **task: Any) -> None:
        self.gym_env, self.truncated = gym_env, False
        self.space: Any = gym_env.observation_space
        self.moves = cast(Any, gym_env.action_space)
        self.factors = _factors(self.space)
        if self.factors is not None:
            sizes = tuple(self.factors[1].tolist())
            task |= {"n_states": math.prod(sizes), "factor_sizes": sizes}
        else:
            task |= {"n_states": None, "observation_shape": (spaces.flatdim(self.space),)}
        self.task = Task(n_actions=int(self.moves.n), **task)

    def reset(self, rng: Generator) -> Any:
        self.truncated = False
        return self._state(self.gym_env.reset(seed=int(rng.integers(2**31)))[0])

    def step(self, state: Any, action: int, rng: Generator) -> tuple[Any, float, bool]:
        move = int(self.moves.start + action)
        observation, reward, terminated, self.truncated, _ = self.gym_env.step(move)
        return self._state(observation), float(reward), bool(terminated)

    def _state(self, observation: Any) -> Any:
        if self.factors is None:
            return np.array(spaces.flatten(self.space, observation), float)
        lowest, sizes = self.factors
        return int(np.ravel_multi_index(tuple(np.ravel(observation) - lowest), sizes))

    def __repr__(self) -> str:
        return f"<GymnasiumEnv: {self.gym_env.unwrapped}, gamma {self.task.gamma:g}>"


def _factors(space: spaces.Space[Any]) -> Any:
    """The lowest value and the size of each part of a discrete space; None for any other."""
    if isinstance(space, spaces.MultiDiscrete):
        return space.start.ravel(), space.nvec.ravel()
    parts = space.spaces if isinstance(space, spaces.Tuple) else (space,)
    discrete = [(part.start, part.n) for part in parts if isinstance(part, spaces.Discrete)]
    return np.array(discrete).T if len(discrete) == len(parts) else None


def to_gymnasium(env: Environment, render_mode: str | None = None) -> gym.Env[Any, Any]:
    """Offer one of our environments to code written for Gymnasium.

    It is truncated at the task's `max_steps`, if there is one. Grids render as "rgb_array".
    """
    _checks.instance("The environment's task", getattr(env, "task", None), Task)
    return _Exported(env, render_mode)


class _Exported(gym.Env[Any, Any]):
    def __init__(self, env: Environment, render_mode: str | None) -> None:
        modes = ["rgb_array"] if isinstance(env, Grid) else []
        if render_mode is not None and str(render_mode) not in modes:
            raise ValueError(f"render_mode must be one of {[None, *modes]}, not {render_mode!r}")
        self.metadata = {"render_modes": modes, "render_fps": 4}
        self.env: Any = copy.deepcopy(env)
        self.task, self.render_mode = env.task, render_mode
        self.action_space = spaces.Discrete(self.task.n_actions)
        if self.task.n_states is not None:
            self.observation_space = spaces.Discrete(self.task.n_states)
        elif self.task.observation_shape is not None:
            largest = np.finfo(float).max
            shape = self.task.observation_shape
            self.observation_space = spaces.Box(-largest, largest, shape, np.float64)
        else:
            raise ValueError("The task must give n_states or observation_shape")
        self.state: Any = None
        self.steps = 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.state, self.steps = self.env.reset(self.np_random), 0
        return copy.copy(self.state), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.state is None:
            raise gym.error.ResetNeeded("Call reset before step")
        if not self.action_space.contains(action):
            raise ValueError(f"The action {action!r} is not in {self.action_space}")
        self.state, reward, terminated = self.env.step(self.state, int(action), self.np_random)
        self.steps += 1
        truncated = self.steps == self.task.max_steps or getattr(self.env, "truncated", False)
        return copy.copy(self.state), float(reward), bool(terminated), bool(truncated), {}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return np.array(figures.capture(lambda: self.env.plot(path=[self.state])).image)
