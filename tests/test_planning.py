import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import TaxiEnv
from hypothesis import given
from hypothesis import strategies as st
from quantecon.markov import DiscreteDP

import explorl as xl
from explorl.planning import best_actions

DYNA = """
    .......#G
    ..#....#.
    S.#....#.
    ..#......
    .....#...
    .........
"""
seeds = st.integers(0, 10_000)


def uniform(env):
    return env.task.table(1 / env.task.n_actions)


@pytest.mark.parametrize(
    ("env", "value", "random_steps"),
    [
        (xl.envs.maze(), 38.742049, 205.4434),
        (xl.envs.maze(gamma=0.999), 99.103592, 205.4434),
        (xl.Maze.from_text(DYNA, gamma=0.95, reward=1), 0.513342, 868.7254),
    ],
)
def test_known_mazes(env, value, random_steps):
    assert xl.value_iteration(env).start_value == pytest.approx(value, abs=1e-6)
    assert env.start @ xl.expected_steps(env, uniform(env)) == pytest.approx(random_steps, abs=1e-4)


def test_chain(chain):
    best = xl.value_iteration(chain)
    assert best.v == pytest.approx([61.3795, 64.8913, 69.5121, 75.5921, 83.5921], abs=1e-4)
    assert best.policy.tolist() == [0] * 5
    total = xl.value_iteration(chain, gamma=1, horizon=1000).start_value
    assert total == pytest.approx(3665.8324, abs=1e-4)


def test_taxi():
    taxi = xl.from_gymnasium(TaxiEnv(), gamma=0.95)
    assert xl.value_iteration(taxi).start_value == pytest.approx(1.729930, abs=1e-6)
    assert xl.value_iteration(taxi, gamma=1).start_value == pytest.approx(7.93)


@pytest.mark.parametrize("tolerance", [1e-2, 1e-8])
@pytest.mark.parametrize("gamma", [0, 0.9, 0.999])
def test_tolerance_bounds_the_error(self_loop, gamma, tolerance):
    value = xl.value_iteration(self_loop, gamma=gamma, tolerance=tolerance).start_value
    assert value == pytest.approx(1 / (1 - gamma), abs=tolerance * 1.1)


def test_an_ending_stops_the_pay():
    env = xl.tabulate(lambda state, action: [(1, 0, 1, True)], 0, [0], 0.9)
    assert xl.value_iteration(env).start_value == 1


@given(seed=seeds, gamma=st.sampled_from([0.5, 0.9, 0.99]))
def test_agrees_with_quantecon(random_problem, seed, gamma):
    env, moves, rewards = random_problem(seed, gamma)
    closed = np.pad(moves, ((0, 1), (0, 0), (0, 1)))
    closed[..., -1] = 1 - closed.sum(axis=-1)
    peer = DiscreteDP(np.pad(rewards, ((0, 1), (0, 0))), closed, gamma).solve("policy_iteration")
    best = xl.value_iteration(env)
    assert best.v == pytest.approx(peer.v, abs=1e-8)
    assert xl.evaluate_policy(env, best.policy) == pytest.approx(peer.v, abs=1e-8)


@given(seed=seeds, horizon=st.integers(0, 6))
def test_horizon_is_backward_induction(random_problem, seed, horizon):
    env, moves, rewards = random_problem(seed)
    v = np.zeros(len(moves))
    for _ in range(horizon):
        v = (rewards + 0.9 * moves @ v).max(axis=1)
    assert xl.value_iteration(env, horizon=horizon).v[:-1] == pytest.approx(v)


def test_no_policy_beats_the_answer(random_problem):
    env, moves, _ = random_problem(3)
    policies = itertools.product(range(env.n_actions), repeat=len(moves))
    values = [xl.evaluate_policy(env, [*policy, 0]) for policy in itertools.islice(policies, 800)]
    assert np.max(values, axis=0) == pytest.approx(xl.value_iteration(env).v)


@pytest.mark.parametrize("gamma", [0.5, 0.9])
def test_policy_is_right_where_values_are_below_the_tolerance(gamma):
    env = xl.envs.random_maze(300, gamma=gamma)
    best = xl.value_iteration(env)
    walk = xl.evaluate(env, best, episodes=1, max_steps=2000)
    assert walk.terminated.all()
    assert best.start_value == pytest.approx(100 * gamma ** (walk.lengths[0, 0] - 1), 1e-9, 0)


