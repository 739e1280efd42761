import importlib
import os
import subprocess
import sys
import threading
from functools import partial, singledispatch
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import explorl as xl
from explorl.agents import QLearning
from explorl.experiments import tuning
from explorl.experiments.entrant import Entrant
from explorl.experiments.fingerprint import Fingerprint

MAZE = xl.envs.maze(4, slip=0.1)
NOTEBOOK = """
import dataclasses, enum, functools
import numpy as np
import explorl as xl

SHIFT, NAMES = 0, {"left", "right", "up", "down"}
TABLE = np.array([0, 1])

class Mood(enum.Enum):
    CALM = 0

@dataclasses.dataclass
class Settings:
    offset: int = 0

@functools.cache
def helper():
    return 0

class Base:
    bias = 0

    def learn(self, state, action, reward, next_state, terminated):
        pass

class Mine(Base):
    def __init__(self, task, rng, turn=0, *, twist=0):
        self.rng, self.turn, self.settings = rng, turn + twist, Settings()

    @property
    def lean(self):
        return Mood.CALM.value

    def act(self, state):
        parts = SHIFT, TABLE[0], len(NAMES), helper(), self.bias, self.lean, self.settings.offset
        return int(self.rng.integers(2) + self.turn + sum(parts)) % 4
"""


def notebook(source=NOTEBOOK):
    names = {"__name__": "__main__"}
    exec(source, names)
    return names


@pytest.fixture
def seeds_run(monkeypatch):
    """The index of each seed that is really run, until the list is next cleared."""
    ran, run = [], Entrant.run

    def counted(self, problem, index, *others):
        ran.append(index)
        return run(self, problem, index, *others)

    monkeypatch.setattr(Entrant, "run", counted)
    monkeypatch.setattr("explorl.experiments.parcels.package_digest", lambda: "")  # it would count
    return ran


@pytest.mark.parametrize(
    "options", [{"episodes": 20, "evaluate_every": 5}, {"steps": 300, "every": 7, "record": True}]
)
def test_a_cached_run_is_the_same_run(tmp_path, seeds_run, options):
    run = partial(xl.run, MAZE, QLearning, **options)
    fresh = run(seeds=5)
    run(seeds=3, cache=tmp_path / "a folder" / "within")
    seeds_run.clear()
    again = run(seeds=5, cache=str(tmp_path / "a folder" / "within"), workers=2)
    assert sorted(seeds_run) == [3, 4]
    for name in "rewards", "lengths", "returns", "evaluations", *["states"] * ("record" in options):
        assert np.array_equal(getattr(fresh, name), getattr(again, name), equal_nan=True)
    assert np.array_equal([a.q for a in fresh.agents], [a.q for a in again.agents])
    assert fresh.agents[0].rng.random() == again.agents[0].rng.random()


def test_an_interrupted_study_resumes(tmp_path, seeds_run, monkeypatch):
    study = partial(xl.tune, MAZE, QLearning, {"alpha": [0.1, 0.5]}, episodes=20, seeds=5)
    whole, counted = study().table(), Entrant.run
    seeds_run.clear()

    def interrupted(*arguments):
        if len(seeds_run) == 7:
            raise KeyboardInterrupt
        return counted(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Entrant, "run", interrupted)
        with pytest.raises(KeyboardInterrupt):
            study(cache=tmp_path, workers=1)
    seeds_run.clear()
    assert study(cache=tmp_path).table().equals(whole)
    assert sorted(seeds_run) == [2, 3, 4]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("+ self.turn", "- self.turn + 1"),
        ("SHIFT, NAMES = 0", "SHIFT, NAMES = 1"),
        ('"up", ', ""),
        ("np.array([0, 1])", "np.array([1, 1])"),
        ("CALM = 0", "CALM = 1"),
        ("offset: int = 0", "offset: int = 1"),
        ("return 0", "return 1"),
        ("bias = 0", "bias = 1"),
        ("turn=0", "turn=1"),
        ("twist=0", "twist=1"),
        ("CALM.value", "CALM.value + 1"),
    ],
)
def test_changed_code_is_run_again(tmp_path, old, new):
    run = partial(xl.run, MAZE, steps=30, record=True)
    before = run(notebook()["Mine"], cache=tmp_path).actions
    changed = notebook(NOTEBOOK.replace(old, new))["Mine"]
    assert np.array_equal(run(changed, cache=tmp_path).actions, run(changed).actions)
    assert not np.array_equal(run(changed).actions, before)


