import pickle
import signal
import subprocess
import sys
from functools import partial

import gymnasium as gym
import numpy as np
import pytest

import explorl as xl
from explorl.agents import QLearning, Sarsa
from explorl.experiments import plan, progress, trial

MAZE = xl.envs.maze(slip=0.1)
CORRIDOR = xl.Maze.from_text("S..G")


class Diary:
    """Always takes one action, and writes down what it is told."""

    def __init__(self, task, rng, action=1):
        self.task, self.action, self.entries = task, action, []

    def begin_episode(self):
        self.entries.append("begin")

    def act(self, state):
        return self.action

    def learn(self, *step):
        self.entries.append(step)


class Fixed:
    def __init__(self, task, rng, action=1):
        self.action = action

    def act(self, state):
        return self.action

    def learn(self, state, action, reward, next_state, terminated):
        pass


class Counter:
    """A reader's environment: count to three."""

    def __init__(self, stride=1, pay=1.0):
        self.task, self.stride, self.pay = xl.Task(4, 2, 0.5), stride, pay

    def reset(self, rng):
        return 0

    def step(self, state, action, rng):
        next_state = state + self.stride * action
        return next_state, self.pay * (next_state == 3), next_state == 3


def test_a_reset_is_never_shown_as_a_move():
    agent = xl.run(CORRIDOR, Diary, episodes=2, max_steps=2).agents[0]
    assert agent.entries == ["begin", (0, 1, 0, 1, False), (1, 1, 0, 2, False)] * 2
    assert (agent.task.episodes, agent.task.steps, agent.task.max_steps) == (2, None, 2)


def test_a_real_end_on_the_last_allowed_step_is_an_end():
    agent = xl.run(CORRIDOR, Diary, episodes=1, max_steps=3).agents[0]
    assert agent.entries[-1] == (2, 1, 100, 3, True)


def test_episodes_have_a_default_limit_and_runs_of_steps_do_not(self_loop):
    assert xl.run(self_loop, QLearning, episodes=2).lengths.tolist() == [[10_000, 10_000]]
    assert xl.run(self_loop, QLearning, steps=25_000).lengths.tolist() == [[25_000]]


def test_results_depend_on_the_seed_and_on_nothing_else():
    def returns(**options):
        return xl.run(MAZE, Sarsa, **{"episodes": 50, "seeds": 6} | options).returns

    usual = returns()
    assert len(np.unique(usual, axis=0)) == 6
    assert not np.isin(returns(seed=1).sum(axis=1), usual.sum(axis=1)).any()
    for options in [{"workers": 1}, {"workers": 5}, {"record": True}, {"evaluate_every": 3}]:
        assert np.array_equal(returns(**options), usual)
    assert np.array_equal(returns(seeds=2, episodes=20), usual[:2, :20])


def test_results_do_not_depend_on_where_slices_end(monkeypatch):
    usual = xl.run(MAZE, Sarsa, episodes=30, seeds=3, evaluate_every=2)
    monkeypatch.setattr(trial, "SLICE_SECONDS", 0)
    stepwise = xl.run(MAZE, Sarsa, episodes=30, seeds=3, evaluate_every=2)
    assert np.array_equal(usual.returns, stepwise.returns)
    assert np.array_equal(usual.evaluations, stepwise.evaluations)


def test_evaluating_in_mid_episode_does_not_disturb_the_run():
    plain, watched = (xl.run(MAZE, Sarsa, steps=5000, evaluate_every=k) for k in (None, 333))
    assert np.array_equal(plain.agents[0].q, watched.agents[0].q)
    assert watched.curve("evaluated")[0].tolist() == list(range(333, 5000, 333))


def test_the_agents_draws_do_not_move_the_environments():
    class Gambler(Fixed):
        def __init__(self, task, rng):
            self.rng = rng

        def act(self, state):
            self.rng.random(3)
            return 1

    one, other = (xl.run(MAZE, cls, steps=200, record=True).states for cls in (Fixed, Gambler))
    assert np.array_equal(one, other)


@pytest.mark.parametrize("compiled", [None, True])
def test_runs_share_nothing_through_a_strategy(compiled):
    class Counting:
        calls = 0

        def start(self, task):
            self.counts = task.table()

        def choose(self, q, state, rng):
            self.calls += 1
            self.counts[state, 1] += 1
            return 1

    strategy = Counting()
    agent = partial(QLearning, strategy=strategy)
    agents = xl.run(CORRIDOR, agent, steps=30, seeds=3, compiled=compiled).agents
    assert [(a.strategy.calls, a.strategy.counts.sum()) for a in agents] == [(30, 30)] * 3
    assert vars(strategy) == {}


