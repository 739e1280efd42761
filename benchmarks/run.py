"""Measure explorl beside its peers and against the book's budgets. Linux only."""

import os
import signal
import statistics
import tempfile
import threading
from functools import partial
from pathlib import Path
from time import perf_counter

import bayesian
import chapter
import deep
import grading
import gymnasium as gym
import hidden_state
import numpy as np
import optimists
import peers
import structured
from report import best_of, heading, in_new_process, row

import explorl as xl

CORES = os.sched_getaffinity(0)


def lake(maze):
    """A maze with no walls as a Gymnasium environment."""
    rows = maze.to_text().replace(".", "F").split()
    return gym.make("FrozenLake-v1", desc=rows, is_slippery=False, max_episode_steps=10_000)


def q_learning():
    columns = "Million steps/s", "Times the loop", "Times the loop with argmax"
    heading("Q-learning, one core", "Problem", *columns, "Policy's value: ours, the loop's")
    taxi = max(name for name in gym.registry if name.startswith("Taxi"))
    for name, gym_env, episodes in [
        ("10 by 10 maze", lake(xl.envs.maze()), 10_000),
        ("30 by 30 maze", lake(xl.envs.maze(30, goal=(20, 20))), 3000),
        ("FrozenLake, slippery", gym.make("FrozenLake-v1"), 10_000),
        ("Taxi", gym.make(taxi), 10_000),
    ]:
        env, agent = xl.from_gymnasium(gym_env, 0.95), partial(xl.agents.QLearning, alpha=0.2)
        seconds, result = best_of(partial(xl.run, env, agent, episodes=episodes, seeds=50))
        speed, loop = result.lengths.sum() / seconds, peers.gymnasium_q_learning
        seconds, (q, steps) = best_of(partial(loop, gym_env, episodes, 0.2, random_ties=True), 2)
        ratios = [speed * seconds / steps]
        # With argmax the loop may never find the goal, so it gets fewer episodes.
        few = 10 if "maze" in name else 2000
        seconds, (_, steps) = best_of(partial(loop, gym_env, few, 0.2, random_ties=False), 2)
        ratios.append(speed * seconds / steps)
        tables = [each.q for each in result.agents] + [q]
        values = [env.start @ xl.evaluate_policy(env, table.argmax(axis=1)) for table in tables]
        learned = f"{np.median(values[:-1]):.2f}, {values[-1]:.2f}"
        row(name, f"{speed / 1e6:.0f}", *(f"{ratio:.0f}" for ratio in ratios), learned)


def scattered(n_states, gamma):
    """A problem with no geometry: four actions, each with five random successors."""
    rng = np.random.default_rng(0)

    def dynamics(state, action):
        ends, reward = rng.integers(n_states, size=5).tolist(), rng.random()
        for end, chance in zip(ends, rng.dirichlet(np.ones(5)), strict=True):
            yield chance, end, reward, False

    return xl.tabulate(dynamics, dict.fromkeys(range(n_states), 1 / n_states), range(4), gamma)


def value_iteration():
    columns = "Times QuantEcon's value iteration", "Times its modified policy iteration"
    heading("Value iteration on 10,000 states, one core", "Problem", "Milliseconds", *columns)
    for name, env in [
        ("Open maze, gamma 0.99", xl.envs.maze(100, goal=(100, 100), gamma=0.99)),
        ("Random maze, slip 0.2, gamma 0.99", xl.envs.random_maze(100, slip=0.2, gamma=0.99)),
        ("The same, step cost 1, gamma 0.9", xl.envs.random_maze(100, slip=0.2, step_cost=1)),
        ("Random successors, gamma 0.95", scattered(10_000, 0.95)),
    ]:
        ours, best = best_of(partial(xl.value_iteration, env))
        problem, ratios = peers.quantecon_problem(env), []
        for method in ("value_iteration", "modified_policy_iteration"):
            # QuantEcon's values are within epsilon / 2.
            seconds, answer = best_of(partial(problem.solve, method, epsilon=2e-8, max_iter=10**5))
            assert np.allclose(answer.v, best.v, rtol=0, atol=3e-8)
            ratios.append(f"{seconds / ours:.2g}")
        row(name, f"{ours * 1000:.0f}", *ratios)


