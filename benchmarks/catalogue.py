"""Every agent, solver, reader, picture and widget, as a job of a given size.

An entry is (name, what the size counts, three sizes, a function from a size to the job). Building
the job is not timed. The sizes are small, usual, and about ten times the usual.
"""

import tempfile
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np

import explorl as xl
from explorl import agents, bayes, envs, pomdp, strategies
from explorl import graphical as gr
from explorl.display import figures

CELLS, STEPS = (100, 10_000, 100_000), (100, 10_000, 100_000)
FOLDER = tempfile.TemporaryDirectory()


def maze(cells, **rules):
    return envs.random_maze(round(cells**0.5), seed=8, **{"slip": 0.1, "gamma": 0.95} | rules)


def board(cells):
    side = round(cells**0.5)
    marks = np.random.default_rng(8).choice(list(".#O"), (side, side), p=[0.8, 0.15, 0.05])
    marks[0], marks[:, -1], marks[0, 0], marks[-1, -1] = ".", ".", "S", "G"
    return envs.Brio.from_text("\n".join(map("".join, marks)))


def scattered(n_states, gamma):
    """A problem with no geometry: four actions, each with five random successors."""
    rng = np.random.default_rng(0)

    def dynamics(state, action):
        ends, reward = rng.integers(n_states, size=5).tolist(), rng.random()
        for end, chance in zip(ends, rng.dirichlet(np.ones(5)), strict=True):
            yield chance, end, reward, False

    return xl.tabulate(dynamics, dict.fromkeys(range(n_states), 1 / n_states), range(4), gamma)


def network(size=40, seed=0):
    """Two to four values each, and up to three parents among the ten before."""
    rng = np.random.default_rng(seed)
    names = [f"v{i}" for i in range(size)]
    sizes = dict(zip(names, rng.integers(2, 5, size), strict=True))
    parents = {
        name: rng.permutation(names[max(0, i - 10) : i])[: rng.choice([1, 1, 2, 3])].tolist()
        for i, name in enumerate(names)
    }
    tables = {n: rng.dirichlet(np.ones(sizes[n]), [sizes[p] for p in parents[n]]) for n in names}
    return gr.BayesNet(parents, tables)


def learner(make_env, agent, parameters=lambda env: {}, name=None):
    """An agent's steps on problems of three sizes: a hundred steps for each state."""

    def job(size):
        env = make_env(size)
        made = partial(agent, **parameters(env))
        return partial(xl.run, env, made, steps=100 * env.task.n_states)

    return name or f"`{agent.__name__}`", "states", (25, 400, 4000), job


def stepper(make_env, agent, sizes, parameters=lambda env: {}, name=None):
    """An agent whose steps are dear, for three lengths of run on one problem."""

    def job(steps):
        env = make_env()
        return partial(xl.run, env, partial(agent, **parameters(env)), steps=steps)

    return name or f"`{agent.__name__}`", "steps", sizes, job


def with_strategy(strategy):
    name = f"`QLearning`, `{type(strategy).__name__}`"
    return learner(maze, agents.QLearning, lambda env: {"strategy": strategy}, name)


def plain(cells):
    return maze(cells, slip=0)


def with_prior(env):
    return {"prior": bayes.full(env)}


def searching(env):
    return {"prior": bayes.full(env), "simulations": 50}


def arms():
    return envs.bernoulli_bandit([0.4, 0.6])


def bayes_optimal(pulls):
    plan = bayes.solve_exact(bayes.arms((1, 1), (1, 1)), 20)
    return partial(xl.run, arms(), partial(agents.BayesOptimal, plan=plan), steps=20, seeds=pulls)


