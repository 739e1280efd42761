from functools import partial

import numpy as np
import pytest

import explorl as xl
from explorl._compile.reach import Reach
from explorl.agents import DynaQ, PatchyDynaQ, PrioritizedSweeping, QLearning
from explorl.models import DBNModel, LatestModel, TableModel
from explorl.schedules import Inverse
from explorl.strategies import EpsilonGreedy

MAZE = xl.envs.dyna_maze()
STEADY = {"alpha": Inverse(1, 20), "strategy": EpsilonGreedy(0.3)}


@pytest.mark.parametrize(
    ("env", "options"),
    [
        (MAZE, {}),
        (MAZE, {"kappa": 0.01, "model": LatestModel()}),
        (xl.envs.sysadmin(3), {"model": DBNModel()}),
    ],
)
def test_with_no_planning_it_is_q_learning(env, options):
    dyna, plain = (
        xl.run(env, agent, steps=5000, seeds=3)
        for agent in (partial(DynaQ, planning_steps=0, **options), QLearning)
    )
    assert (dyna.rewards == plain.rewards).all()
    assert all((a.q == b.q).all() for a, b in zip(dyna.agents, plain.agents, strict=True))


@pytest.mark.parametrize(("planning", "low", "high"), [(0, 20, 30), (5, 4, 7), (50, 2, 4)])
def test_episodes_needed_on_the_dyna_maze(planning, low, high):
    result = xl.run(MAZE, partial(DynaQ, planning_steps=planning), episodes=50, seeds=200)
    assert low <= (result.lengths.mean(axis=0) < 25).argmax() + 1 <= high


def test_planning_touches_only_what_was_tried_and_costs_are_all_counted(rng):
    agent = DynaQ(MAZE.task, rng, planning_steps=5)
    for _ in range(10):
        agent.learn(3, 1, 1.0, 4, False)
    assert np.argwhere(agent.q).tolist() == [[3, 1]]
    assert agent.learner.updates.sum() == 60


def test_the_bonus_is_only_imagined_and_its_clock_outlasts_an_episode(rng):
    task = xl.Task(2, 1, gamma=0.0)
    agent = DynaQ(task, rng, planning_steps=0, kappa=0.1, alpha=1)
    for step in range(1, 12):
        agent.learn(int(step == 8), 0, 0.0, 0, step == 10)
    assert not agent.q.any()
    agent.planning_steps = 50
    agent.learn(0, 0, 0.0, 0, False)
    assert agent.q[:, 0] == pytest.approx([0, 0.2])


def test_only_the_bonus_finds_the_shortcut():
    def late_length(kappa):
        agent = partial(DynaQ, planning_steps=50, model=LatestModel(), kappa=kappa, alpha=1)
        return xl.run(xl.envs.shortcut_maze(), agent, steps=6000, seeds=20).scores("length", 0.1)

    assert late_length(0.001).mean() < 15 < 16 < late_length(0).mean()


def test_the_table_model_replays_outcomes_in_proportion(rng):
    model = TableModel()
    model.start(xl.Task(3, 1, 0.9))
    for step in [(4.0, 1, False), (0.0, 2, False), (0.0, 2, False), (0.0, 2, True)]:
        model.add(0, 0, *step)
    after, rewards, ends = np.transpose([model.imagine(0, 0, rng) for _ in range(8000)])
    shares = [((after == state) & (ends == 0)).mean() for state in (1, 2)]
    assert (*shares, ends.mean(), rewards.mean()) == pytest.approx((0.25, 0.5, 0.25, 1), abs=0.02)


def test_one_trip_is_enough_for_prioritized_sweeping(rng):
    corridor = xl.Maze.from_text("S......G")
    agent = PrioritizedSweeping(corridor.task, rng, planning_steps=100)
    for state in range(7):
        agent.learn(state, 1, *np.array(corridor.outcomes(state, 1)[0], object)[[2, 1, 3]])
    assert agent.q.max(axis=1) == pytest.approx(xl.value_iteration(corridor).v)
    assert agent.updates == 13


def test_prioritized_sweeping_solves_the_maze():
    result = xl.run(MAZE, PrioritizedSweeping, episodes=10, seeds=20)
    assert result.lengths[:, -3:].mean() < 22


def share_of_best(env, agents):
    table = env.table
    random = table.start @ xl.evaluate_policy(env, env.task.table(1 / env.task.n_actions))
    values = [table.start @ xl.evaluate_policy(env, each.q.argmax(axis=1)) for each in agents]
    return (np.mean(values) - random) / (xl.value_iteration(env).start_value - random)


