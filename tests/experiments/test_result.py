from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

import explorl as xl
from explorl.agents import QLearning
from explorl.strategies import EpsilonGreedy

CORRIDOR = xl.Maze.from_text("S..G")
RANDOM = partial(QLearning, strategy=EpsilonGreedy(1))


class Script:
    """Repeats a list of actions."""

    def __init__(self, task, rng, actions):
        self.actions, self.steps = actions, 0

    def act(self, state):
        return self.actions[self.steps % len(self.actions)]

    def learn(self, *step):
        self.steps += 1


SLOW_THEN_FAST = partial(Script, actions=[0, 1, 1, 1, 1, 1, 1])  # episodes of 4 and 3 steps


def test_a_run_of_episodes():
    result = xl.run(CORRIDOR, SLOW_THEN_FAST, episodes=5, every=2, record=True)
    assert result.rewards.tolist() == [[200, 200, 100]]
    assert result.lengths.tolist() == [[4, 3, 4, 3, 4]]
    assert result.returns[0, :2] == pytest.approx([72.9, 81])
    assert result.curve("length")[0].tolist() == [2, 4, 5]
    assert result.curve("length")[1].tolist() == [[3.5, 3.5, 4]]
    assert result.curve("regret")[1][0] == pytest.approx([8.1, 16.2, 24.3])
    assert result.scores("length") == pytest.approx([3.6])
    assert result.scores("regret", last=0.2) == pytest.approx([8.1])
    assert result.path(0).tolist() == [0, 0, 1, 2, 3]
    assert result.path(1).tolist() == [0, 1, 2, 3]
    assert result.visits().tolist() == [[8, 5, 5, 0]]
    assert result.to_frame().iloc[-1].tolist() == pytest.approx([0, 5, 100, 72.9, 4])


def test_a_run_of_steps():
    result = xl.run(CORRIDOR, SLOW_THEN_FAST, steps=9)
    assert result.rewards.tolist() == [[0, 0, 0, 100, 0, 0, 100, 0, 0]]
    assert result.lengths.tolist() == [[4, 3, 2]]
    assert result.terminated.tolist() == [[True, True, False]]
    assert result.curve("length")[1].tolist() == [[4] * 6 + [3] * 3]
    assert result.curve("regret")[1][0, [2, 8]] == pytest.approx([100, 100])
    assert result.optimum("reward") == pytest.approx(100 / 3)
    assert result.to_frame().columns.tolist() == ["seed", "step", "reward"]
    with pytest.raises(AttributeError, match="record=True"):
        result.path()


def test_an_agent_that_gets_stuck_does_not_keep_its_last_score():
    once = partial(Script, actions=[1, 1, 1] + [0] * 100)
    assert xl.run(CORRIDOR, once, steps=8).curve()[1][0] == pytest.approx([81] * 6 + [0] * 2)


def test_logs_are_whole_across_slices():
    result = xl.run(CORRIDOR, RANDOM, steps=300_000, seeds=3, every=7, record=True)
    wins = (result.next_states == 3).sum(axis=1)
    assert np.array_equal(result.rewards.sum(axis=1), 100 * wins)
    assert np.array_equal(result.terminated.sum(axis=1), wins)
    assert (np.nansum(result.lengths, axis=1) == 300_000).all()
    assert np.array_equal(result.next_states[:, :-1] % 3, result.states[:, 1:])
    assert np.allclose(
        result.returns, 100 * result.terminated * 0.9 ** (result.lengths - 1), equal_nan=True
    )


@pytest.mark.parametrize("length", [{"episodes": 200}, {"steps": 20_000}])
@pytest.mark.parametrize("env", [xl.envs.maze(), xl.envs.cliff()])
def test_the_default_metric_tells_a_learner_from_a_random_walk(env, length):
    results = xl.compare(env, {"learner": QLearning, "random": RANDOM}, **length)
    assert results.table()["verdict"].tolist() == ["best", "worse"]
    assert results.leader("regret") == results.leader("length") == "learner"