AGENTS = [
    *map(with_strategy, [strategies.EpsilonGreedy(), strategies.Softmax()]),
    *map(with_strategy, [strategies.Pursuit(), strategies.UCB()]),
    learner(maze, agents.Sarsa),
    learner(plain, agents.QueryBased, lambda env: {"shortcuts": True}),
    learner(maze, agents.E3, lambda env: {"m": 4}),
    learner(maze, agents.RMax, lambda env: {"m": 4}),
    learner(maze, agents.MBIE),
    learner(maze, agents.MBIEEB),
    learner(maze, agents.OIM),
    learner(maze, agents.DelayedQ),
    learner(maze, agents.TopologicalQ),
    learner(maze, agents.TopologicalRMax, lambda env: {"m": 4}),
    learner(maze, agents.Experts, lambda env: {"experts": [agents.QLearning, agents.RMax]}),
    learner(plain, agents.DynaQ),
    stepper(
        envs.sysadmin, agents.DynaQ, STEPS, lambda env: {"model": xl.models.DBNModel()},
        "`DynaQ`, `DBNModel`",
    ),
    stepper(partial(envs.sysadmin, missing=0.1), agents.PatchyDynaQ, (100, 1000, 10_000)),
    learner(maze, agents.PrioritizedSweeping),
    stepper(envs.grid5, agents.Exploit, (10, 1000, 10_000), with_prior),
    stepper(envs.grid5, agents.BEB, (10, 1000, 10_000), with_prior),
    stepper(envs.grid5, agents.PSRL, STEPS, with_prior),
    stepper(
        envs.chain, agents.Beetle, (10, 1000, 10_000),
        lambda env: {"plans": bayes.solve_beetle(bayes.tied(env), 0.95)},
    ),
    ("`BayesOptimal`", "seeds", (1, 100, 1000), bayes_optimal),
    stepper(envs.chain, agents.MCBRL, (10, 200, 2000), searching),
    stepper(envs.chain, agents.BAMCP, (10, 200, 2000), searching),
    stepper(pomdp.tiger, pomdp.POMCP, (10, 200, 2000), lambda m: {"model": m, "simulations": 200}),
    stepper(
        pomdp.tiger, pomdp.BeliefAgent, STEPS, lambda m: {"model": m, "plans": pomdp.solve_qmdp(m)}
    ),
    stepper(envs.taxi, agents.RLDT, (100, 2000, 20_000)),
    stepper(envs.taxi, agents.MaxQ, STEPS, lambda env: {"hierarchy": agents.taxi_hierarchy(env)}),
    stepper(partial(plain, 49), agents.DNNTreeSearch, STEPS, lambda env: {"random_episodes": 20}),
    stepper(envs.grid5, agents.GuidedSearch, (10, 200, 2000), searching),
    stepper(envs.cartpole, agents.DQN, (1000, 4000, 40_000)),
    stepper(envs.cartpole, agents.BootstrappedDQN, (1000, 2000, 20_000)),
]  # fmt: skip


def on_maze(function, *arguments):
    """function(maze), or function(maze, its best policy)."""

    def job(cells):
        env = maze(cells)
        return partial(function, env, *(make(env) for make in arguments))

    return f"`{function.__name__}`", "states", CELLS, job


def best_policy(env):
    return xl.value_iteration(env).policy


