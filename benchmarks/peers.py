"""The same work, written the usual way with other libraries."""

import contextlib
import random
import warnings

import gymnasium as gym
import numpy as np
from quantecon.markov import DiscreteDP
from scipy import sparse


def gymnasium_q_learning(env: gym.Env, steps: int, alpha: float, random_ties: bool):
    """Train one agent with epsilon 0.1 and gamma 0.95. Return its table."""
    rng = np.random.default_rng(0)
    env.reset(seed=0)
    env.action_space.seed(0)
    q, (state, _) = np.zeros((env.observation_space.n, env.action_space.n)), env.reset()
    for _ in range(steps):
        if rng.random() < 0.1:
            action = env.action_space.sample()
        elif random_ties:
            action = rng.choice(np.flatnonzero(q[state] == q[state].max()))
        else:
            action = np.argmax(q[state])
        next_state, reward, terminated, truncated, _ = env.step(action)
        target = reward + 0.95 * (not terminated) * np.max(q[next_state])
        q[state, action] += alpha * (target - q[state, action])
        state = env.reset()[0] if terminated or truncated else next_state
    return q


def quantecon_problem(env) -> DiscreteDP:
    """A table in QuantEcon's sparse form. Its ending states already loop and pay nothing."""
    n_pairs = len(env.first) - 1
    columns = env.probability.copy(), env.next_state.copy(), env.first.copy()
    moves = sparse.csr_matrix(columns, shape=(n_pairs, env.task.n_states))
    states, actions = np.divmod(np.arange(n_pairs), env.n_actions)
    return DiscreteDP(env.expected(env.reward).ravel(), moves, env.task.gamma, states, actions)


def simple_rl_r_max():
    """simple_rl's R-Max class, or None. The one on PyPI only looks three steps ahead."""
    try:
        with contextlib.redirect_stdout(None), warnings.catch_warnings(action="ignore"):
            from simple_rl.agents import RMaxAgent
    except ImportError:
        return None
    return RMaxAgent if hasattr(RMaxAgent, "value_iteration") else None


def run_r_max(agent_class, env, m: int, steps: int) -> np.ndarray:
    """Each step's reward for one of simple_rl's agents."""
    task, rng = env.task, np.random.default_rng(0)
    random.seed(0)
    states, actions = range(task.n_states), list(range(task.n_actions))
    agent = agent_class(states, actions, task.gamma, m, max_reward=task.max_reward)
    agent.q_func[~env.acted_in] = 0  # it has no notion of an ending
    state, length, rewards = env.reset(rng), 0, np.zeros(steps)
    for step in range(steps):
        action = agent.get_max_q_action(state)
        next_state, rewards[step], terminated = env.step(state, action, rng)
        agent.update(state, action, rewards[step], next_state)
        state, length = next_state, length + 1
        if terminated or length == task.max_steps:
            state, length = env.reset(rng), 0
    return rewards


def pomdp_py_search(simulations: int, depth: int, c: float) -> float:
    """One search of pomdp-py's own Tiger. Return its value for listening."""
    import pomdp_py
    from pomdp_py.problems.tiger.tiger_problem import TigerAction, make_tiger

    random.seed(0)
    agent = make_tiger().agent
    agent.set_belief(pomdp_py.Particles.from_histogram(agent.belief, 1000), prior=True)
    planner = pomdp_py.POMCP(
        max_depth=depth,
        discount_factor=0.95,
        num_sims=simulations,
        planning_time=-1,
        exploration_const=c,
        rollout_policy=agent.policy_model,
    )
    planner.plan(agent)
    return agent.tree[TigerAction("listen")].value


def numpy_dyna_q(maze, episodes, planning_steps, alpha=0.1, epsilon=0.1):
    """Dyna-Q as it is usually written: a NumPy table, and a dict for the model."""
    rng, q, gamma = np.random.default_rng(0), maze.task.table(), maze.task.gamma
    moves = {pair: maze.outcomes(*pair)[0][1:] for pair in np.ndindex(q.shape)}
    model, pairs, lengths = {}, [], []

    def update(state, action, next_state, reward, ended):
        target = reward + (0 if ended else gamma * np.max(q[next_state]))
        q[state, action] += alpha * (target - q[state, action])

    for _ in range(episodes):
        state, ended, steps = maze.reset(rng), False, 0
        while not ended:
            if rng.random() < epsilon:
                action = rng.integers(4)
            else:
                action = rng.choice(np.flatnonzero(q[state] == q[state].max()))
            if (state, action) not in model:
                pairs.append((state, action))
            model[state, action] = moves[state, action]
            update(state, action, *model[state, action])
            for _ in range(planning_steps):
                pair = pairs[rng.integers(len(pairs))]
                update(*pair, *model[pair])
            (state, _, ended), steps = model[state, action], steps + 1
        lengths.append(steps)
    return lengths
