from functools import partial

import numpy as np
import pytest

import explorl as xl
from explorl.agents import DNNTreeSearch

UP, RIGHT, DOWN, LEFT = range(4)
ROOM = xl.envs.maze(3)  # the goal is state 8


def taught(rng):
    """An agent whose network has learned the exact table of ROOM."""
    agent = DNNTreeSearch(ROOM.task, rng, random_episodes=0, epochs=100)
    agent.q[:] = xl.value_iteration(ROOM).q
    agent.train()
    agent.begin_episode()
    return agent


def insist_on(agent, action):
    agent.network.weights(1)[:] = 0
    agent.network.biases(1)[:] = np.eye(4)[action]


def test_it_walks_at_random_and_then_its_network_alone_takes_a_shortest_route():
    maze = xl.envs.maze()
    result = xl.run(maze, DNNTreeSearch, episodes=103, seeds=10)
    wandering = xl.expected_steps(maze, np.full((100, 4), 0.25))[0]
    assert result.lengths[:, :100].mean() == pytest.approx(wandering, rel=0.1)
    assert (result.lengths[:, 99] > 10).all()
    assert (result.lengths[:, 100:] == 10).all()
    for agent in result.agents:
        agent.q[:] = 0
    assert (xl.evaluate(maze, result.agents, episodes=1, max_steps=50).lengths == 10).all()


def test_examples_share_ties_and_leave_out_states_with_no_credit(rng):
    agent = DNNTreeSearch(ROOM.task, rng)
    agent.q[4], agent.q[5] = [0, 90, 90, 70], [0, 0, 100, 81]
    rows, targets = agent.examples()
    assert rows == pytest.approx(np.array([[0, 0], [0, 1.5**0.5]]))
    assert targets.tolist() == [[0, 0.5, 0.5, 0], [0, 0, 1, 0]]


@pytest.mark.parametrize("action", [RIGHT, DOWN])
def test_either_of_two_best_actions_is_agreement(action, rng):
    agent = taught(rng)
    insist_on(agent, action)
    assert (agent.act(0), agent.disagreements, agent.trainings) == (action, 0, 1)


def test_a_wrong_choice_is_overruled_and_the_network_is_mended(rng):
    agent = taught(rng)
    insist_on(agent, UP)
    assert agent.best_action(5) == UP
    assert (agent.act(5), agent.disagreements, agent.trainings) == (DOWN, 1, 2)
    assert agent.best_action(5) == DOWN


def test_from_a_state_with_no_credit_it_adds_a_random_episode():
    maze = xl.envs.maze(6, start="random")
    result = xl.run(maze, partial(DNNTreeSearch, random_episodes=0), episodes=400, seeds=4)
    assert result.terminated.all()
    for agent in result.agents:
        assert (agent.q.max(axis=1)[:-1] > 0).all()


def test_compiled_and_interpreted_runs_agree():
    agent = partial(DNNTreeSearch, random_episodes=3, epochs=20)
    fast, slow = (xl.run(ROOM, agent, episodes=5, compiled=each) for each in (True, False))
    assert np.array_equal(fast.lengths, slow.lengths)
    ours, theirs = (each.agents[0].network.parameters for each in (fast, slow))
    assert ours == pytest.approx(theirs, abs=1e-3)


def test_features_of_your_own_are_used_and_flagged(rng):
    agent = DNNTreeSearch(ROOM.task, rng, hidden=2, features=np.eye(9))
    assert (agent.given, len(agent.network.parameters)) == ("features", 10 * 2 + 3 * 4)
    assert np.isfinite(DNNTreeSearch(xl.Maze.from_text("S.G").task, rng).inputs).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"random_episodes": -1}, "random_episodes"),
        ({"hidden": 0}, "hidden"),
        ({"epochs": 0.5}, "epochs"),
        ({"learning_rate": 2}, "learning_rate"),
        ({"features": [1, 2]}, "each of 9 states"),
    ],
)
def test_bad_parameters(options, message, rng):
    with pytest.raises(ValueError, match=message):
        DNNTreeSearch(ROOM.task, rng, **options)


def test_it_needs_a_goal_and_features(rng, chain):
    with pytest.raises(ValueError, match="needs a goal"):
        DNNTreeSearch(chain.task, rng)
    with pytest.raises(ValueError, match="needs features"):
        DNNTreeSearch(xl.Task(3, 2, 0.9), rng)


def test_a_run_that_would_never_train_the_network_is_refused():
    with pytest.raises(ValueError, match="more episodes than that"):
        xl.run(xl.envs.maze(), DNNTreeSearch, episodes=100)
