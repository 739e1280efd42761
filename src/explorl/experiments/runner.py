"""Run agents over many seeds."""

import copy
import importlib
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from explorl._compile import Compiled
from explorl.core import AgentFactory, Environment, EnvironmentFactory, Task
from explorl.experiments import checked
from explorl.experiments.loop import NO_LIMIT, Loop
from explorl.experiments.optimum import Optimum
from explorl.experiments.plan import Plan
from explorl.experiments.progress import Progress
from explorl.experiments.result import Result
from explorl.experiments.trial import Driver, Outcome, Trial

REHEARSAL_STEPS = 50
SHORT_SLICE = 150e-6  # seconds; with shorter slices, threads mostly wait for each other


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
    evaluate_every: int | None = None,
    evaluate_episodes: int = 10,
    compiled: bool | None = None,
    workers: int | None = None,
) -> Result:
    """Train a fresh agent for each seed.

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
        evaluate_every, evaluate_episodes: This often, score the agent's best actions over this
            many episodes. It does not disturb the run.
        compiled: True compiles your own classes too; False compiles nothing. By default a run is
            compiled if all its classes are the package's.
        workers: Threads for a compiled run; by default one for each core, where that helps.
            The results are the same for any number.
    """
    options = {name: value for name, value in locals().items() if name not in ("env", "agent")}
    return run_each(env, [agent], Plan.of("run", **options))[0]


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
    plan = Plan.of("evaluate", episodes=episodes, seeds=len(agents), **options)
    problems = _problems(env, plan, 1)
    for each, problem in zip(agents, problems, strict=True):
        _check_trained(each, problem.task)

    def copy_of(index: int, task: Task, rng: np.random.Generator) -> Any:
        own_rng = getattr(agents[index], "rng", None)
        return copy.deepcopy(agents[index], {} if own_rng is None else {id(own_rng): rng})

    with Progress(plan.length * plan.seeds, plan.unit) as progress:
        spare_bytes = plan.spare_bytes(problems[0].task, 1)
        optimum = Optimum(problems, plan)
        return _run(optimum, lambda index: partial(copy_of, index), progress, spare_bytes)


def run_each(
    env: Environment | EnvironmentFactory, agents: Sequence[AgentFactory], plan: Plan
) -> list[Result]:
    """Run each kind of agent on the same seeds."""
    for make in agents:
        checked.agent_factory(make)
    problems = _problems(env, plan, len(agents))
    task, optimum = problems[0].task, Optimum(problems, plan)
    # Building one of each now also keeps a bad parameter from waiting for the runs before it.
    samples = (_own_factory(make, 0)(plan.task(task), plan.rng(0, "agent")) for make in agents)
    table_bytes = sum(_array_bytes(agent, set()) for agent in samples) // len(agents)
    spare_bytes = plan.spare_bytes(task, len(agents), table_bytes)
    with Progress(plan.length * plan.seeds * len(agents), plan.unit) as progress:
        return [
            _run(optimum, partial(_own_factory, make), progress, spare_bytes) for make in agents
        ]


def _array_bytes(obj: Any, seen: set[int]) -> int:
    """The size of the arrays that an object holds, itself or through its parts."""
    if id(obj) in seen or callable(obj) or isinstance(obj, ModuleType | Task):
        return 0
    seen.add(id(obj))
    if isinstance(obj, np.ndarray):
        return obj.nbytes * obj.flags.writeable  # read-only ones are shared between seeds
    parts = obj if isinstance(obj, tuple) else getattr(obj, "__dict__", {}).values()
    return sum(_array_bytes(part, seen) for part in parts)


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


def _run(
    optimum: Optimum, factory_for: Callable[[int], Any], progress: Progress, spare_bytes: int
) -> Result:
    plan, problems = optimum.plan, optimum.problems
    step_rewards = np.zeros((plan.seeds, plan.bins)) if plan.steps else None

    def trial(index: int) -> Trial:
        row = None if step_rewards is None else step_rewards[index]
        return Trial(problems[index], factory_for(index), plan, index, row)

    if plan.compiled:  # rehearse in plain Python, where a mistake gives an ordinary traceback
        rehearsal = Trial(problems[0], factory_for(0), plan, 0, None)
        steps = min(REHEARSAL_STEPS, plan.steps or NO_LIMIT)
        Driver(rehearsal.training, None).run(steps, plan.episodes or NO_LIMIT, lambda *_: None)

    first = trial(0)
    stays_plain = any(getattr(each, "interpreted", False) for each in (problems[0], first.agent))
    if stays_plain and plan.compiled:
        raise ValueError("This environment or agent runs only interpreted: leave out compiled=True")
    compiler, advice = None, ""
    if plan.compiled is not False and not stays_plain:
        compiler = Compiled(Loop.advance, force=bool(plan.compiled))
        compiler.bind(first.training)(0, 0)  # here, and not in a worker, Ctrl-C can stop it
        if compiler.outsiders and not plan.compiled:
            advice = f"{compiler.outsiders[0]} is your own, so the run is interpreted. "
            compiler, advice = None, advice + "Pass compiled=True to run it as machine code."
    progress.advise(advice, plan.length * plan.seeds)

    def job(index: int) -> Outcome:
        return (trial(index) if index else first).run(compiler, progress, spare_bytes)

    if compiler is None or plan.threads == 1:
        outcomes = [job(index) for index in range(plan.seeds)]
    else:
        outcomes = _in_threads(job, plan, progress)
    return Result(optimum, outcomes, step_rewards)


def _in_threads(job: Callable[[int], Outcome], plan: Plan, progress: Progress) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    waiting = iter(range(plan.seeds))

    def work() -> None:
        for index in waiting:
            outcomes[index] = job(index)

    # Loading it changes the warning filters, which is unsafe once other threads are running.
    importlib.import_module("tqdm.auto")
    with threadpool_limits(1), ThreadPoolExecutor(plan.threads) as pool:
        try:
            running, idle = {pool.submit(work)}, plan.threads - 1
            while running:
                finished, running = wait(running, 0.01 if idle else 0.1, FIRST_EXCEPTION)
                if idle and (plan.workers or progress.seconds_per_slice() > SHORT_SLICE):
                    running, idle = running | {pool.submit(work) for _ in range(idle)}, 0
                for future in finished:
                    future.result()
                progress.add(0)
        except BaseException:
            progress.stopped = True
            raise
    return [outcomes[index] for index in range(plan.seeds)]
