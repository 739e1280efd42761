import copy
from functools import partial

import gymnasium as gym
import numpy as np
import pytest

import explorl as xl
from explorl.agents import DQN, BootstrappedDQN
from explorl.neural import MLP, Batch, Replay
from explorl.strategies import EpsilonGreedy, Greedy, Softmax

POLE = xl.envs.cartpole()
ONE_STATE = xl.Task(1, 2, 0.9)
SMALL = {"hidden": [32], "batch_size": 32, "warm_up": 100}


def rng(seed=0):
    return np.random.default_rng(seed)


def constant(values):
    network = MLP((1, 2), rng())
    network.parameters[:] = [0, 0, *values]
    return network


def one_step(reward=1.0, terminated=False):
    row, first = np.ones((1, 1)), np.zeros(1, int)
    return Batch(row, first, np.array([reward]), row, np.array([terminated]), first)


@pytest.mark.parametrize(
    ("double", "terminated", "target"), [(False, False, 5.5), (True, False, 3.7), (True, True, 1)]
)
def test_targets_by_hand(double, terminated, target):
    learner = DQN(ONE_STATE, rng(), double=double, network=constant([1, 2])).learner
    learner.target_network.parameters[2:] = 5, 3
    assert learner.targets(one_step(terminated=terminated)) == pytest.approx([target])


@pytest.mark.parametrize(("huber", "slope"), [(None, -3), (1, -1), (5, -3)])
def test_only_the_action_taken_is_pulled_and_huber_caps_the_pull(huber, slope):
    agent = DQN(ONE_STATE, rng(), huber=huber, network=constant([1, 2]))
    agent.learner.update(one_step(4.0, True), np.ones(1))
    assert agent.network.gradient.tolist() == [slope, 0, slope, 0]


@pytest.mark.parametrize(("rate", "every", "shares"), [(0.25, 1, [0.25, 0.4375]), (1, 2, [0, 1])])
def test_the_target_network_follows(rate, every, shares):
    options = {"target_rate": rate, "target_every": every, "learning_rate": 0}
    learner = DQN(ONE_STATE, rng(), network=constant([0, 0]), **options).learner
    learner.network.parameters[:] = 1
    for share in shares:
        learner.update(one_step(), np.ones(1))
        assert learner.target_network.parameters == pytest.approx(share)


def test_the_buffer_keeps_whole_steps_and_only_the_latest():
    replay = Replay(xl.Task(10, 10, 0.9), 4)
    for step in range(7):
        replay.add(step, step, step / 2, step + 1, step == 5)
    batch = replay.sample(4000, rng())
    assert np.bincount(batch.actions) / 4000 == pytest.approx([0] * 3 + [0.25] * 4, abs=0.025)
    assert (batch.states == np.eye(10)[batch.actions]).all()
    assert (batch.next_states == np.eye(10)[batch.actions + 1]).all()
    assert (batch.rewards == batch.actions / 2).all()
    assert (batch.terminated == (batch.actions == 5)).all()


def test_a_time_limit_is_no_ending():
    env = xl.tabulate(lambda s, a: [(1, s, 1, False)], 0, [0, 1], 0.9)
    agent = xl.run(env, DQN, steps=20_000, max_steps=5).agents[0]
    assert agent.values([0]) == pytest.approx(10, abs=0.1)


def test_it_finds_the_exact_values_of_a_small_maze():
    env = xl.envs.maze(3, goal=(3, 3))
    agent = xl.run(env, partial(DQN, strategy=EpsilonGreedy(1)), steps=10_000).agents[0]
    assert agent.values(range(8)) == pytest.approx(xl.value_iteration(env).q[:8], abs=0.5)


def test_the_defaults_balance_the_pole_here_and_in_gymnasium():
    agents = xl.run(POLE, DQN, steps=50_000, seeds=40).agents
    ours = xl.evaluate(POLE, agents, episodes=20).scores()
    assert (ours >= 475).sum() >= 34
    theirs = xl.evaluate(
        xl.from_gymnasium(gym.make("CartPole-v1"), undiscounted=True), agents, episodes=3
    )
    assert theirs.scores()[ours >= 475].mean() == pytest.approx(ours[ours >= 475].mean(), abs=8)


def test_it_learns_acrobot_through_gymnasium():
    env = xl.from_gymnasium(gym.make("Acrobot-v1"), undiscounted=True)
    agents = xl.run(env, DQN, steps=30_000, seeds=2).agents
    assert xl.evaluate(env, agents, episodes=5).returns.mean() > -150  # random play: about -500


def test_compiled_and_interpreted_runs_agree():
    agent = partial(DQN, dropout=0.1, **SMALL)
    fast, slow = (xl.run(POLE, agent, steps=200, record=True, compiled=c) for c in (None, False))
    assert (fast.actions == slow.actions).all()
    trained = fast.agents[0].network.parameters
    assert trained == pytest.approx(slow.agents[0].network.parameters, abs=1e-4)


def test_a_tabular_strategy_chooses_from_the_networks_values():
    agent = DQN(ONE_STATE, rng(), strategy=Softmax(1), network=constant([1, 2]))
    assert np.mean([agent.act(0) for _ in range(3000)]) == pytest.approx(0.7311, abs=0.025)


