from functools import partial

import numpy as np
import pytest

import explorl as xl
from explorl import bayes
from explorl.agents import BAMCP, BEB, MCBRL, PSRL, BayesOptimal, Beetle, Exploit

CHAIN, LOOP = xl.envs.chain(), xl.envs.double_loop()
PROBE = bayes.arms(0.52, (1, 1))


def probe(rng):
    chance = rng.random()

    def dynamics(state, arm):
        return [(chance, 0, 1, False), (1 - chance, 0, 0, False)] if arm else [(1, 0, 0.52, False)]

    return xl.tabulate(dynamics, 0, range(2), 0.0)


def total(env, agent, seeds, steps=1000):
    return xl.run(env, agent, steps=steps, seeds=seeds).rewards.sum(axis=1).mean()


def test_exploit_never_tries_the_worse_looking_arm():
    result = xl.run(probe, partial(Exploit, prior=PROBE), steps=20, seeds=10, record=True)
    assert not result.actions.any()


def test_bebs_bonus_counts_the_prior_too(rng):
    agent = BEB(xl.envs.bernoulli_bandit([1]).task, rng, bayes.arms((0.5, 0.5)), beta=3)
    for _ in range(8):
        agent.learn(0, 0, 1.0, 0, False)
    agent.act(0)
    assert agent.q[0, 0] == pytest.approx(8.5 / 9 + 3 / 10)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("ends", [True, False])
def test_with_a_sure_prior_the_plan_is_value_iterations(seed, ends, random_problem, rng):
    env = random_problem(seed)[0] if ends else xl.envs.chain(seed / 6)
    shape = (*env.task.table().shape, -1)
    if ends:
        live = slice(env.first[-1 - env.n_actions])
        tables = [each[live] for each in (env.next_state, env.reward, env.terminated)]
        chances = env.probability[live].reshape(-1, len(env.states))
        pad = [(0, env.n_actions * chances.shape[1])]
        tables = [np.pad(each, pad).reshape(shape) for each in tables]
        counts = np.vstack([chances, np.eye(1, chances.shape[1]).repeat(env.n_actions, 0)])
        prior = bayes.Dirichlet(np.arange(len(counts)).reshape(shape[:2]), *tables, counts)
    else:
        prior = bayes.tied(xl.envs.chain(), [6 - seed, seed])
    agent = Exploit(env.task, rng, prior)
    agent.act(0)
    rows, error = env.acted_in, 2e-4 * np.ptp(env.reward)
    assert agent.q[rows] == pytest.approx(xl.value_iteration(env).q[rows], abs=error)


@pytest.mark.parametrize("prior", [bayes.arms((1, 1), (1, 1)), None])
def test_on_a_bandit_psrl_is_thompson_sampling(prior):
    bandit = xl.envs.bernoulli_bandit([1, 0])
    agent = PSRL(bandit.task, np.random.default_rng(0), prior)
    agent.learn(0, 0, 1.0, 0, False)
    agent.learn(0, 1, 0.0, 0, False)
    pulls = [(agent.begin_episode(), agent.act(0))[1] for _ in range(6000)]
    assert agent.period == 1
    assert pulls.count(0) / 6000 == pytest.approx(5 / 6, abs=0.015)


def test_psrl_keeps_its_draw_for_a_period(rng):
    agent, tables = PSRL(CHAIN.task, rng, bayes.full(CHAIN)), []
    for _ in range(60):
        agent.learn(0, agent.act(0), 0.0, 1, False)
        tables.append(agent.q.copy())
    assert list(np.flatnonzero(np.diff(tables, axis=0).any(axis=(1, 2)))) == [19, 39]


def test_totals_on_chain():
    tied = bayes.tied(CHAIN)
    assert total(CHAIN, partial(Exploit, prior=tied), 300) == pytest.approx(3645, abs=60)
    assert total(CHAIN, partial(PSRL, prior=bayes.full(CHAIN, 1)), 300) == pytest.approx(
        2735, abs=150
    )
    assert total(CHAIN, partial(Beetle, prior=tied), 50) >= 3500


def test_beetle_also_learns_a_chain_on_which_the_actions_have_swapped():
    plans = bayes.solve_beetle(bayes.tied(CHAIN), 0.95)
    assert total(xl.envs.chain(0.8), partial(Beetle, plans=plans), 100) >= 3500


def test_following_the_exact_plan_earns_its_value_over_the_prior():
    plan = bayes.solve_exact(bayes.arms((1, 1), (1, 1)), 10)
    grid = (np.arange(12) + 0.5) / 12
    agent = partial(BayesOptimal, plan=plan)
    bandits = (xl.envs.bernoulli_bandit([one, other]) for one in grid for other in grid)
    runs = (xl.run(b, agent, episodes=500, max_steps=10, seed=i) for i, b in enumerate(bandits))
    assert np.mean([run.rewards.mean() for run in runs]) == pytest.approx(plan.value, abs=0.03)
    with pytest.raises(ValueError, match="shorter run"):
        xl.run(xl.envs.bernoulli_bandit([0, 1]), agent, steps=11)