def test_comments_and_other_variables_change_nothing(tmp_path, seeds_run):
    xl.run(MAZE, notebook()["Mine"], steps=30, cache=tmp_path)
    names = notebook(f"# A comment\nturn = rng = 3\n{NOTEBOOK}")
    MAZE.index((1, 1))  # which fills in a table that the maze had left for later
    agent = xl.run(MAZE, names["Mine"], steps=30, cache=tmp_path).agents[0]
    assert seeds_run == [0]
    assert (type(agent), type(agent.settings)) == (names["Mine"], names["Settings"])


@pytest.mark.parametrize(
    "change",
    [
        {"env": xl.envs.maze(4, slip=0.2)},
        {"env": xl.envs.maze(4, slip=0.1, gamma=0.8)},
        {"env": lambda rng: xl.envs.maze(4, goal="random", seed=rng)},
        {"agent": partial(QLearning, alpha=0.2)},
        {"agent": partial(QLearning, strategy=xl.strategies.EpsilonGreedy(0.2))},
        {"agent": xl.agents.Sarsa},
        {"seed": 1},
        {"episodes": 6},
        {"max_steps": 9},
        {"keep_agents": False},
    ],
)
def test_other_parameters_and_problems_are_run_again(tmp_path, seeds_run, change):
    usual = {"env": MAZE, "agent": QLearning, "episodes": 5, "cache": tmp_path}
    for call in usual, usual | change, usual, usual | change:
        xl.run(**call)
    assert seeds_run == [0, 0]


@pytest.mark.parametrize("statement", ["import my_rules", "pass"])
def test_an_edit_to_a_readers_module_is_noticed(tmp_path, monkeypatch, statement):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    source = NOTEBOOK.replace("return 0", f"{statement}; return my_rules.turn()")
    source = "import my_rules" * (statement == "pass") + source
    actions = []
    for turn in 0, 2:
        (tmp_path / "my_rules.py").write_text(f"TURN = {turn}\ndef turn(): return TURN")
        importlib.invalidate_caches()
        result = xl.run(MAZE, notebook(source)["Mine"], steps=30, record=True, cache=tmp_path)
        actions.append(set(result.actions[0]))
        del sys.modules["my_rules"]
    assert actions == [{0, 1}, {2, 3}]


def test_a_patch_to_the_package_is_noticed(tmp_path, monkeypatch):
    run = partial(xl.run, MAZE, QLearning, episodes=20, cache=tmp_path, compiled=False)
    assert run().agents[0].q.any()
    monkeypatch.setattr(QLearning, "learn", lambda *step: None)
    assert not run().agents[0].q.any()