def test_runs_share_nothing_through_any_argument():
    def make(task, rng, entries):
        agent = Diary(task, rng)
        agent.entries = entries
        return agent

    agents = xl.run(CORRIDOR, partial(make, entries=[]), episodes=1, seeds=3).agents
    assert [len(agent.entries) for agent in agents] == [4, 4, 4]


@pytest.mark.parametrize("compiled", [None, True])
def test_a_readers_environment(compiled):
    result = xl.run(Counter(), QLearning, episodes=500, seeds=2, compiled=compiled)
    assert result.agents[0].q[:3, 1] == pytest.approx([0.25, 0.5, 1], abs=1e-3)
    assert "optimum" not in repr(result)


@pytest.mark.parametrize("compiled", [None, True])
def test_array_states(compiled):
    class Drift:
        task = xl.Task(None, 2, 1, observation_shape=(2,))

        def reset(self, rng):
            return np.zeros(2)

        def step(self, state, action, rng):
            state += 0.5
            return state, 1.0, state[0] == 1

    class Watcher(Fixed):
        moved = 0.0

        def learn(self, state, action, reward, next_state, terminated):
            self.moved += next_state[0] - state[0]

    result = xl.run(Drift(), Watcher, episodes=40, record=True, compiled=compiled)
    assert result.agents[0].moved == 40
    assert result.path(-1).tolist() == [[0, 0], [0.5, 0.5], [1, 1]]


@pytest.mark.parametrize("compiled", [None, True])
def test_refit_runs_in_python_in_mid_episode(compiled):
    class Refitter(Fixed):
        def __init__(self, task, rng):
            self.action, self.steps, self.refits = 1, 0, []

        def learn(self, state, action, reward, next_state, terminated):
            self.steps += 1
            self.needs_refit = self.steps % 2 == 0

        def refit(self):
            self.refits.append(self.steps)
            self.action = 3 if self.steps == 2 else 1

    result = xl.run(CORRIDOR, Refitter, episodes=1, record=True, compiled=compiled)
    assert result.path().tolist() == [0, 1, 2, 1, 0, 1, 2, 3]
    assert result.agents[0].refits == [2, 4, 6]


def test_each_seed_can_have_its_own_problem():
    def make(rng):
        return xl.envs.maze(4, goal="random", seed=rng)

    agent = partial(xl.agents.QueryBased, shortcuts=True)
    result = xl.run(make, agent, episodes=100, seeds=12, evaluate_every=100)
    assert len(np.unique(result.evaluations)) > 2
    assert result.evaluations.mean() == pytest.approx(result.optimum("evaluated"))
    assert xl.evaluate(make, result.agents, episodes=1).returns == pytest.approx(result.evaluations)


def test_an_environment_may_cut_its_episode_off():
    class Impatient(Counter):
        def step(self, state, action, rng):
            self.truncated = state == 1
            return super().step(state, action, rng)

    result = xl.run(Impatient(), Fixed, episodes=2)
    assert (result.lengths.tolist(), result.terminated.any()) == ([[2, 2]], False)


@pytest.mark.parametrize("outcome", [(0, False, -1.0), (0, 1.0, False, False, {})])
def test_a_step_of_the_wrong_form(outcome):
    env = Counter()
    env.step = lambda *_: outcome
    with pytest.raises(ValueError, match="step must return"):
        xl.run(env, Fixed, episodes=1)


def test_evaluate_neither_learns_nor_disturbs():
    agents = xl.run(MAZE, QLearning, episodes=300, seeds=3).agents
    before = pickle.dumps(agents[0])
    result = xl.evaluate(MAZE, agents, episodes=50)
    assert pickle.dumps(agents[0]) == before
    assert np.array_equal(result.agents[0].q, agents[0].q)
    assert result.returns.shape == (3, 50)
    assert result.returns.mean() > 20
    best = xl.value_iteration(MAZE)
    played = xl.evaluate(MAZE, best, episodes=20_000).returns.mean()
    assert played == pytest.approx(best.start_value, abs=0.2)


def test_results_pickle():
    result = xl.run(MAZE, QLearning, episodes=20, seeds=2)
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


@pytest.mark.parametrize("action", [4, -1, 1.0, None, True, "up", np.array([1])])
def test_invalid_action(action):
    with pytest.raises(ValueError, match=r"Fixed chose the action .* in state 0.*from 0 to 3"):
        xl.run(CORRIDOR, partial(Fixed, action=action), episodes=1)