def waits():
    heading("Waits", "What", "Seconds", "Peak MB")
    maze = "import explorl as xl; env = xl.envs.maze()"
    run = "xl.run(env, xl.agents.{}, episodes=500, seeds=50)".format
    pole = "xl.run(xl.envs.cartpole(), xl.agents.{}, steps=2000)".format
    large = "xl.value_iteration(xl.envs.random_maze({}, slip=0.2, gamma=0.99))".format
    endless = "xl.tabulate(lambda s, a: [(1, s + a, 0, False)], 0, [-1, 1], 0.9)"
    with tempfile.TemporaryDirectory() as cache:
        for name, setup, job in [
            ("`import explorl`", "", "import explorl"),
            ("`QLearning`, 50 seeds of 500 episodes, first ever run", maze, run("QLearning")),
            ("The same in a new process", maze, run("QLearning")),
            ("`QueryBased`, first ever run", maze, run("QueryBased")),
            ("The same in a new process", maze, run("QueryBased")),
            ("`DQN`, 2,000 steps of CartPole, first ever run", maze, pole("DQN")),
            ("The same in a new process", maze, pole("DQN")),
            ("`BootstrappedDQN`, first ever run", maze, pole("BootstrappedDQN")),
            ("Build and solve a slippery 300 by 300 maze", maze, large(300)),
            ("The same at 1,000 by 1,000", maze, large(1000)),
            ("Refuse an endless `tabulate`", maze, f"try: {endless}\nexcept ValueError: pass"),
        ]:
            seconds, peak = in_new_process(setup, job, cache)
            row(name, f"{seconds:.1f}", f"{peak:.0f}")


def interrupt():
    def press():
        pressed.append(perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    pressed = []
    xl.run(xl.envs.maze(), xl.agents.Sarsa, episodes=1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.8, press).start()
    try:
        xl.run(xl.envs.maze(300, goal=(300, 300)), xl.agents.Sarsa, episodes=10**5, seeds=8)
    except KeyboardInterrupt:
        row("From Ctrl-C to the prompt", f"{perf_counter() - pressed[0]:.3f}", "")


def cores():
    heading("Two cores against one", "Run", "Speed-up")
    for name, options in [
        ("20 seeds of 100,000 episodes", {"episodes": 100_000, "seeds": 20}),
        ("200 seeds of 500 episodes", {"episodes": 500, "seeds": 200}),
    ]:
        run = partial(xl.run, xl.envs.maze(), xl.agents.QLearning, **options)
        (one, _), (two, _) = best_of(partial(run, workers=1)), best_of(run)
        row(name, f"{one / two:.1f}")


def chapters():
    columns = "Seconds", "Peak MB", "Slider move, median s", "Slowest move, s"
    heading("Chapters in a Jupyter kernel, cache warm", "Chapter", *columns)
    for path in sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb")):
        chapter.measure(path)
        seconds, moves, peak = chapter.measure(path)
        slider = f"{statistics.median(moves):.2f}", f"{max(moves):.2f}"
        row(f"`{path.stem}`", f"{seconds:.0f}", f"{peak / 1000:.0f}", *slider)


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(CORES)})
    q_learning()
    value_iteration()
    optimists.r_max()
    optimists.every_agent()
    hidden_state.pomcp()
    hidden_state.solvers()
    bayesian.bamcp()
    bayesian.planners()
    structured.networks()
    structured.dyna()
    structured.long_jobs()
    deep.dqn()
    os.sched_setaffinity(0, CORES)
    cores()
    waits()
    interrupt()
    grading.batches()
    chapters()
