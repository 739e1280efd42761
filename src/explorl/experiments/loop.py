"""The interaction loop. Every run and every evaluation is this code, compiled or not."""

from typing import Any

import numpy as np
from numpy.random import Generator

from explorl._compile import is_ours
from explorl.core import Array, Environment, is_index, put
from explorl.experiments.checked import with_checks

LONGEST_SLICE = 1 << 16
NO_LIMIT = 1 << 62


class _Nothing:
    """Stands in for the optional members that an agent or environment leaves out."""

    needs_refit = truncated = False

    def begin_episode(self) -> None:
        pass

    def act(self, state: Any) -> int:
        return 0

    best_action = act

    def learn(
        self, state: Any, action: int, reward: float, next_state: Any, terminated: bool
    ) -> None:
        pass

    def is_waiting(self) -> bool:
        return False

    def first_state(self, usual: Any) -> Any:
        return usual


class _Placer:
    """Begins episodes where an agent asks."""

    def __init__(self, agent: Any, env: Environment) -> None:
        if not getattr(env, "can_start_anywhere", False):
            raise TypeError(
                f"{type(agent).__name__} needs resets to chosen states. Tables allow them; another "
                "environment must set can_start_anywhere = True."
            )
        self.agent, self.n_states = agent, env.task.n_states or 0

    def is_waiting(self) -> bool:
        return bool(self.agent.restart_at != -1)

    def first_state(self, usual: int) -> int:
        if not self.is_waiting():
            return usual
        chosen, self.agent.restart_at = self.agent.restart_at, -1
        if not is_index(chosen, self.n_states):
            raise IndexError("An agent's restart_at must be a state, or -1")
        return int(chosen)


def _with(name: str, obj: Any) -> Any:
    return obj if hasattr(obj, name) else _Nothing()


def _give_flag(obj: Any, name: str) -> None:
    """A class may set its flag only when the time comes, and the loop must be watching by then."""
    if not hasattr(obj, name) and hasattr(obj, "__dict__"):
        vars(obj)[name] = False


class Loop:
    """An agent in an environment, advanced a slice at a time.

    Each slice overwrites `episode_log` and, when recording, `states`, `actions` and `next_states`.
    """

    def __init__(
        self,
        env: Environment,
        agent: Any,
        rng: Generator,
        *,
        max_steps: int,
        learning: bool,
        record: bool = False,
        step_rewards: Array | None = None,
        every: int = 1,
    ) -> None:
        self.env, self.state = env, env.reset(rng)
        if not is_ours(type(env)):
            self.env, self.state = with_checks(env, self.state)
            _give_flag(env, "truncated")
        if hasattr(agent, "refit"):
            _give_flag(agent, "needs_refit")
        # Whichever role is not in use is left empty, so that it need not be compiled.
        learner, player = (agent, None) if learning else (None, agent)
        self.agent, self.player = _with("learn", learner), _with("best_action", player)
        self.listener = _with("begin_episode", learner)
        self.refitter = _with("needs_refit", learner)
        self.places = hasattr(learner, "restart_at")
        self.placer = _Placer(learner, env) if self.places else _Nothing()
        self.rng = rng
        self.timer = _with("truncated", env)
        self.n_actions, self.discount = env.task.n_actions, env.task.scoring_gamma
        self.max_steps, self.learning, self.record = max_steps, learning, record

        self.action, self.action_is_valid = 0, True
        self.steps = 0
        self.episode = 0, 0.0, 0.0, 1.0  # its length, total and return so far; the next discount

        self.step_rewards, self.every = np.zeros(0) if step_rewards is None else step_rewards, every
        self.episode_log = np.empty((LONGEST_SLICE, 4))
        rows = LONGEST_SLICE if record else 0
        numbered = env.task.n_states is not None
        self.states = np.empty((rows, *np.shape(self.state)), np.int64 if numbered else float)
        self.actions, self.next_states = np.empty(rows, np.int64), np.empty_like(self.states)

    def advance(self, most_steps: int, most_episodes: int) -> tuple[int, int]:
        """Run until either limit, or a refit, is due. Return the steps and episodes done."""
        # Local names are much quicker than fields when this is interpreted.
        env, agent, rng, timer, refitter = self.env, self.agent, self.rng, self.timer, self.refitter
        learning, record, places, discount = self.learning, self.record, self.places, self.discount
        state, (length, total, score, weight) = self.state, self.episode
        step_rewards, before, logs_steps = self.step_rewards, self.steps, len(self.step_rewards) > 0
        steps = episodes = 0
        while steps < most_steps and episodes < most_episodes:
            if length == 0:
                state = self.placer.first_state(env.reset(rng) if before + steps else state)
                self.listener.begin_episode()
            action = agent.act(state) if learning else self.player.best_action(state)
            if not is_index(action, self.n_actions):
                self.action, self.action_is_valid = action, False
                break
            action = int(action)
            if record:
                put(self.states, steps, state)
                self.actions[steps] = action
            next_state, reward, terminated = env.step(state, action, rng)
            agent.learn(state, action, reward, next_state, terminated)

            if record:
                put(self.next_states, steps, next_state)
            if reward != 0:
                total, score = total + reward, score + weight * reward
                if logs_steps:
                    step_rewards[(before + steps) // self.every] += reward
            # Dropping a tiny weight avoids subnormal numbers, which are slow.
            weight = weight * discount if weight > 1e-300 else 0.0
            state, length, steps = next_state, length + 1, steps + 1
            is_cut_off = length == self.max_steps or timer.truncated
            if terminated or is_cut_off or (places and self.placer.is_waiting()):
                self.log_episode(episodes, length, total, score, terminated)
                episodes, length, total, score, weight = episodes + 1, 0, 0.0, 0.0, 1.0
            if refitter.needs_refit:
                break
        self.state, self.steps, self.episode = state, before + steps, (length, total, score, weight)
        return steps, episodes

    def log_episode(self, row: int, length: int, total: float, score: float, ended: bool) -> None:
        self.episode_log[row, 0] = length
        self.episode_log[row, 1] = total
        self.episode_log[row, 2] = score
        self.episode_log[row, 3] = ended
