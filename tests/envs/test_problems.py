from functools import partial

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import explorl as xl
from explorl import envs


def total(env, steps, chances=None):
    """The expected total under the best policy, or under these chances of each action."""
    if chances is None:
        return xl.value_iteration(env, gamma=1, horizon=steps).start_value
    v = np.zeros(len(env.states))
    for _ in range(steps):
        v = env.expected(env.reward + v[env.next_state] * ~env.terminated) @ chances
    return env.start @ v


@pytest.mark.parametrize(
    ("env", "values", "steps", "best", "at_random"),
    [
        (envs.chain(), [61.3795, 64.8913, 69.5121, 75.5921, 83.5921], 1000, 3665.8324, 1311.25),
        (
            envs.river_swim(), [6137.93, 7214.76, 8839.45, 10931.80, 13547.10, 16795.56],
            5000, 3_336_493.8, 14_435.9,
        ),
        (envs.six_arms(), [19159.66, *[18201.68] * 4, 33200, 120000], 5000, 29_400_000, 116_783.9),
    ],
)  # fmt: skip
def test_exact_values(env, values, steps, best, at_random):
    assert env.states == list(range(len(values)))
    assert xl.value_iteration(env).v == pytest.approx(values, rel=2e-6)
    assert total(env, steps) == pytest.approx(best, rel=1e-7)
    uniform = np.full(env.n_actions, 1 / env.n_actions)
    assert total(env, steps, uniform) == pytest.approx(at_random, rel=4e-6)


@pytest.mark.parametrize("size", [1, 2, 5, 12])
def test_deep_sea(size):
    sea = envs.deep_sea(size, seed=size)
    assert total(sea, size) == pytest.approx(0.99)
    assert total(sea, size, [0.5, 0.5]) == pytest.approx(2.0**-size - 0.005)
    assert xl.expected_steps(sea, sea.right)[0] == pytest.approx(size)
    assert xl.evaluate_policy(sea, 1 - sea.right)[0] == 0


def test_each_sea_hides_its_own_way_right():
    one, other = (envs.deep_sea(20, seed=seed).right for seed in (0, 1))
    assert 0.35 < one.mean() < 0.65
    assert 0.35 < (one == other).mean() < 0.65


def test_windy_deep_sea():
    sea = envs.deep_sea(10, windy=True)
    assert xl.evaluate_policy(sea, sea.right, gamma=1)[0] == pytest.approx(0.377420, abs=1e-6)
    assert total(sea, 10) == pytest.approx(0.380907, abs=1e-6)
    noisy = np.flatnonzero(sea.expected(sea.noise).any(axis=1))
    assert [sea.states[state] for state in noisy] == [(10, 1), (10, 10)]


@pytest.mark.parametrize(("lift", "count"), [(False, 7), (True, 1)])
def test_the_towers_components(lift, count):
    env, moves = envs.layered(7, 4, lift=lift), np.zeros((28, 28))
    moves[np.arange(28).repeat(np.diff(env.first[::3])), env.next_state] = 1
    assert connected_components(moves, connection="strong")[0] == count


def test_one_room_to_a_floor_is_a_plain_fall():
    assert xl.value_iteration(envs.layered(4, 1, slip=0)).start_value == pytest.approx(
        100 * 0.95**3
    )


def test_bandits_pay_as_told():
    pull = partial(xl.run, agent=partial(xl.agents.Experts, experts=[1]), steps=20_000)
    normal, coins = pull(envs.bandit([9, -2], noise=3)), pull(envs.bernoulli_bandit([0.9, 0.3]))
    assert (normal.rewards.mean(), normal.rewards.std()) == pytest.approx((-2, 3), abs=0.07)
    assert coins.rewards.mean() == pytest.approx(0.3, abs=0.01)
    assert set(coins.rewards.ravel()) == {0, 1}
    assert (normal.optimum(), coins.optimum()) == pytest.approx((9, 0.9))


def test_the_testbeds_task_gives_nothing_away():
    beds = [envs.ten_armed(seed) for seed in range(2000)]
    assert {(bed.task.min_reward, bed.task.max_reward) for bed in beds} == {(-5, 5)}
    assert np.mean([bed.means.max() for bed in beds]) == pytest.approx(1.538753, abs=0.04)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: envs.bandit([]), "means needs from 1"),
        (lambda: envs.bandit(10), "means needs a list"),
        (lambda: envs.bandit([0, np.nan]), "A mean must be a finite"),
        (lambda: envs.bernoulli_bandit([0.5, 40]), "chance must be from 0 to 1"),
        (lambda: envs.river_swim(2), "length must be from 3"),
        (lambda: envs.deep_sea(10**6), "size must be from 1 to 1,000"),
        (lambda: envs.layered(10**6, 10**6), "layers times width"),
        (lambda: envs.bandit(range(100)).play(), "26 arms"),
        (lambda: envs.deep_sea(3).plot(values=[1, 2]), r"shape \(6,\)"),
    ],
)
def test_bad_problem(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()


@pytest.mark.parametrize(
    ("env", "value", "best", "random"),
    [(xl.envs.double_loop(), 7.201040, 400, 158.3623), (xl.envs.grid5(), 1.438634, 92.0991, 9.14)],
)
def test_double_loop_and_grid5(env, value, best, random):
    assert xl.value_iteration(env).start_value == pytest.approx(value, abs=1e-6)
    assert xl.value_iteration(env, gamma=1, horizon=1000).start_value == pytest.approx(best)
    anything = partial(xl.agents.QLearning, strategy=xl.strategies.Random())
    totals = xl.run(env, anything, steps=1000, seeds=500).rewards.sum(axis=1)
    assert totals.mean() == pytest.approx(random, abs=0.6)
