"""Give each argument of each public function each wrong kind of value in turn.

The call must work, or fail with a message of ours, or with one of Python's that names the fault.
"""

import inspect
import re
import traceback
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import explorl as xl
from explorl import agents, bayes, envs, graphical, neural, pomdp, schedules, strategies

PACKAGE = Path(xl.__file__).parent
MAZE, CHAIN, POLE, TIGER = envs.maze(3), envs.chain(), envs.cartpole(), pomdp.tiger()
MACHINES, TAXI, RNG = envs.sysadmin(2), envs.taxi(), np.random.default_rng(0)
NET = graphical.BayesNet({"b": ["a"]}, {"a": [0.5, 0.5], "b": [[0.9, 0.1], [0.3, 0.7]]})
DATA, TRACK = NET.sample(20), graphical.simulate(MACHINES.dbn, 5)
PRIOR, PLANS = bayes.tied(CHAIN), pomdp.solve_qmdp(TIGER)
RUN = {"env": MAZE, "episodes": 2, "seeds": 2, "compiled": False}
RESULT = xl.run(agent=agents.QLearning, record=True, **RUN)
WANDERED = xl.run(MACHINES, agents.QLearning, steps=20, record=True, compiled=False)
NETWORK = neural.MLP([2, 3, 2], RNG)
WRONG = [None, "text", -1, 0, 0.5, np.nan, True, [], [1, 2], {"a": 1}, np.zeros((2, 3)), MAZE]
PLAIN_ENOUGH = (
    "iterable|not callable|unhashable|could not convert string|float.. argument|to Python scalars"
)

# What each required argument is when it is right, by its name.
RIGHT = {
    "env": MAZE, "task": MAZE.task, "rng": RNG, "gamma": 0.9, "policy": np.zeros(9, int),
    "model": TIGER, "plans": PLANS, "prior": PRIOR, "horizon": 2, "net": NET, "data": DATA,
    "dbn": MACHINES.dbn, "track": TRACK, "steps": 3, "evidence": {"b": 1}, "parents": NET.parents,
    "tables": NET.tables, "means": [0, 1], "chances": [0.2, 0.8], "maze": MAZE, "a": 1, "b": 1,
    "name": "a", "names": "a", "count": 3, "samples": [1, 2], "sizes": [2, 2], "taxi": TAXI,
    "start": 1, "end": 0, "n_states": 2, "n_actions": 2, "rows": np.zeros((1, 2)),
    "belief": TIGER.start, "vectors": np.eye(2),
}  # fmt: skip
SPECIAL = {
    xl.run: RUN | {"agent": agents.QLearning},
    xl.compare: RUN | {"agents": {"Q": agents.QLearning}},
    xl.tune: RUN | {"agent": agents.QLearning, "grid": {"alpha": [0.1]}},
    xl.evaluate: {"agent": RESULT.agents, "episodes": 1, "compiled": False, "max_steps": 5},
    xl.tabulate: {"dynamics": lambda s, a: [(1, 0, 1, False)], "start": 0, "actions": [0]},
    xl.from_gymnasium: {"gym_env": gym.make("FrozenLake-v1")},
    xl.Maze.from_text: {"text": "SG"},
    envs.Brio.from_text: {"text": "S.G"},
    envs.Changing: {"before": MAZE, "after": MAZE},
    pomdp.from_text: {
        "text": "discount: 0.9\nstates: 1\nactions: 1\nobservations: 1\nT: * identity\nO: * uniform"
    },
    pomdp.solve_exact: {"horizon": 2},
    pomdp.solve_point_based: {"beliefs": 3, "tolerance": 0.5},
    pomdp.POMCP: {"task": TIGER.task},
    pomdp.BeliefAgent: {"task": TIGER.task},
    bayes.full: {"env": CHAIN},
    bayes.tied: {"env": CHAIN},
    bayes.semi_tied: {"env": CHAIN},
    bayes.solve_beetle: {"beliefs": 3, "horizon": 2},
    graphical.learn_dbn: {"data": graphical.Transitions.from_result(WANDERED)},
    graphical.gibbs: {"sweeps": 20},
    agents.Beetle: {"task": CHAIN.task, "plans": bayes.solve_beetle(PRIOR, 0.95, 2, 3)},
    agents.Experts: {"experts": [0, 1]},
    agents.MaxQ: {"task": TAXI.task, "hierarchy": agents.taxi_hierarchy(TAXI)},
    agents.BayesOptimal: {"task": CHAIN.task, "plan": bayes.solve_exact(PRIOR, 2)},
    agents.PatchyDynaQ: {"task": envs.sysadmin(2, missing=0.1).task},
}
METHODS = [
    RESULT.curve, RESULT.scores, RESULT.optimum, RESULT.path, NET.query, NET.marginals, NET.sample,
    NET.most_probable, NET.probability, NET.log_likelihood, PLANS.value, NETWORK.predict,
    xl.Task, xl.value_iteration, xl.evaluate_policy, xl.expected_steps, xl.mean_interval,
    xl.to_gymnasium, strategies.EpsilonGreedy, strategies.Softmax, strategies.Pursuit,
    strategies.UCB, schedules.Linear, neural.MLP, neural.Adam, graphical.BayesNet,
]  # fmt: skip


def right_arguments(function):
    """None if this file does not know them."""
    if function is bayes.arms:  # it takes any number of arguments
        return None
    required = [
        each.name
        for each in inspect.signature(function).parameters.values()
        if each.default is each.empty and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    ]
    arguments = {name: RIGHT[name] for name in required if name in RIGHT}
    arguments |= SPECIAL.get(function, {})
    return arguments if set(required) <= set(arguments) else None


FUNCTIONS = [
    getattr(module, name)
    for module in (agents, bayes, envs, graphical, pomdp)
    for name in module.__all__
    if module is agents or name.islower()
]
FUNCTIONS = list(dict.fromkeys([*FUNCTIONS, *SPECIAL, *METHODS]))


def is_clear(error):
    if isinstance(error, TypeError | ValueError) and re.search(PLAIN_ENOUGH, str(error)):
        return True
    place = traceback.extract_tb(error.__traceback__)[-1]
    return Path(place.filename).is_relative_to(PACKAGE) and place.line.startswith("raise ")


@pytest.mark.parametrize(
    "function",
    [each for each in FUNCTIONS if right_arguments(each) is not None],
    ids=lambda each: f"{each.__module__.split('.')[1]}.{each.__qualname__}",
)
def test_a_wrong_argument_gets_a_clear_error(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    right, raw = right_arguments(function), {}
    function(**right)
    for name, parameter in inspect.signature(function).parameters.items():
        for wrong in [] if parameter.kind is parameter.VAR_KEYWORD else WRONG:
            try:
                with warnings.catch_warnings(action="error", category=RuntimeWarning):
                    function(**right | {name: wrong})
            except Exception as error:
                if not is_clear(error):
                    raw.setdefault(name, f"{wrong!r:.12} gives {error!r:.90}")
    assert not raw, str(raw)