def on_network(name, method, sizes=(10, 100, 1000)):
    def job(size):
        net = network(size, seed=8)
        return partial(method, net, {net.names[-1]: 0, net.names[size // 2]: 1})

    return f"`{name}`", "variables", sizes, job


def on_records(name, function):
    def job(count):
        net = network(20, seed=8)
        return partial(function, net, net.sample(count))

    return f"`{name}`", "records", STEPS, job


def on_track(name, function, sizes=STEPS):
    def job(steps):
        dbn = envs.sysadmin(4).dbn
        track = gr.simulate(dbn, steps)
        return partial(function, dbn, {name: track[name] for name in ("m1", "action")})

    return f"`{name}`", "steps", sizes, job


def wandered(steps):
    agent = partial(agents.QLearning, strategy=strategies.Random())
    run = xl.run(envs.sysadmin(4), agent, steps=steps, record=True, compiled=steps > 1000)
    return gr.Transitions.from_result(run)


def sensing(cells):
    return pomdp.sensing_maze(envs.maze(round(cells**0.5), start="random", gamma=0.95))


def with_gaps(net, data):
    rng = np.random.default_rng(8)
    gappy = {name: np.where(rng.random(len(each)) < 0.1, -1, each) for name, each in data.items()}
    return gr.learn_tables(net.parents, gappy, net.sizes, rounds=3, tolerance=0)


SOLVERS = [
    ("`tabulate`", "states", (20, 2000, 20_000), lambda n: partial(scattered, n, 0.9)),
    ("`random_maze`", "states", CELLS, lambda n: partial(maze, n)),
    (
        "`from_gymnasium`", "states", (16, 900, 9025),
        lambda n: partial(xl.from_gymnasium, lake(envs.maze(round(n**0.5))), 0.9),
    ),
    on_maze(xl.value_iteration),
    on_maze(xl.evaluate_policy, best_policy),
    on_maze(xl.expected_steps, best_policy),
    (
        "`evaluate`", "episodes", STEPS,
        lambda n: partial(xl.evaluate, env := maze(100), xl.value_iteration(env), episodes=n),
    ),
    (
        "`tune`", "settings", (2, 20, 200),
        lambda n: partial(
            xl.tune, maze(100), agents.QLearning, {"alpha": np.linspace(0.1, 1, n)}, episodes=200
        ),
    ),
    (
        "`pomdp.solve_exact`, Tiger", "steps", (2, 10, 100),
        lambda n: partial(pomdp.solve_exact, pomdp.tiger(), n),
    ),
    (
        "`solve_point_based`", "states", (4, 16, 169),
        lambda n: partial(pomdp.solve_point_based, sensing(n)),
    ),
    ("`solve_qmdp`", "states", (4, 100, 1024), lambda n: partial(pomdp.solve_qmdp, sensing(n))),
    (
        "`bayes.solve_exact`, two arms", "pulls", (2, 10, 100),
        lambda n: partial(bayes.solve_exact, bayes.arms((1, 1), (1, 1)), n),
    ),
    ("`gittins`", "steps ahead", (2, 10, 100), lambda n: partial(bayes.gittins, 2, 3, 1 - 1 / n)),
    (
        "`solve_beetle`", "beliefs", (10, 200, 2000),
        lambda n: partial(bayes.solve_beetle, bayes.semi_tied(envs.chain()), 0.95, beliefs=n),
    ),
    on_network("query", lambda net, seen: net.query(net.names[0], seen)),
    on_network("marginals", gr.BayesNet.marginals),
    on_network("most_probable", gr.BayesNet.most_probable),
    on_network("propagate", partial(gr.propagate, rounds=10), (10, 50, 500)),
    on_network("likelihood_weighting", gr.likelihood_weighting),
    on_network("gibbs", partial(gr.gibbs, sweeps=500)),
    on_records("learn_tables", lambda net, data: gr.learn_tables(net.parents, data)),
    on_records("learn_tables`, three rounds of `EM", with_gaps),
    on_records("learn_structure", lambda net, data: gr.learn_structure(data)),
    ("`learn_dbn`", "steps", STEPS, lambda n: partial(gr.learn_dbn, wandered(n))),
    on_track("filtered", gr.filtered),
    on_track("smoothed", gr.smoothed),
    on_track("particle_filter", gr.particle_filter, (10, 200, 2000)),
    on_track(
        "learn_from_tracks",
        lambda dbn, track: gr.learn_from_tracks(dbn, [track], starts=1, rounds=3, tolerance=0),
        (100, 2000, 20_000),
    ),
]  # fmt: skip


def lake(grid):
    """A maze with no walls as a Gymnasium environment."""
    rows = grid.to_text().replace(".", "F").split()
    return gym.make("FrozenLake-v1", desc=rows, is_slippery=False, max_episode_steps=10_000)


def pomdp_text(n_states):
    """A file with a line for each of five successors of each state and action."""
    rng = np.random.default_rng(0)
    lines = [f"discount: 0.95\nstates: {n_states}\nactions: 4\nobservations: 8\nO: * uniform"]
    for action, state in np.ndindex(4, n_states):
        lines += [f"T: {action} : {state} : {t} 0.2" for t in rng.choice(n_states, 5, False)]
        lines.append(f"R: {action} : {state} : * : * {rng.random():.3f}")
    return "\n".join(lines)


def reading(read, text):
    def job(size):
        (path := Path(FOLDER.name, "file")).write_text(text(size))
        return partial(read, path)

    return job


def saved_network(parameters):
    width = round(parameters**0.5)
    path = Path(tempfile.mkdtemp(dir=FOLDER.name), "network.npz")
    xl.neural.save(path, xl.neural.MLP([4, width, width, 2], np.random.default_rng(0)))
    return partial(xl.neural.load, path)


READERS = [
    ("`Maze.from_file`", "cells", CELLS, reading(xl.Maze.from_file, lambda n: maze(n).to_text())),
    (
        "`Brio.from_file`", "cells", (25, 400, 4000),
        reading(envs.Brio.from_file, lambda n: plain(n).to_text()),
    ),
    ("`pomdp.read`", "states", (10, 200, 2000), reading(pomdp.read, pomdp_text)),
    (
        "`read_transitions`", "rows", (100, 100_000, 10**6),
        reading(gr.read_transitions, lambda n: wandered(n).to_frame().to_csv(index=False)),
    ),
    ("`neural.load`", "parameters", (100, 10**5, 10**6), saved_network),
]  # fmt: skip


def picture(name, counts, sizes, make_draw):
    """From the call to the encoded image."""

    def job(size):
        draw = make_draw(size)
        return lambda: figures.capture(draw).encode("png")

    return f"`{name}`", counts, sizes, job


def widget(name, counts, sizes, make_widget):
    """From the call to the page's HTML."""

    def job(size):
        make = make_widget(size)
        return lambda: make()._repr_html_()

    return f"`{name}`", counts, sizes, job


def solved(cells):
    env = maze(cells)
    best = xl.value_iteration(env)
    return partial(env.plot, values=best.v, q=best.q)


def race(episodes):
    rivals = {"Q": agents.QLearning, "SARSA": agents.Sarsa}
    return xl.compare(maze(100), rivals, episodes=episodes)


def tuning(settings):
    grid = {"alpha": np.linspace(0.1, 1, settings)}
    return xl.tune(maze(100), agents.QLearning, grid, episodes=20, seeds=5)


def slider(episodes):
    def draw(alpha):
        agent = partial(agents.QLearning, alpha=alpha)
        xl.run(maze(100), agent, episodes=episodes, seeds=100).plot()

    control = xl.sliders(draw, alpha=[0.2, 0.5]).children[0]
    return lambda: setattr(control, "index", 1 - control.index)


def editor(cells):
    env = plain(cells)
    return partial(env.edit, lambda edited: edited.plot(values=xl.value_iteration(edited).v))


def walked(env, steps):
    return xl.run(env, agents.QLearning, steps=steps, record=True, compiled=False).states[0]


def balancing(steps):
    rows = np.random.default_rng(0).uniform(-0.1, 0.1, (steps, 4))
    return partial(envs.cartpole().animate, {"a pole": rows})


PICTURES = [
    picture("Maze.plot", "cells", (25, 400, 4000), solved),
    picture("Brio.plot", "cells", (25, 400, 4000), lambda n: board(n).plot),
    picture("DeepSea.plot", "rows", (5, 20, 200), lambda n: envs.deep_sea(n).plot),
    picture("Bandit.plot", "arms", (2, 10, 100), lambda n: envs.bandit(np.arange(n)).plot),
    picture("TableEnv.plot", "states", (3, 6, 30), lambda n: envs.river_swim(n).plot),
    picture("Taxi.plot", "", (1,), lambda n: envs.taxi().plot),
    picture("CartPole.plot", "", (1,), lambda n: envs.cartpole().plot),
    picture("Result.plot", "episodes", (100, 5000, 50_000), lambda n: race(n)["Q"].plot),
    picture("Comparison.plot", "episodes", (100, 5000, 50_000), lambda n: race(n).plot),
    picture("Tuning.plot", "settings", (2, 10, 100), lambda n: tuning(n).plot),
    picture("BayesNet.plot", "variables", (2, 4, 40), lambda n: network(n).plot),
    picture("BayesNet.plot_table", "", (1,), lambda n: partial(network(8).plot_table, "v7")),
    picture("DBN.plot", "machines", (2, 3, 20), lambda n: envs.sysadmin(n).dbn.plot),
    ("`sliders`, a move of 100 seeds", "episodes", (50, 500, 5000), slider),
    ("`Maze.edit`", "cells", (25, 81, 900), editor),
    widget("Maze.walk", "cells", (25, 400, 4000), lambda n: maze(n).walk),
    widget(
        "Maze.animate", "steps", (10, 1000, 10_000),
        lambda n: partial((env := maze(100)).animate, walked(env, n)),
    ),
    widget("Brio.play", "cells", (25, 100, 1000), lambda n: board(n).play),
    widget("Bandit.play", "arms", (2, 3, 26), lambda n: envs.bandit(np.arange(n)).play),
    widget("POMDP.play", "", (1,), lambda n: pomdp.tiger().play),
    widget("CartPole.play", "", (1,), lambda n: envs.cartpole().play),
    widget("CartPole.animate", "steps", (10, 500, 5000), balancing),
    widget("BayesNet.explore", "variables", (2, 4, 8), lambda n: network(n).explore),
    ("`show`", "", (1,), lambda n: partial(xl.show, agents.DQN)),
]  # fmt: skip

TABLES = {
    "Agents": AGENTS,
    "Solvers": SOLVERS,
    "Readers": READERS,
    "Pictures and widgets": PICTURES,
}
