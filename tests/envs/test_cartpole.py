from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import explorl as xl

ENV = xl.envs.cartpole()


class Aimless:
    def __init__(self, task, rng):
        self.rng = rng

    def act(self, state):
        return int(self.rng.random() < 0.5)

    def learn(self, *step):
        pass


class Rule:
    def best_action(self, state):
        return int(state @ [0.1, 0.3, 4, 1] > 0)


def test_pushing_right_from_rest():
    states = [np.zeros(4)]
    for step in range(1, 10):
        state, reward, ended = ENV.step(states[-1], 1, None)
        assert (reward, ended) == (1, step == 9)
        states.append(state)
    assert states[1] == pytest.approx([0, 0.1951220, 0, -0.2926829], abs=1e-7)
    assert states[9] == pytest.approx([0.1406510, 1.7603811, -0.2151860, -2.7778865], abs=1e-7)


def test_it_equals_gymnasiums_step_for_step():
    theirs, rng, endings = gym.make("CartPole-v1").unwrapped, np.random.default_rng(0), set()
    for seed in range(60):
        theirs.reset(seed=seed)
        assert ENV.reset(np.random.default_rng(seed)) == pytest.approx(theirs.state, abs=1e-15)
        for _ in range(500):
            state = np.array(theirs.state)
            action = int(state[2:].sum() > 0.1 if seed % 2 else rng.random() < 0.5)
            after, *outcome = ENV.step(state, action, rng)
            assert outcome == list(theirs.step(action)[1:3])
            assert after == pytest.approx(theirs.state, abs=1e-13)
            if outcome[1]:
                endings.add(abs(after[0]) > 2.4)
                break
    assert endings == {False, True}


def test_random_play_lasts_22_steps():
    assert xl.run(ENV, Aimless, episodes=4000).lengths.mean() == pytest.approx(22.26, abs=0.6)


def test_step_500_is_a_cut_off_and_no_ending():
    result = xl.evaluate(ENV, Rule(), episodes=3)
    assert (result.returns == 500).all()
    assert not result.terminated.any()
    assert result.optimum() == 500


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
def test_it_passes_gymnasiums_checks():
    check_env(xl.to_gymnasium(ENV), skip_render_check=True)


@pytest.mark.parametrize("name", ["QLearning", "RMax", "DynaQ", "PSRL", "BAMCP", "RLDT", "OIM"])
def test_a_tabular_agent_says_why_not(name):
    with pytest.raises(ValueError, match="continuous"):
        xl.run(ENV, getattr(xl.agents, name), steps=10)


@pytest.mark.parametrize("name", ["Pursuit", "UCB"])
def test_so_does_a_tabular_strategy(name):
    with pytest.raises(ValueError, match="continuous"):
        xl.run(ENV, partial(xl.agents.DQN, strategy=getattr(xl.strategies, name)()), steps=2000)


def test_a_film_keeps_names_as_text_and_refuses_other_states():
    assert "&lt;b&gt;" in ENV.animate({"<b>": np.zeros((2, 4))}).markup
    with pytest.raises(ValueError, match="four numbers"):
        ENV.animate([1, 2, 3])
