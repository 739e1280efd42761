from functools import partial

import numpy as np
import pytest

import explorl as xl
from explorl.agents import RLDT
from explorl.display.trees import draw_tree
from explorl.models import TreeModel
from explorl.models.tree import Questions, Tree, best_question, bits

LEFT, RIGHT = 0, 1


def corridor(prize=10):
    def dynamics(cell, move):
        yield 1, max(cell + move, 0), prize * (cell + move == 9), cell + move == 9

    return xl.tabulate(dynamics, 0, [-1, 1], 0.9)


def fitted(task, features, steps):
    model = TreeModel(task, features)
    for step in steps:
        model.add(*step)
    model.fit()
    return model


def test_entropy_by_hand():
    assert bits(np.array([[2, 2], [5, 0], [2, 3]])) == pytest.approx([4, 0, 5 * 0.97095], 1e-5)


def test_the_ratio_decides_among_questions_of_at_least_average_gain():
    counts = np.array([[1.0, 0]] * 4 + [[0, 1]] * 12)
    broad = np.isin(np.arange(16), [0, 1, 2, 3, 4, 5])  # gain 0.467, ratio 0.489
    sharp = np.isin(np.arange(16), [0, 1, 2])  # gain 0.493, ratio 0.709
    lopsided = np.isin(np.arange(16), [0, 1])  # gain 0.294, ratio 0.540
    useless = np.arange(16) % 2 == 0
    assert best_question(np.column_stack([broad, sharp, useless]), counts) == 1
    assert best_question(np.column_stack([broad, lopsided, useless]), counts) == 1
    assert best_question(np.column_stack([broad, lopsided]), counts) == 0
    assert best_question(useless[:, None], counts) is None


def test_a_tree_that_is_refitted_stays_right_about_all_that_it_has_seen(rng):
    cases = np.indices((6, 6)).reshape(2, -1).T
    truth = rng.integers(3, size=36)
    tree, counts = Tree(Questions(cases, [True, True])), np.zeros((36, 3))
    for case in rng.permutation(36):
        counts[case, truth[case]] += rng.integers(1, 1000)
        tree.fit(np.arange(3.0), counts)
        assert (tree.chances[counts > 0] == 1).all()


@pytest.mark.parametrize("unit", [1, 0.1])
def test_right_learned_in_three_cells_holds_in_another(unit):
    steps = [(cell, RIGHT, 0, cell + 1, False) for cell in range(3)]
    model = fitted(corridor().task, unit * np.arange(10), steps)
    assert model.predict(7, RIGHT) == {8: 1}
    assert model.predict(9, RIGHT) == {model.nowhere: 1}


def test_leaf_frequencies_are_multiplied_and_not_averaged():
    task, features = xl.Task(25, 1, 0.9), np.indices((5, 5)).reshape(2, -1).T
    steps = [(0, 0, 4, 10, False), (0, 0, 0, 1, False), (0, 0, 0, 1, False), (0, 0, 0, 0, False)]
    model = fitted(task, features, [*steps, (0, 0, 1, 0, True)])
    expected = {12: 3 / 8, 13: 3 / 8, 22: 1 / 8, 23: 1 / 8}
    assert model.predict(12, 0) == pytest.approx({s: 0.8 * p for s, p in expected.items()})
    assert model.mean_reward[12] == pytest.approx(1)
    assert 11 not in model.predict(0, 0), "a pair that was tried leads only to states seen"


def test_noisy_rewards_keep_their_mean(rng):
    rewards = rng.normal(3, 1, 200)
    model = fitted(xl.Task(1, 1, 0.9), [0], [(0, 0, reward, 0, False) for reward in rewards])
    assert model.mean_reward[0] == pytest.approx(rewards.mean())


def test_features_that_follow_from_earlier_ones_are_only_inputs():
    features = np.column_stack([np.arange(10), np.isin(np.arange(10), [1, 3, 7])])
    steps = [(cell, RIGHT, -5 * features[cell, 1], cell + 1, False) for cell in range(5)]
    model = fitted(corridor().task, features, steps)
    assert model.predict(6, RIGHT) == {7: 1}
    assert model.mean_reward.reshape(10, 2)[6:9, RIGHT].tolist() == [0, -5, 0]