@pytest.mark.parametrize("search", [BAMCP, partial(BAMCP, lazy=False), MCBRL])
def test_a_search_finds_the_value_of_information(search):
    agent = partial(search, prior=PROBE, simulations=400_000, depth=2, c=1, gamma=1)
    trained = xl.run(probe, agent, steps=1).agents[0]
    assert trained.tree.q[0, 1] == pytest.approx(1.0933, abs=0.006)
    assert trained.posterior.totals.sum() == PROBE.totals.sum() + 1


@pytest.mark.parametrize("search", [BAMCP, MCBRL])
def test_a_search_reaches_the_exact_value_on_chain(search):
    prior = bayes.semi_tied(CHAIN, [2, 1])
    agent = partial(search, prior=prior, simulations=300_000, depth=5, c=5)
    found = xl.run(CHAIN, agent, steps=1).agents[0].tree.q[0].max()
    assert found == pytest.approx(bayes.solve_exact(prior, 5, 0.95).value, rel=0.02)


def test_with_a_sparse_prior_drawing_and_counting_imagine_the_same_futures():
    options = {"prior": bayes.sparse(CHAIN), "simulations": 40_000, "depth": 20, "c": 1e6}
    one, other = (
        xl.run(CHAIN, partial(search, epsilon=1, **options), steps=1).agents[0].tree.q[0]
        for search in (BAMCP, MCBRL)
    )
    assert one == pytest.approx(other, rel=0.04)


def test_the_rollout_policy_learns_from_real_steps_alone(rng):
    agent = BAMCP(LOOP.task, rng, bayes.full(LOOP), simulations=5)
    agent.act(0)
    assert not agent.rollout.learner.q.any()
    agent.learn(8, 1, 2.0, 0, False)
    assert agent.rollout.learner.q[8] == pytest.approx([0, 0.4])
    assert agent.rollout.chances[[7, 8]].tolist() == [[0.5, 0.5], [0.25, 0.75]]


def test_bamcp_finds_the_better_loop():
    assert total(LOOP, partial(BAMCP, prior=bayes.full(LOOP)), 10) >= 375


@pytest.mark.parametrize(
    "agent", [Exploit, BEB, PSRL, partial(MCBRL, simulations=200), partial(BAMCP, simulations=200)]
)
@pytest.mark.parametrize(("scale", "shift"), [(1e-5, 0), (1e5, -3e6)])
def test_with_no_prior_each_solves_a_corridor_at_any_scale(agent, scale, shift):
    def dynamics(state, action):
        onward = action == state % 2
        yield 1, (state + 1) % 3 if onward else 0, shift + scale * (onward and state == 2), False

    env = xl.tabulate(dynamics, 0, range(2), 0.8)
    result = xl.run(env, agent, steps=500, seeds=10)
    assert (result.scores("reward", last=0.2).mean() - shift) / scale > 0.31
    best = xl.evaluate(env, result.agents, episodes=1, max_steps=30).rewards
    assert (best - 30 * shift) / scale == pytest.approx(10)


@pytest.mark.parametrize(
    "agent", [BEB, PSRL, partial(BAMCP, simulations=20), partial(MCBRL, simulations=20)]
)
def test_compiled_and_interpreted_runs_agree(agent):
    make = partial(agent, prior=bayes.sparse(CHAIN))
    fast, slow = (xl.run(CHAIN, make, steps=25, compiled=each) for each in (None, False))
    assert (fast.rewards == slow.rewards).all()


def test_a_search_on_a_bandit_must_be_given_a_gamma():
    with pytest.raises(ValueError, match="would be greedy"):
        xl.run(probe, partial(BAMCP, prior=PROBE), steps=1)


def test_comparisons_show_what_a_prior_gives_away():
    agents = {"vague": PSRL, "full": partial(PSRL, prior=bayes.full(CHAIN))}
    assert list(xl.compare(CHAIN, agents, steps=10).table()["given"]) == ["", "the rewards"]


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (Beetle, "either a prior"),
        (partial(BayesOptimal, plan=PROBE), "plan must be"),
        (partial(PSRL, period=0), "period"),
        (partial(PSRL, gamma=1), "gamma below 1"),
        (partial(BAMCP, gamma=1), "needs a depth"),
        (partial(BAMCP, epsilon=2), "epsilon"),
        (partial(MCBRL, simulations=1e12), "simulations"),
    ],
)
def test_bad_parameters(agent, message):
    with pytest.raises((TypeError, ValueError), match=message):
        xl.run(CHAIN, agent, steps=1)


def test_beetles_choice_follows_what_it_has_seen(rng):
    plans, choices = bayes.solve_beetle(bayes.tied(CHAIN), 0.95), []
    for reward, next_state in (0, 1), (2, 0):  # the first action always works, or always slips
        agent = Beetle(CHAIN.task, rng, plans=plans)
        for _ in range(30):
            agent.learn(0, 0, reward, next_state, False)
        choices.append(agent.act(3))
    assert choices == [0, 1]
