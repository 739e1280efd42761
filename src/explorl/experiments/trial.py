"""One seed of a run: drive the loop in short slices, and keep what it logs."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from explorl._compile import Compiled
from explorl.core import Array, Environment
from explorl.envs.table import TableEnv
from explorl.experiments import checked
from explorl.experiments.loop import LONGEST_SLICE, NO_LIMIT, Loop
from explorl.experiments.plan import Plan

SLICE_SECONDS = 0.1  # compiled code ignores Ctrl-C, so it must come back often
FIRST_PACE = 16  # steps in a slice, until their cost is known


@dataclass
class Outcome:
    """What one seed produced."""

    agent: Any  # None, unless the plan keeps agents
    name: str
    given: str
    chooses_starts: bool
    step_rewards: Array | None
    episodes: list[Array]  # in pieces, a row for each: length, total reward, return, terminated
    evaluations: Array
    moves: list[tuple[Array, ...]]  # in pieces, if recorded: states, actions, next states
    seconds: float


class Driver:
    """Advances a loop in slices, and gathers its logs."""

    def __init__(self, loop: Loop, compiler: Compiled | None, pace: int = FIRST_PACE) -> None:
        self.loop, self.compiler = loop, compiler
        if not compiler and isinstance(loop.env, TableEnv):
            loop.env.speed_up_for_python()
            loop.step_rewards = memoryview(loop.step_rewards)  # type: ignore[arg-type, assignment]
        self.episode_logs: list[Array] = []
        self.move_logs: list[list[Array]] = []
        self.pace, self.safe_pace, self.seconds, self.bytes = pace, LONGEST_SLICE, 0.0, 0
        self.bind()
        if pace == FIRST_PACE:
            self.advance(0, 0)  # compiles now, so that it is not timed

    def bind(self) -> None:
        loop = self.loop
        self.advance = self.compiler.bind(loop) if self.compiler else partial(Loop.advance, loop)

    def run(self, steps: int, episodes: int, report: Callable[[int, int], None]) -> None:
        """Go on for this many steps or episodes, whichever comes first."""
        loop = self.loop
        while steps > 0 and episodes > 0:
            began = perf_counter()
            try:
                steps_done, episodes_done = self.advance(min(self.pace, steps), episodes)
            except (ArithmeticError, IndexError) as error:
                if self.compiler:
                    error.add_note("This was compiled code. Pass compiled=False to see the line.")
                raise
            if not loop.action_is_valid:
                actor = loop.agent if loop.learning else loop.player
                raise ValueError(
                    f"{type(actor).__name__} chose the action {loop.action!r} in state "
                    f"{loop.state}. Actions are whole numbers from 0 to {loop.n_actions - 1}."
                )
            needs_refit = loop.refitter.needs_refit
            if needs_refit:
                loop.agent.needs_refit = False
                loop.agent.refit()
            elapsed = perf_counter() - began
            self.seconds += elapsed
            if needs_refit:
                self.bind()
            self._set_pace(steps_done, elapsed)
            self._keep_logs(steps_done, episodes_done)
            steps, episodes = steps - steps_done, episodes - episodes_done
            report(steps_done, episodes_done)

    def _set_pace(self, steps: int, elapsed: float) -> None:
        # Steps may get dearer, as when training follows a warm-up, so the pace grows gradually.
        affordable = int(SLICE_SECONDS * steps / max(elapsed, 1e-9))
        self.pace = max(1, min(affordable, max(self.pace, 4 * steps), LONGEST_SLICE))
        self.safe_pace = max(1, min(self.safe_pace, affordable))

    def _keep_logs(self, steps: int, episodes: int) -> None:
        loop = self.loop
        if episodes:
            self.episode_logs.append(loop.episode_log[:episodes].copy())
            self.bytes += self.episode_logs[-1].nbytes
        if loop.record:
            logs = [log[:steps].copy() for log in (loop.states, loop.actions, loop.next_states)]
            self.move_logs.append(logs)
            self.bytes += sum(log.nbytes for log in logs)


class Trial:
    """A fresh agent in its own copy of an environment."""

    def __init__(
        self, env: Environment, make_agent: Any, plan: Plan, index: int, step_rewards: Array | None
    ) -> None:
        self.plan, self.rng, task = plan, plan.rng(index, "agent"), plan.task(env.task)
        self.agent = make_agent(task, self.rng)
        learning = plan.purpose != "evaluate"
        if learning:
            checked.agent(self.agent)
        if (plan.evaluate_every or not learning) and not hasattr(self.agent, "best_action"):
            raise TypeError(
                f"To be evaluated, {type(self.agent).__name__} needs a method best_action(state)"
            )
        if plan.evaluate_every or not learning:
            if hasattr(env, "why_not_evaluated"):
                raise ValueError(env.why_not_evaluated)
            if task.factor_sizes and task.n_states is None and hasattr(self.agent, "q"):
                raise ValueError("Evaluate a table of values on the problem with nothing missing")
        is_unplaced = plan.steps and step_rewards is None
        self.step_rewards = np.zeros(plan.bins) if is_unplaced else step_rewards
        self.training = Loop(
            copy.deepcopy(env),
            self.agent,
            plan.rng(index, "environment"),
            max_steps=task.max_steps or NO_LIMIT,
            learning=learning,
            record=plan.record,
            step_rewards=self.step_rewards,
            every=plan.every,
        )
        if plan.evaluate_every:
            rng, limit = plan.rng(index, "evaluation"), plan.episode_limit(env.task)
            self.testing = Loop(
                copy.deepcopy(env), self.agent, rng, max_steps=limit, learning=False
            )

    def run(
        self, compiler: Compiled | None, progress: Callable[[int], None], spare: int, pace: int
    ) -> Outcome:
        """Begin with slices of `pace` steps, and stop if the logs outgrow the spare bytes."""
        plan, trainer = self.plan, Driver(self.training, compiler, pace)

        def train(length: int) -> None:
            trainer.run(*((length, NO_LIMIT) if plan.steps else (NO_LIMIT, length)), report)

        def report(steps: int, episodes: int) -> None:
            progress(steps if plan.steps else episodes)
            if trainer.bytes > spare:
                raise plan.too_large("more room for its episodes and steps")

        evaluations = []
        if plan.evaluate_every:
            tester = Driver(self.testing, compiler)
            for _ in range(plan.length // plan.evaluate_every):
                train(plan.evaluate_every)
                evaluations.append(self._evaluate(tester, progress))
        train(plan.length - len(evaluations) * (plan.evaluate_every or 0))

        episodes = trainer.episode_logs
        length, total, score, _ = self.training.episode
        if length:  # the end of the run cut this episode off
            episodes.append(np.array([[length, total, score, False]], float))
        moves = list(zip(*trainer.move_logs, strict=True))
        agent, self.safe_pace = self.agent, trainer.safe_pace
        return Outcome(
            agent if plan.keep_agents else None,
            type(agent).__name__,
            str(getattr(agent, "given", "")),
            hasattr(agent, "restart_at"),
            self.step_rewards,
            episodes,
            np.array(evaluations),
            moves,
            trainer.seconds,
        )

    def _evaluate(self, tester: Driver, progress: Callable[[int], None]) -> float:
        if hasattr(self.agent, "refit"):
            tester.bind()
        # Breaking ties draws from the agent's rng. Winding it back leaves the run undisturbed.
        saved = self.rng.bit_generator.state
        tester.run(NO_LIMIT, self.plan.evaluate_episodes, lambda *_: progress(0))
        self.rng.bit_generator.state = saved
        logs, tester.episode_logs = tester.episode_logs, []
        return float(np.concatenate(logs)[:, 2].sum()) / self.plan.evaluate_episodes