def test_finding_a_prize_ends_exploration():
    env = corridor()
    result = xl.run(env, partial(RLDT, features=env.states), episodes=20, seeds=10)
    assert [agent.exploring_steps for agent in result.agents] == result.lengths[:, 0].tolist()
    assert (result.lengths[:, -1] == 9).all()
    assert result.agents[0].given == "features"


def test_a_reward_below_the_threshold_does_not():
    env = corridor(prize=3)
    task = xl.Task(10, 2, 0.9, min_reward=0, max_reward=10)

    def share_exploring(threshold):
        result = xl.run(env, lambda _, rng: RLDT(task, rng, threshold, features=env.states), **run)
        return result.agents[0].exploring_steps / result.lengths.sum()

    run = {"episodes": 50, "seeds": 1}
    assert share_exploring(0.4) == 1
    assert share_exploring(0.3) < 0.3


@pytest.mark.parametrize("strict", [False, True])
def test_it_solves_taxi_without_trying_everything(strict):
    taxi = xl.envs.taxi(strict=strict)
    result = xl.run(taxi, RLDT, episodes=300, seeds=8)
    policies = [[agent.best_action(state) for state in range(500)] for agent in result.agents]
    values = [xl.evaluate_policy(taxi, each, gamma=1)[taxi.start_states] for each in policies]
    assert np.mean(values) > 7.93 - 0.5
    assert max(np.count_nonzero(agent.model.counts.tries) for agent in result.agents) < 2000
    assert max(agent.refits for agent in result.agents) < 200


@pytest.mark.parametrize(
    ("env", "episodes"),
    [
        (partial(xl.envs.brio, "meadow"), 200),
        (partial(xl.envs.brio, "nook", slip=0.1), 200),
        (xl.envs.cliff, 20),
        (partial(xl.envs.random_maze, 8, slip=0.2), 100),
        (partial(xl.envs.deep_sea, 8), 200),
    ],
)
def test_it_solves_other_tables(env, episodes):
    env = env()
    result = xl.run(env, RLDT, episodes=episodes, seeds=3)
    score = xl.evaluate(env, result.agents, episodes=300).returns.mean()
    assert score > result.optimum() - 0.1 * abs(result.optimum())


def test_compiling_and_evaluating_change_nothing():
    run = partial(xl.run, xl.envs.brio("nook"), RLDT, episodes=15, seeds=2)
    assert np.array_equal(run().rewards, run(compiled=False, evaluate_every=3).rewards)


def test_a_tree_can_be_drawn():
    steps = [(0, LEFT, 0, 0, False), (0, RIGHT, 0, 1, False), (1, RIGHT, 0, 2, False)]
    tree = fitted(corridor().task, range(10), steps).trees[0]
    outline = tree.outline(["cell", "action"], ["left", "right"])
    assert outline == ("left?", "0", "1")
    assert {text.get_text() for text in draw_tree(outline).texts} == {*outline, "yes", "no"}
    assert tree.outline(["cell", "action"], levels=0) == "…"
    with pytest.raises(ValueError, match="2 inputs"):
        tree.outline(["cell"])
    for _ in range(30):
        outline = ("again?", outline, outline)
    with pytest.raises(ValueError, match="80 boxes"):
        draw_tree(outline)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": None}, "needs features"),
        ({"features": range(9)}, "a row for each of 10 states"),
        ({"features": list("abcdefghij")}, "must be numbers"),
        ({"features": [np.nan] * 10}, "finite"),
        ({"features": [0, 1, 2, 3, 4, 5, 6, 7, 8, 3]}, "States 3 and 9 have the same features"),
        ({"threshold": 2}, "threshold must be from 0 to 1"),
        ({"gamma": 1}, "gamma below 1"),
    ],
)
def test_bad_input(rng, options, message):
    with pytest.raises(ValueError, match=message):
        RLDT(corridor().task, rng, **{"features": range(10)} | options)


@pytest.mark.parametrize(
    ("n_states", "features", "message"),
    [
        (None, None, "numbered states"),
        (10**9, None, "200,000 pairs"),
        (1000, range(1000), "1,000 values"),
        (40_000, np.indices((200, 200)).reshape(2, -1).T, "questions"),
    ],
)
def test_oversize_problems_are_refused(rng, n_states, features, message):
    with pytest.raises(ValueError, match=message):
        RLDT(xl.Task(n_states, 4, 0.9, 0, 1), rng, features=features)