def test_a_new_process_finds_the_cache(tmp_path):
    script = f"""{NOTEBOOK}
import sys, gymnasium
if sys.argv[2] == "2":
    import explorl.coursework
    net = xl.graphical.BayesNet({{}}, dict(a=[0.5, 0.5]))
    net.query('a')
    xl.run(xl.envs.chain(), xl.agents.QLearning, steps=5).plot()
rivals = dict(mine=Mine, ours=functools.partial(xl.agents.RMax, m=2))
options = dict(steps=20, seeds=2, compiled=False, cache=sys.argv[1])
for env in xl.envs.brio(), xl.envs.maze():
    print(xl.compare(env, rivals, **options)["mine"].seconds)
pole = xl.from_gymnasium(gymnasium.make("CartPole-v1"), 0.9)
print(xl.run(pole, functools.partial(xl.agents.DQN, warm_up=5), **options).seconds)
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script, tmp_path, n],
            env=os.environ | {"PYTHONHASHSEED": n, "MPLBACKEND": "Agg"},
        )
        for n in "12"
    )
    assert first == second
    assert len(list(tmp_path.glob("*/*"))) == 10


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], bytes.lower])
def test_a_damaged_file_is_run_again(tmp_path, seeds_run, damage):
    run = partial(xl.run, MAZE, QLearning, episodes=5, cache=tmp_path)
    before = run().returns
    (path,) = tmp_path.glob("*/*")
    path.write_bytes(damage(path.read_bytes()))
    assert np.array_equal(run().returns, before)
    assert np.array_equal(run().returns, before)
    assert seeds_run == [0, 0]


def test_what_cannot_be_cached_is_refused(tmp_path):
    lock = threading.Lock()

    def guarded(task, rng):
        with lock:
            return QLearning(task, rng)

    def holding(task, rng):
        agent = QLearning(task, rng)
        agent.lock = threading.Lock()
        return agent

    with pytest.raises(TypeError, match=r"uses a lock \(lock\), and the cache could not tell"):
        xl.run(MAZE, guarded, steps=5, cache=tmp_path)
    with pytest.raises(TypeError, match=r"cannot store.*keep_agents=False"):
        xl.run(MAZE, holding, steps=5, cache=tmp_path)
    assert xl.run(MAZE, holding, steps=5, cache=tmp_path, keep_agents=False).rewards.size == 5
    with pytest.raises(TypeError, match="cache must be the path of a folder"):
        xl.run(MAZE, QLearning, steps=5, cache=True)
    with pytest.raises(TypeError, match="evaluate has no cache"):
        xl.evaluate(MAZE, xl.value_iteration(MAZE), cache=tmp_path)


def test_a_change_to_an_environment_variable_is_noticed(tmp_path, monkeypatch):
    source = "import os" + NOTEBOOK.replace("self.bias", "int(os.environ['MY_BIAS'])")
    for bias in 0, 2:
        monkeypatch.setenv("MY_BIAS", str(bias))
        result = xl.run(MAZE, notebook(source)["Mine"], steps=30, record=True, cache=tmp_path)
        assert set(result.actions[0]) == {bias, bias + 1}


def test_the_things_that_people_keep_in_variables_can_be_read():
    @singledispatch
    def generic(value):
        return value

    def things(number):
        trained = xl.run(MAZE, QLearning, episodes=number).agents[0]
        frame = pd.DataFrame({"a": [number], "b": ["text"]})
        return trained, frame, stats.norm(number), {number: 0}.keys(), Path(str(number))

    for one, same, other in zip(things(1), things(1), things(2), strict=True):
        marks = [Fingerprint([each, generic, np.random.default_rng]) for each in (one, same, other)]
        assert not marks[0].unreadable
        assert marks[0].digest == marks[1].digest != marks[2].digest


def test_values_that_look_alike_have_different_fingerprints():
    values = [0, 0.0, False, "0", b"0", None, (0,), [0], {0}, {0: 0}, ((0,),), (0, ()), ((), 0)]
    values += [np.zeros(1), np.zeros(1, int), np.zeros((1, 1)), np.float64(0), np.sin, np.cos]
    values += [["a", "b"], ["ab"], min, max, gym.make("FrozenLake-v1", is_slippery=False)]
    values += [gym.make("FrozenLake-v1"), np.random.default_rng(0), np.random.default_rng(1)]
    assert len({Fingerprint(value).digest for value in values}) == len(values)


@pytest.mark.parametrize("length", [{"episodes": 30}, {"steps": 400, "every": 3}])
def test_a_wide_tuning_keeps_only_scores_and_loses_none(monkeypatch, length):
    grid = {"alpha": [0.1, 0.5, 1]}
    tune = partial(xl.tune, MAZE, QLearning, grid, last=0.3, evaluate_every=10, **length)
    in_full = tune()
    monkeypatch.setattr(tuning, "FULL_RESULT_BYTES", 0)
    boiled_down = tune()
    for metric in tuning.METRICS:
        assert boiled_down.table(metric).equals(in_full.table(metric))
    assert boiled_down.plot().get_ylabel() == "discounted return"


def test_dropping_the_agents_makes_room_for_more_seeds(monkeypatch):
    monkeypatch.setattr("explorl.experiments.plan.MAX_BYTES", 10**6)
    run = partial(xl.run, xl.envs.maze(), QLearning, episodes=5, seeds=200)
    with pytest.raises(ValueError, match="keep_agents=False"):
        run()
    result = run(keep_agents=False)
    assert repr(result).startswith("QLearning, 200 seeds")
    with pytest.raises(AttributeError, match="dropped its agents"):
        _ = result.agents
