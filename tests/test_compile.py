"""Each way in which compiling could give a wrong result with no error."""

import gc
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import explorl as xl
from explorl._compile import Compiled

CORRIDOR = xl.Maze.from_text("S..G")


class Walker:
    def __init__(self, task, rng):
        self.rng, self.total = rng, 0.0

    def act(self, state):
        return 1

    def learn(self, state, action, reward, next_state, terminated):
        pass


def trained(cls, env=CORRIDOR, **options):
    return xl.run(env, cls, **{"episodes": 2, "compiled": True} | options).agents[0]


def cell(notebook, source):
    """Run source as a notebook would."""
    notebook.setdefault("__name__", "__main__")
    exec(source, notebook)


LEARNER = """
class Mine(Walker):
    def learn(self, state, action, reward, next_state, terminated):
        self.total += {}
"""


def test_a_redefined_class_gets_new_code():
    notebook = {"Walker": Walker}
    for amount in (1.0, 2.0):
        cell(notebook, LEARNER.format(amount))
        assert trained(notebook["Mine"]).total == 6 * amount


@pytest.mark.parametrize(
    ("expression", "definition"),
    [
        ("BONUS", "BONUS = {}"),
        ("bonus()", "def bonus(): return {}"),
        ("Pay.A.value", "import enum\nPay = enum.IntEnum('Pay', dict(A=int({})))"),
        (
            "PAY.a",
            "import collections as c\nPAY = c.namedtuple('P', 'a b' if {} < 2 else 'b a')(1, 2)",
        ),
        ("bonus()", "BONUS = {}\nif 'bonus' not in dir():\n def bonus(): return BONUS"),
        ("BONUS[0]", "import numpy\nif 'BONUS' not in dir(): BONUS = numpy.ones(1)\nBONUS[0] = {}"),
    ],
)
def test_a_changed_global_is_noticed(expression, definition):
    notebook = {"Walker": Walker}
    cell(notebook, LEARNER.format(expression))
    for amount in (1.0, 2.0):
        cell(notebook, definition.format(amount))
        assert trained(notebook["Mine"]).total == 6 * amount


def test_a_changed_closure_is_noticed():
    class Mine(Walker):
        def learn(self, state, action, reward, next_state, terminated):
            self.total += amount

    for amount in (1.0, 2.0):
        assert trained(Mine).total == 6 * amount