def test_dropout_acts_under_a_fresh_mask_but_is_judged_without_one():
    network = MLP((1, 1, 2), rng(), dropout=0.25)
    network.parameters[:] = [1, 0, 0, 1, 0.5, 0]  # action 1 wins unless its unit is dropped
    agent = DQN(ONE_STATE, rng(), network=network)
    assert np.mean([agent.act(0) for _ in range(3000)]) == pytest.approx(0.75, abs=0.025)
    assert {agent.best_action(0) for _ in range(50)} == {1}


def test_dropout_alone_explores_enough_to_learn_the_pole():
    result = xl.run(POLE, partial(DQN, dropout=0.1), steps=20_000, seeds=4)
    assert xl.evaluate(POLE, result.agents, episodes=5).returns.mean() > 120


def test_a_saved_network_plays_as_before_even_in_gymnasium(tmp_path):
    trained = xl.run(POLE, DQN, steps=5000).agents[0]
    xl.neural.save(tmp_path / "pole.npz", trained.network)
    task = xl.from_gymnasium(gym.make("CartPole-v1")).task
    loaded, states = (
        DQN(task, rng(), network=xl.neural.load(tmp_path / "pole.npz")),
        rng().random((9, 4)),
    )
    assert (loaded.values(states) == trained.values(states)).all()


@pytest.mark.parametrize("compiled", [None, False])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_stops_with_its_likely_cause(compiled):
    with pytest.raises(RuntimeError, match=r"NaN at update \d.*learning_rate"):
        xl.run(POLE, partial(DQN, learning_rate=1e20), steps=2000, compiled=compiled)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (partial(DQN, hidden=64), "hidden needs a list"),
        (partial(DQN, target_rate=0), "target_rate"),
        (partial(DQN, huber=0), "huber"),
        (partial(DQN, memory=10**12), "memory"),
        (partial(DQN, network="pole.npz"), "Give a network"),
        (partial(DQN, network=constant([0, 0])), r"\[1, 2\], not \[4, 2\]"),
        (partial(DQN, epsilon=0.1), "EpsilonGreedy"),
        (partial(BootstrappedDQN, members=1000), "members"),
    ],
)
def test_misuse_is_explained(agent, message):
    with pytest.raises((TypeError, ValueError), match=message):
        xl.run(POLE, agent, episodes=1)


def test_the_ensemble_solves_a_deep_sea_where_epsilon_greedy_finds_nothing():
    def sea(rng):
        return xl.envs.deep_sea(16, seed=rng)

    shared = SMALL | {"value_scale": 1, "target_rate": 0.05}
    agents = {"ensemble": partial(BootstrappedDQN, members=10, **shared)}
    agents["epsilon"] = partial(DQN, **shared)
    race = xl.compare(sea, agents, steps=16_000, seeds=6)
    assert (race["ensemble"].scores(last=0.2) > 0.9 * 0.99).sum() >= 5
    assert np.nanmax(race["epsilon"].returns) <= 0


def test_one_member_leads_for_a_whole_episode():
    agent = BootstrappedDQN(ONE_STATE, rng(), networks=[constant([1, 0]), constant([0, 3])])
    firsts = []
    for _ in range(400):
        agent.begin_episode()
        firsts.append(agent.act(0))
        assert {agent.act(0) for _ in range(4)} == {firsts[-1]}
    assert np.mean(firsts) == pytest.approx(0.5, abs=0.08)
    assert agent.best_action(0) == 1


def test_members_agree_where_there_are_data_and_priors_never_change():
    task = xl.Task(3, 1, 0.9)
    agent = BootstrappedDQN(task, rng(), value_scale=1, data_share=0.5, train_every=1, **SMALL)
    before = copy.deepcopy(agent)
    for _ in range(500):
        agent.learn(0, 0, 1.0, 0, True)
    spread, first_spread = (each.values(range(3)).std(axis=0).ravel() for each in (agent, before))
    assert agent.values([0]) == pytest.approx(1, abs=0.01)
    assert (spread[1:] > 0.3 * first_spread[1:]).all()
    assert agent.masks[:500].mean() == pytest.approx(0.5, abs=0.04)
    for now, then in zip(agent.networks, before.networks, strict=True):
        assert (now.prior.parameters == then.prior.parameters).all()


def test_each_member_has_its_own_targets_prior_included():
    agent = BootstrappedDQN(ONE_STATE, rng(), members=3)
    targets = [member.targets(one_step())[0] for member in agent.members]
    assert targets == pytest.approx(1 + 0.9 * agent.values([0]).max(axis=2).ravel())
    assert len(set(targets)) == 3


def test_a_member_never_learns_from_a_step_that_is_masked():
    options = {"data_share": 0.5, "warm_up": 0, "train_every": 1, "members": 20}
    agent = BootstrappedDQN(ONE_STATE, rng(), **options)
    agent.learn(0, 0, 1.0, 0, True)
    assert [each.gradient.any() for each in agent.networks] == agent.masks[0].tolist()


def test_greedy_is_the_default_with_dropout():
    assert DQN(POLE.task, rng(), dropout=0.1).strategy == Greedy()


def test_slips_by_hand_are_explained():
    with pytest.raises(ValueError, match="never train"):
        xl.run(POLE, DQN, steps=500)
    with pytest.raises(TypeError, match=r"Pass its \.task"):
        DQN(POLE, rng())
    with pytest.raises(ValueError, match=r"values\(\[state\]\)"):
        DQN(POLE.task, rng()).values([0, 0, 0.1, 0])
    with pytest.raises(ValueError, match="use DQN"):
        xl.run(POLE, xl.agents.QLearning, steps=10)