def test_a_policy_that_never_ends():
    env = xl.Maze.from_text("S..G")
    assert xl.expected_steps(env, [3, 3, 1, 0]).tolist() == [np.inf, np.inf, 1, 0]
    assert np.isnan(xl.evaluate_policy(env, [3, 3, 1, 0], gamma=1)[:2]).all()
    assert xl.evaluate_policy(env, [3, 3, 1, 0]).tolist() == [0, 0, 100, 0]
    assert xl.expected_steps(env, [1, 1, 1, 0]).tolist() == [3, 2, 1, 0]


def test_rounding_does_not_split_a_tie():
    assert best_actions(np.array([0.1 + 0.2, 0.3, 0.299])).tolist() == [True, True, False]
    assert best_actions(np.array([9e-30, 1e-29])).tolist() == [False, True]


def test_endless_reward_is_refused(self_loop):
    with pytest.raises(ValueError, match="never ends"):
        xl.value_iteration(self_loop, gamma=1)
    may_linger = xl.tabulate(lambda state, action: [(1, 0, 1, action)], 0, [False, True], 1)
    with pytest.raises(ValueError, match="still changing"):
        xl.value_iteration(may_linger)


def test_with_no_discount_the_policy_still_arrives():
    env = xl.envs.random_maze(12, gamma=1, slip=0.2)
    assert xl.evaluate_policy(env, xl.value_iteration(env).policy)[0] == pytest.approx(100)


def test_an_undiscounted_value_that_nobody_can_collect_is_refused():
    def dynamics(state, action):
        if state == "in debt":
            yield 1, "out", -2, True
        else:
            yield (1, "home", 0, False) if action == "wait" else (1, "in debt", 1, False)

    with pytest.raises(ValueError, match="'home' the best actions never end"):
        xl.value_iteration(xl.tabulate(dynamics, "home", ["wait", "borrow"], 1))


def test_a_subclass_with_its_own_rules_is_not_solved_by_its_table():
    class Taxed(xl.Maze):
        def step(self, state, action, rng):
            next_state, reward, terminated = super().step(state, action, rng)
            return next_state, reward - 5, terminated

    env = Taxed.from_text("S.G")
    with pytest.raises(TypeError, match="its own step"):
        xl.value_iteration(env)
    assert xl.run(env, xl.agents.QLearning, episodes=1).optimum() is None


def test_a_damaged_table_never_reaches_compiled_code(chain):
    chain.next_state = chain.next_state + 1
    with pytest.raises(ValueError, match="do not fit"):
        xl.value_iteration(chain)


def test_bad_arguments(chain):
    with pytest.raises(TypeError, match="needs a transition table"):
        xl.value_iteration(xl.from_gymnasium(gym.make("CartPole-v1")))
    with pytest.raises(ValueError, match="In state 2 the policy needs an action"):
        xl.evaluate_policy(chain, [0, 0, 2, 0, 0])
    with pytest.raises(ValueError, match="must have shape"):
        xl.evaluate_policy(chain, [0, 0])


@pytest.mark.parametrize("gamma", [0.0, 0.5, 0.95, 0.9999])
@pytest.mark.parametrize("seed", range(6))
def test_endless_problems_match_a_linear_solve_in_few_sweeps(seed, gamma):
    rng = np.random.default_rng(seed)
    moves, rewards = rng.dirichlet(np.ones(8), (8, 3)), rng.normal(seed - 3, size=(8, 3))

    def dynamics(state, action):
        return [
            (p, end, rewards[state, action], False) for end, p in enumerate(moves[state, action])
        ]

    env = xl.tabulate(dynamics, dict.fromkeys(range(8), 1 / 8), range(3), gamma)
    best = xl.value_iteration(env)
    exact = xl.evaluate_policy(env, best.policy)
    assert best.v == pytest.approx(exact, abs=1e-8, rel=1e-10)
    assert (rewards + gamma * moves @ exact).max(axis=1) == pytest.approx(exact, rel=1e-10)
    assert best.sweeps < 100