def test_the_disk_cache_follows_edits_and_holds_no_readers_class(tmp_path):
    package, cache = tmp_path / "explorl", tmp_path / "cache"
    shutil.copytree(Path(xl.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    script = """
import explorl as xl
class Mine(xl.agents.QLearning): pass
print(xl.run(xl.Maze.from_text("S.G"), {}, episodes=2000, compiled=True).agents[0].q[0, 1].round())
"""

    def output(agent):
        variables = {"NUMBA_CACHE_DIR": str(cache), "NUMBA_DEBUG_CACHE": "1"}
        command = [sys.executable, "-B", "-c", script.format(agent)]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | variables, text=True)

    assert output("Mine").split() == ["90.0"]
    assert not list(cache.rglob("*.nbc"))
    assert "data saved" in output("xl.agents.QLearning")
    again = output("xl.agents.QLearning")
    assert "data loaded" in again
    assert again.split()[-1] == "90.0"

    helper = package / "strategies.py"
    helper.write_text(helper.read_text().replace("    return best\n", "    return best / 2\n"))
    assert output("xl.agents.QLearning").split()[-1] == "45.0"


class Tally:
    def __init__(self):
        self.count = 0

    def add(self, amount=1):
        self.count += amount


def test_an_object_reached_twice_stays_one():
    class Mine(Walker):
        def __init__(self, task, rng):
            self.first = self.second = Tally()
            self.other = Tally()

        def learn(self, state, action, reward, next_state, terminated):
            self.first.add()
            self.second.add(amount=10)
            self.other.add(self.first.count)

    agent = trained(Mine)
    assert agent.first is agent.second
    assert (agent.first.count, agent.other.count) == (66, 11 * 21)


def test_an_int_field_given_a_fraction_is_refused_even_late_in_the_run():
    class Mine(Walker):
        def __init__(self, task, rng, epsilon):
            self.epsilon, self.steps = epsilon, 0

        def learn(self, state, action, reward, next_state, terminated):
            self.steps += 1
            if self.steps == 30_000:
                self.epsilon *= 0.5

    for _ in range(2):
        with pytest.raises(xl.CompileError, match=r"Mine\.epsilon starts as int64"):
            trained(partial(Mine, epsilon=1))
    assert trained(partial(Mine, epsilon=1.0), episodes=10_000).epsilon == 0.5


def test_our_classes_convert_whole_numbers():
    def q(one, zero):
        strategy = xl.strategies.EpsilonGreedy(one)
        agent = partial(xl.agents.QLearning, alpha=one, initial_q=zero, strategy=strategy)
        return trained(agent, xl.Maze.from_text("S..G", reward=one), episodes=50).q

    assert q(1, 0)[0, 1] == pytest.approx(0.81)
    assert np.array_equal(q(1, 0), q(1.0, 0.0))


def test_an_index_out_of_range_is_an_error():
    class Mine(Walker):
        def __init__(self, task, rng):
            self.log, self.steps = np.zeros(500), 0

        def learn(self, state, action, reward, next_state, terminated):
            self.log[self.steps] = reward
            self.steps += 1

    with pytest.raises(IndexError, match="out of bounds"):
        trained(Mine, episodes=1000)
    with pytest.raises(IndexError, match="out of bounds"):
        trained(lambda task, rng: xl.agents.QLearning(CORRIDOR.task, rng), xl.envs.maze())


def test_an_array_may_grow():
    class Mine(Walker):
        def __init__(self, task, rng):
            self.rewards = np.zeros(0)

        def learn(self, state, action, reward, next_state, terminated):
            self.rewards = np.append(self.rewards, reward)

    assert trained(Mine, episodes=100).rewards.tolist() == [0, 0, 100] * 100


def test_a_kept_view_keeps_its_array_alive():
    class Holder:
        def __init__(self):
            self.table, self.row = np.full((1000, 1000), 7.0), np.zeros(1)

        def pick(self):
            self.row = self.table[500]

    holder = Holder()
    Compiled(Holder.pick, force=True).bind(holder)()
    row = holder.row
    assert np.shares_memory(row, holder.table)
    del holder
    gc.collect()
    litter = [np.zeros((1000, 1000)) + 1 for _ in range(3)]
    assert (row == 7).all(), litter


def test_calls_leak_no_references(rng):
    agent = xl.agents.QueryBased(CORRIDOR.task, rng)
    learn = Compiled(xl.agents.QueryBased.learn).bind(agent)
    held = [agent.q, agent.trail.states, agent.trail.position]
    learn(0, 1, 1.0, 1, True)
    before = [sys.getrefcount(each) for each in held]
    for _ in range(100):
        learn(0, 1, 1.0, 1, True)
    assert [sys.getrefcount(each) for each in held] == before


def test_everyday_python_compiles():
    class Mine:
        alpha = 0.5

        def __init__(self, task, rng):
            self.task, self.rng, self.q, self.notes = task, rng, task.table(), {"unused": []}

        def act(self, state):
            if self.rng.random() < 0.2:
                return self.rng.integers(0, self.task.n_actions)
            return xl.strategies.greedy(self.q, state, self.rng)

        def learn(self, state, action, reward, next_state, terminated):
            target = reward + self.task.gamma * (not terminated) * np.max(self.q[next_state])
            self.q[state, action] += self.alpha * (target - self.q[state, action])

    fast, slow = (trained(Mine, episodes=200, compiled=mode) for mode in (True, False))
    assert np.array_equal(fast.q, slow.q)
    assert fast.q[0, 1] == pytest.approx(81)


@pytest.mark.parametrize(
    ("setup", "line", "message"),
    [
        ("self.log = []", "self.log.append(reward)", r"Mine\.log is a list"),
        ("self.seen = {}", "self.seen[state] = 1", r"Mine\.seen is a dict"),
        ("pass", "self.last = reward", "last"),
        ("self.last = None", "self.last = reward", r"Mine\.last starts as none"),
        ("self.a = np.zeros(2, int)", "self.a = self.a + 0.5", r"Mine\.a starts as array\(int"),
        ("self.a = (0, 0)", "self.a = (reward, 0)", r"Mine\.a starts as"),
        ("pass", "self.rng.choice(3)", "choice"),
        ("self.n = 2", "self.total += self.n**-1", "negative power"),
        ("self.a = np.zeros(9)", "self.a.flat[state] = 1", "unchecked"),
        (
            "pass",
            "super().learn(state, action, reward, next_state, terminated)",
            "(?i)super|__class__",
        ),
        ("self.a, self.b = Tally(), Tally()", "self.a, self.b = self.b, self.a", "another object"),
        ("self.a = Tally(); self.a.owner = self", "self.a.owner.total += 1", "link back"),
    ],
)
def test_what_cannot_compile_says_why_and_runs_interpreted(setup, line, message):
    notebook = {"Walker": Walker, "Tally": Tally, "np": np}
    source = f"""
class Mine(Walker):
    def __init__(self, task, rng):
        super().__init__(task, rng)
        {setup}
    def learn(self, state, action, reward, next_state, terminated):
        {line}
"""
    cell(notebook, source)
    with pytest.raises(xl.CompileError, match=message) as caught:
        trained(notebook["Mine"])
    assert len(str(caught.value)) < 600
    assert xl.run(CORRIDOR, notebook["Mine"], episodes=2).lengths.tolist() == [[3, 3]]


def test_an_act_that_may_return_nothing_is_refused():
    class Mine(Walker):
        def act(self, state):
            if state < 3:
                return 1

    with pytest.raises(xl.CompileError, match="returns nothing"):
        trained(Mine)


def test_classes_with_no_dict_run_interpreted():
    class Slotted:
        __slots__ = ()

        def choose(self, q, state, rng):
            return np.int8(1)

    class Named(NamedTuple):
        choose = Slotted.choose

    for strategy in (Slotted(), Named()):
        agent = partial(xl.agents.QLearning, strategy=strategy)
        assert xl.run(xl.envs.maze((1, 50), goal=(1, 50)), agent, episodes=1).lengths == 49


def test_a_plain_bug_gives_a_plain_traceback():
    class Mine(Walker):
        def act(self, state):
            return self.misspelt

    with pytest.raises(AttributeError, match="misspelt"):
        trained(Mine)


def test_a_tuple_of_objects_is_trained_in_place():
    class Tally:
        def __init__(self):
            self.count = 0

        def add(self, amount):
            self.count += amount

    class Mine(Walker):
        def __init__(self, task, rng):
            self.tallies = Tally(), Tally()

        def learn(self, state, action, reward, next_state, terminated):
            for i in range(len(self.tallies)):
                self.tallies[i].add(i + 1)

    assert [each.count for each in trained(Mine).tallies] == [6, 12]


def test_integers_with_one_argument_draws_what_numpy_does():
    class Dice:
        def __init__(self, task, rng):
            self.rng = rng

        def act(self, state):
            return self.rng.integers(3) + self.rng.integers(2, size=2)[1] * self.rng.integers(0, 2)

        def learn(self, state, action, reward, next_state, terminated):
            pass

    plain, compiled = (
        xl.run(xl.envs.maze(), Dice, steps=200, record=True, compiled=each).actions
        for each in (False, True)
    )
    assert np.array_equal(plain, compiled)
    assert set(compiled[0]) == {0, 1, 2, 3}