def test_late_faults_in_compiled_code_are_named():
    class Late(Fixed):
        steps = 0

        def act(self, state):
            self.steps += 1
            return self.action if self.steps > 999 else 0

    with pytest.raises(ValueError, match="Late chose the action 7 in state 0"):
        xl.run(Counter(), partial(Late, action=7), steps=2000, seeds=4, compiled=True)
    with pytest.raises(ValueError, match="returned the state -1"):
        xl.run(Counter(stride=-1), Late, steps=2000, compiled=True)


def test_a_reward_that_is_not_a_number():
    with pytest.raises(ValueError, match="paid nan for action 1 in state 0"):
        xl.run(Counter(pay=np.nan), Fixed, episodes=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"episodes": None}, "episodes=... or as steps"),
        ({"steps": 5}, "not both"),
        ({"episodes": 2.5}, "episodes must be a whole number"),
        ({"seeds": 0}, "seeds must be at least 1"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"every": np.nan}, "every must be a finite"),
        ({"record": "yes"}, "record must be True or False"),
        ({"evaluate_every": 9}, "must not exceed"),
        ({"agent": partial(QLearning, alhpa=0.5)}, "no parameter 'alhpa'. Did you mean 'alpha'"),
        ({"agent": partial(QLearning, epsilon=0.5)}, "strategy=EpsilonGreedy"),
        ({"agent": Fixed(None, None)}, "pass a class, such as Fixed"),
        ({"agent": lambda task, rng: 3}, "needs a method 'act'"),
        ({"agent": Fixed, "evaluate_every": 1}, "needs a method best_action"),
        ({"env": gym.make("FrozenLake-v1")}, "from_gymnasium"),
        ({"env": xl.envs.maze}, r"as in maze\(\)"),
        ({"env": "maze"}, "needs a method 'reset'"),
        ({"episodes": 10**9}, "too large to record"),
        ({"seeds": 10**9}, "too large to record"),
        ({"episodes": None, "steps": 10**9}, "every=1000"),
        ({"episodes": None, "steps": 10**8, "every": 100, "record": True}, "leave out record"),
    ],
)
def test_bad_calls(change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        xl.run(**{"env": MAZE, "agent": QLearning, "episodes": 5} | change)


def test_bad_evaluations(rng):
    with pytest.raises(ValueError, match=r"shape \(100, 4\), but this problem needs \(4, 4\)"):
        xl.evaluate(CORRIDOR, QLearning(MAZE.task, rng))
    with pytest.raises(TypeError, match="trained agent"):
        xl.evaluate(CORRIDOR, QLearning)


def test_a_record_that_grows_too_large_stops_the_run(self_loop, monkeypatch):
    monkeypatch.setattr(plan, "MAX_BYTES", 10**7)
    with pytest.raises(ValueError, match="too large to record"):
        xl.run(self_loop, QLearning, episodes=10_000, seeds=4, record=True)


def test_a_slow_interpreted_run_says_so(monkeypatch, capsys):
    monkeypatch.setenv("EXPLORL_WIDGETS", "live")
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "SLOW_SECONDS", 0)
    with pytest.warns(UserWarning, match="Fixed is your own.*compiled=True"):
        xl.run(CORRIDOR, Fixed, steps=100)
    assert "step" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("options", ["workers=1", "workers=2", "compiled=False"])
def test_ctrl_c_stops_a_run_that_would_take_days(options, monkeypatch):
    monkeypatch.setenv("EXPLORL_WIDGETS", "live")
    script = f"""
import signal, explorl as xl
signal.signal(signal.SIGINT, signal.default_int_handler)
env = xl.tabulate(lambda state, action: [(1, 0, 1, False)], 0, [0], 0.9)
try:
    xl.run(env, xl.agents.QLearning, steps=10**13, every=10**12, seeds=4, {options})
except KeyboardInterrupt:
    print("stopped", xl.run(env, xl.agents.QLearning, steps=3).rewards.sum())
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            while (byte := process.stderr.read(1)) != b"%":  # the progress bar has appeared
                assert byte
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=120)[0] == b"stopped 3.0\n"
        finally:
            process.kill()


def test_a_readers_compiled_agent_can_rely_on_the_length_of_the_run():
    class Diarist:
        def __init__(self, task, rng):
            self.diary, self.time = np.zeros(task.steps), 0

        def act(self, state):
            return 0

        def learn(self, state, action, reward, next_state, terminated):
            self.diary[self.time] = 1
            self.time += 1

    assert xl.run(xl.envs.maze(), Diarist, steps=7, compiled=True).agents[0].diary.sum() == 7