@pytest.mark.parametrize(
    ("env", "optima"),
    [
        (xl.envs.maze(), {"reward": 100, "return": 38.742049, "length": 10, "regret": 0}),
        (xl.envs.cliff(), {"reward": -13, "return": -13, "length": 13, "evaluated": -13}),
    ],
)
def test_the_optimum_is_drawn_in_the_metric_shown(env, optima):
    result = xl.run(env, QLearning, episodes=10, seeds=3, evaluate_every=5)
    for metric, optimum in optima.items():
        curve, line = result.plot(metric).lines
        assert line.get_ydata()[0] == pytest.approx(optimum)
        assert curve.get_ydata() == pytest.approx(result.curve(metric)[1].mean(axis=0))


def test_the_optimum_of_a_problem_that_never_ends(chain):
    short, long = (xl.run(chain, QLearning, steps=n, every=1000) for n in (1000, 100_000))
    assert short.default_metric == "reward"
    assert short.optimum() * 1000 == pytest.approx(3665.8324, abs=1e-4)
    assert long.optimum() * 100_000 == pytest.approx(3665.8324 + 99_000 * 3.6768, abs=1e-3)
    assert short.scores("regret") == pytest.approx(3665.8324 - short.rewards.sum(), abs=1e-4)
    assert "as drawn" in short.plot("regret").get_ylabel()


def test_the_optimum_respects_the_time_limit():
    assert xl.run(xl.envs.maze(), QLearning, episodes=1, max_steps=9).optimum() == 0

    def now_or_later(state, action):
        yield (1, 0, 1, True) if action == "now" else (1, state + 1, 100 * (state == 9), state == 9)

    hurried = xl.tabulate(now_or_later, 0, ["now", "later"], 0.9, max_steps=5)
    assert xl.run(hurried, QLearning, episodes=1).optimum("length") == 1
    lake = xl.from_gymnasium(gym.make("FrozenLake-v1"))
    assert xl.run(lake, QLearning, episodes=1).optimum("reward") == pytest.approx(0.744, abs=1e-3)


def test_the_best_policy_scores_the_optimum():
    env = xl.envs.random_maze(6, slip=0.3, step_cost=1)
    result = xl.evaluate(env, xl.value_iteration(env), episodes=50_000)
    for metric in ("return", "length"):
        assert result.scores(metric)[0] == pytest.approx(result.optimum(metric), rel=0.01)


def test_the_summary():
    text = repr(xl.run(xl.envs.maze(), QLearning, episodes=4, seeds=2, max_steps=10))
    assert "QLearning, 2 seeds of 4 episodes" in text
    assert "optimum     38.74" in text
    assert "8 of 8 episodes were cut off" in text


def test_intervals_agree_with_scipy(rng):
    samples = rng.normal(size=7)
    expected = stats.ttest_1samp(samples, 0).confidence_interval()
    assert xl.mean_interval(samples)[1:] == pytest.approx(tuple(expected))


def test_unknown_metrics():
    result = xl.run(CORRIDOR, QLearning, episodes=2)
    with pytest.raises(ValueError, match="Did you mean 'return'"):
        result.plot("returns")
    with pytest.raises(ValueError, match="needs a run with evaluate_every"):
        result.plot("evaluated")


def test_a_bandits_optimum_comes_from_the_means_and_its_regret_is_as_drawn():
    class Worse:
        def __init__(self, task, rng):
            pass

        def act(self, state):
            return 0

        def learn(self, state, action, reward, next_state, terminated):
            pass

    result = xl.run(xl.envs.bernoulli_bandit([0.4, 0.6]), Worse, steps=3, seeds=1000)
    regret, is_lucky = result.scores("regret"), result.rewards.sum(axis=1) == 3
    assert result.optimum("reward") == pytest.approx(0.6)
    assert regret[is_lucky] == pytest.approx([-1.2] * max(is_lucky.sum(), 1))
    assert regret.mean() == pytest.approx(0.6, abs=0.1)
