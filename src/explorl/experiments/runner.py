"""Run agents over many seeds."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from explorl.core import AgentFactory, Environment, EnvironmentFactory, Task
from explorl.experiments import checked
from explorl.experiments.entrant import Entrant
from explorl.experiments.plan import Plan
from explorl.experiments.result import Result
from explorl.experiments.study import Study


def run(
    env: Environment | EnvironmentFactory,
    agent: AgentFactory,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    seeds: int = 1,
    seed: int = 0,
    max_steps: int | None = None,
    every: int = 1,
    record: bool = False,
    keep_agents: bool = True,
    evaluate_every: int | None = None,
    evaluate_episodes: int = 10,
    compiled: bool | None = None,
    workers: int | None = None,
    cache: str | PathLike[str] | None = None,
) -> Result:
    """Train a fresh agent for each seed.

    Under `joblib.parallel_config`, the seeds go to its processes or its cluster.

    Args:
        env: An environment, or a function from an rng to one, to give each seed its own.
        agent: A class, or any function of (task, rng), such as `partial(QLearning, alpha=0.5)`.
        episodes, steps: The length of each seed's run. Give one of them.
        seeds: How many independent runs to make.
        seed: The number that all their random streams derive from.
        max_steps: Cut episodes off here. The default is the task's limit. If it has none, a run of
            episodes cuts them at 100 steps for each state, and at no fewer than 10,000.
        every: Sum `result.rewards` this many at a time.
        record: Keep each step's state and action.
        keep_agents: False drops each trained agent, to save memory.
        evaluate_every, evaluate_episodes: This often, score the agent's best actions over this
            many episodes. It does not disturb the run.
        compiled: True compiles your own classes too; False compiles nothing. By default a run is
            compiled if all its classes are the package's.
        workers: Threads for a compiled run on this machine; by default one for each core, where
            that helps. The results are the same for any number.
        cache: A folder that keeps each finished seed. A later call with the same code, parameters
            and problem runs only those that are missing.
    """
    options = {name: value for name, value in locals().items() if name not in ("env", "agent")}
    result: Result = run_each(env, [agent], Plan.of("run", **options))[0]
    return result


def evaluate(env: Environment, agent: Any, *, episodes: int = 100, **options: Any) -> Result:
    """Play a trained agent's best actions, with no learning. The agent is left as it was.

    `agent` is anything with a `best_action` method, such as the answer of `value_iteration`, or a
    list of them, such as `result.agents`. The result has a row for each. The options are `seed`,
    `max_steps`, `record`, `compiled` and `workers`, as for `run`. If `env` is a function, agent i
    meets the problem that seed i had in a run with the same `seed`.
    """
    agents = list(agent) if isinstance(agent, list | tuple) else [agent]
    if "seeds" in options:
        raise TypeError("evaluate makes one run for each agent, so it takes no seeds option")
    if "cache" in options:
        raise TypeError("evaluate has no cache. Use evaluate_every in the run that trains.")
    plan = Plan.of("evaluate", episodes=episodes, seeds=len(agents), **options)
    problems = _problems(env, plan, 1)
    for each, problem in zip(agents, problems, strict=True):
        _check_trained(each, problem.task)

    def copy_of(index: int, task: Task, rng: np.random.Generator) -> Any:
        own_rng = getattr(agents[index], "rng", None)
        return copy.deepcopy(agents[index], {} if own_rng is None else {id(own_rng): rng})

    entrant = Entrant(lambda index: partial(copy_of, index), plan)
    result: Result = Study(problems, [entrant], plan).run()[0]
    return result


def run_each(
    env: Environment | EnvironmentFactory,
    agents: Sequence[AgentFactory],
    plan: Plan,
    keep: Callable[[Result], Any] = lambda result: result,
) -> list[Any]:
    """Run each kind of agent on the same seeds. Return what `keep` makes of each one's result."""
    for make in agents:
        checked.agent_factory(make)
    entrants = [Entrant(partial(_own_factory, make), plan) for make in agents]
    return Study(_problems(env, plan, len(agents)), entrants, plan, keep).run()


def _own_factory(make: AgentFactory, index: int) -> AgentFactory:
    """A copy, so that seeds share nothing through the objects that were given as arguments."""
    return copy.deepcopy(make)


def _problems(env: Any, plan: Plan, n_agents: int) -> list[Environment]:
    """Each seed's environment."""
    if not callable(env) or (hasattr(env, "step") and not isinstance(env, type)):
        plan.spare_bytes(checked.environment(env).task, n_agents)
        return [env] * plan.seeds
    checked.environment_factory(env)
    first = checked.environment(env(plan.rng(0, "problem")))
    plan.spare_bytes(first.task, n_agents)
    return [
        first,
        *(checked.environment(env(plan.rng(i, "problem"))) for i in range(1, plan.seeds)),
    ]


def _check_trained(agent: Any, task: Task) -> None:
    if isinstance(agent, type | partial | Result):
        raise TypeError("evaluate takes a trained agent, such as result.agents[0]")
    q, shape = getattr(agent, "q", None), (task.n_states, task.n_actions)
    if isinstance(q, np.ndarray) and q.ndim == 2 and task.n_states and q.shape != shape:
        raise ValueError(f"The agent's table has shape {q.shape}, but this problem needs {shape}")
