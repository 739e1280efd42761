from functools import cache, partial

import numpy as np
import pytest

import explorl as xl
from explorl import bayes
from explorl.agents import GuidedSearch
from explorl.agents.guided_search import Adviser
from explorl.models.search_tree import ROOT, GuidedTree

BANDIT = xl.Task(n_states=1, n_actions=2, gamma=1, min_reward=0, max_reward=1)


@pytest.mark.parametrize(("sure", "pulls", "best"), [(0.52, 2, 1), (0.52, 6, 1), (0.7, 6, 0)])
def test_exact_leaf_values_give_the_bayes_optimal_choice(sure, pulls, best, rng):
    @cache
    def exact(counts, horizon):
        return bayes.solve_exact(bayes.arms(sure, counts), horizon).q[0]

    class Oracle(GuidedSearch):
        def estimate(self, state, steps):
            value = exact(tuple(self.belief_about(1).counts[1]), pulls - 1 + steps).max()
            self.tree.advise(np.array([0.5, 0.5]), value)
            return value

    agent = Oracle(BANDIT, rng, bayes.arms(sure, (1, 1)), simulations=20_000, depth=1)
    assert agent.act(0) == exact((1, 1), pulls).argmax() == best
    assert agent.tree.q[ROOT, best] == pytest.approx(exact((1, 1), pulls)[best], abs=0.02)
    assert agent.tree.q[ROOT, 0] == pytest.approx(exact((1, 1), pulls)[0])
    assert agent.posterior.counts[1].tolist() == [1, 1]


def test_it_solves_the_small_maze_and_needs_its_training_to():
    maze = xl.envs.maze(6, gamma=0.95)
    agent = partial(GuidedSearch, prior=bayes.sparse(maze), simulations=30)
    trained, untrained = (
        xl.run(maze, partial(agent, updates=n), steps=1500, seeds=10).scores("reward", last=0.2)
        for n in (2, 0)
    )
    assert trained.mean() > 9.5  # a goal every ten steps is 10
    assert untrained.mean() < 3


def test_puct_by_hand(rng):
    tree = GuidedTree(3, simulations=10, depth=5, gamma=1, c=1.25, doubt=0.3)
    tree.clear()
    tree.advise(np.array([0, 1, 0]), 3.0)
    tree.visits[ROOT], tree.tries[ROOT], tree.q[ROOT] = 8, [7, 1, 0], [4, 2, 0]
    assert tree.select(ROOT, rng) == 1
    weight = 1.25 * (4 - 2) * 3
    assert tree.scores[0] == pytest.approx([4 + weight / 80, 2 + weight * 0.4, 3 + weight * 0.1])
    tree.q[ROOT, 1] = 9
    assert tree.best_action(rng) == 0


def test_the_network_sees_imagined_counts_at_a_leaf_and_real_ones_at_the_root(rng):
    agent = GuidedSearch(BANDIT, rng, bayes.arms(0.52, (1, 1)), simulations=20, depth=3)
    agent.simulation += 1
    won = agent.imagine_outcome(1) == 0
    assert agent.describe(0)[0] == pytest.approx([1, 0.52, 1 / 2, (1 + won) / 3, 1 / 4])
    agent.act(0)
    assert agent.adviser.questions[0] == pytest.approx([1, 0.52, 1 / 2, 1 / 2, 1 / 3])
    assert agent.adviser.shares[0] == pytest.approx(agent.tree.tries[ROOT] / 20)


def test_a_leaf_at_the_full_depth_is_valued_and_leaves_the_root_alone(rng):
    agent = GuidedSearch(BANDIT, rng, bayes.arms(0.2, 0.5), depth=1, updates=0, gamma=0.5)
    agent.adviser.network.biases(1)[-1] = 4
    assert agent.act(0) == 1
    assert agent.tree.q[ROOT] == pytest.approx([2.2, 2.5])
    assert (agent.tree.lowest, agent.tree.highest) == pytest.approx((2.2, 4))


def test_the_adviser_learns_its_latest_findings(rng):
    adviser = Adviser((2, 16, 2), rng, unit=100.0, learning_rate=0.01, memory=2)
    one, other = np.eye(2, dtype=np.float32)[:, None]
    findings = [(one, [0.1, 0.9], -50), (one, [0.8, 0.2], 30), (other, [0.4, 0.6], 90)]
    for row, shares, value in findings:
        adviser.remember(row, np.array(shares), value)
    for _ in range(300):
        adviser.train()
    for row, shares, value in findings[1:]:
        assert adviser.ask(row)[0] == pytest.approx(shares, abs=0.01)
        assert adviser.ask(row)[1] == pytest.approx(value, abs=1)


@pytest.mark.parametrize(
    "options",
    [{"c": -1}, {"doubt": 2}, {"hidden": 0}, {"memory": 0}, {"updates": -1}, {"learning_rate": 2}],
)
def test_bad_parameters(options, rng):
    with pytest.raises(ValueError, match=next(iter(options))):
        GuidedSearch(xl.envs.maze(3).task, rng, **options)