@pytest.mark.parametrize("arrows_given", [True, False])
def test_a_dbn_model_solves_sysadmin_on_data_that_is_too_little_for_a_table(arrows_given):
    env = xl.envs.sysadmin(8)
    dyna = partial(DynaQ, planning_steps=300, initial_q=136, **STEADY)
    model = DBNModel(env.dbn.parents if arrows_given else None)
    race = xl.compare(
        env, {"dbn": partial(dyna, model=model), "table": dyna}, steps=2500, max_steps=40, seeds=6
    )
    assert share_of_best(env, race["dbn"].agents) > 0.9
    assert share_of_best(env, race["table"].agents) < 0.8
    assert ("given" in race.table()) == arrows_given
    assert race["dbn"].agents[0].model.logged == 2500  # no imagined step is learned from


def test_a_dbn_model_learns_endings_and_several_actions():
    tables = {"x": np.eye(3)[[[0, 1], [0, 2], [0, 2]]], "terminated": np.eye(2)[[0, 0, 1]]}
    parents = {"x": ["x", "go"], "terminated": ["next_x"]}
    rewards = {"next_x": [0, 0, 10], "shout": [0, -1]}
    dbn = xl.graphical.DBN(parents, tables, {"go": 2, "shout": 2}, rewards, {"x": [1, 0, 0]})
    env = xl.envs.factored(dbn, 0.9)
    agent = xl.run(env, partial(DynaQ, model=DBNModel(), **STEADY), steps=5000).agents[0]
    assert agent.q[:2] == pytest.approx(xl.value_iteration(env).q[:2], abs=0.3)


def test_the_default_dbn_model_learns_to_fetch_coffee():
    env = xl.envs.coffee()
    result = xl.run(env, partial(DynaQ, model=DBNModel()), steps=40_000, max_steps=40, seeds=10)
    assert xl.evaluate(env, result.agents, max_steps=40).returns.mean() > 30


@pytest.mark.parametrize(
    ("env", "agent"),
    [(xl.envs.blocking_maze(), DynaQ), (xl.envs.sysadmin(missing=0.1), PatchyDynaQ)],
)
def test_an_evaluation_that_would_mislead_is_refused(env, agent):
    with pytest.raises(ValueError, match="Evaluate"):
        xl.run(env, agent, steps=10, evaluate_every=5)


def test_a_schedule_does_not_draw_a_models_set_up_into_the_machine_code(rng):
    agent = DynaQ(xl.envs.sysadmin().task, rng, model=DBNModel(), **STEADY)
    reach = Reach(DynaQ.learn, agent, follow_outsiders=False)
    assert DBNModel.imagine in reach.functions
    assert DBNModel.start not in reach.functions


def test_a_dbn_copes_with_missing_readings():
    env, patchy = xl.envs.sysadmin(5), xl.envs.sysadmin(5, missing=0.3)
    dyna = partial(PatchyDynaQ, planning_steps=100, initial_q=85, **STEADY)
    agents = {"dbn": partial(dyna, model=DBNModel(env.dbn.parents)), "table": dyna}
    race = xl.compare(patchy, agents, steps=1500, max_steps=40, seeds=8)
    assert share_of_best(env, race["dbn"].agents) > 0.9 > share_of_best(env, race["table"].agents)


@pytest.mark.parametrize(
    ("env", "agent", "message"),
    [
        (MAZE, partial(DynaQ, model=DBNModel()), "states have parts"),
        (MAZE, partial(DynaQ, model=TableModel), "model must be an object"),
        (MAZE, partial(DynaQ, planning_steps=-1), "planning_steps"),
        (xl.envs.sysadmin(3), partial(DynaQ, model=DBNModel({"m1": ["m7"]})), "m7"),
        (xl.envs.sysadmin(3), PatchyDynaQ, "rows of readings"),
        (xl.envs.sysadmin(3, missing=0.1), DynaQ, "numbered states"),
    ],
)
def test_bad_input(env, agent, message):
    with pytest.raises((TypeError, ValueError), match=message):
        xl.run(env, agent, steps=1)


def test_prioritized_sweeping_passes_on_the_largest_change_first(rng):
    agent = PrioritizedSweeping(xl.Task(4, 1, 0.9, 0, 10), rng, planning_steps=1)
    for state, reward in enumerate([1.0, 10.0, 3.0]):
        agent.model.add(state, 0, reward, 3, True)
        agent.planner.revise(agent, state, 0)
    agent.planner.settle(agent, 1)
    assert agent.planner.v[:3].tolist() == [0, 10, 0]
