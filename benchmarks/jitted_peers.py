"""Q-learning and Double DQN in JAX, and DQN in Stable-Baselines3, each in a process of its own.

jitted_peers.py JAX|Stable-Baselines3 STEPS WIDTH BATCH prints the seconds and the greedy score.
jitted_peers.py q_learning FILE SEEDS STEPS ALPHA prints the seconds, and puts the tables in FILE.
"""

import sys
from time import perf_counter

import gymnasium as gym
import numpy as np

WARM_UP, TRAIN_EVERY, GAMMA, TARGET_RATE = 1000, 2, 0.99, 0.01
INPUT_SCALE, VALUE_SCALE = np.array([2.4, 2, np.radians(12), 2], np.float32), 10.0


def score(policy):
    env, total = gym.make("CartPole-v1"), 0
    for seed in range(10):
        state, is_over = env.reset(seed=seed)[0], False
        while not is_over:
            state, reward, terminated, truncated, _ = env.step(int(policy(state)))
            total, is_over = total + reward, terminated or truncated
    return total / 10


def stable_baselines(steps, width, batch):
    import torch
    from stable_baselines3 import DQN

    torch.set_num_threads(1)
    space = gym.spaces.Box(-np.inf, np.inf, (4,))
    env = gym.wrappers.TransformObservation(
        gym.make("CartPole-v1"), lambda s: s / INPUT_SCALE, space
    )
    model = DQN(
        "MlpPolicy", gym.wrappers.TransformReward(env, lambda reward: reward / VALUE_SCALE),
        learning_rate=lambda left: 0.001 * left, buffer_size=steps, learning_starts=WARM_UP,
        batch_size=batch, tau=TARGET_RATE, gamma=GAMMA, train_freq=TRAIN_EVERY,
        target_update_interval=TRAIN_EVERY, exploration_fraction=0.2,
        policy_kwargs={"net_arch": [width, width]}, seed=0, device="cpu",
    )  # fmt: skip
    began = perf_counter()
    model.learn(steps)
    seconds = perf_counter() - began
    return seconds, score(lambda state: model.predict(state / INPUT_SCALE, deterministic=True)[0])


def jitted(steps, width, batch):
    """The environment, the buffer and the updates are all inside one compiled scan."""
    import jax
    import jax.numpy as jnp
    import optax

    rounds, warm_rounds = steps // TRAIN_EVERY, WARM_UP // TRAIN_EVERY
    optimiser = optax.adam(optax.linear_schedule(0.001, 0, rounds - warm_rounds))

    def values(layers, x):
        x = x / INPUT_SCALE
        for weights, biases in layers[:-1]:
            x = jax.nn.relu(x @ weights + biases)
        return x @ layers[-1][0] + layers[-1][1]

    def physics(state, action):
        _, speed, angle, spin = state
        sine, cosine = jnp.sin(angle), jnp.cos(angle)
        push = (20.0 * action - 10 + 0.05 * spin**2 * sine) / 1.1
        tipping = (9.8 * sine - push * cosine) / (0.5 * (4 / 3 - 0.1 * cosine**2 / 1.1))
        return state + 0.02 * jnp.stack(
            [speed, push - 0.05 * tipping * cosine / 1.1, spin, tipping]
        )

    def play(layers, world, draws):
        buffer, state, age, time = world
        epsilon = jnp.maximum(0.05, 1 - 0.95 * time / (steps / 5))
        action = jnp.where(draws[0] < epsilon, draws[1] < 0.5, values(layers, state).argmax())
        after = physics(state, action)
        fell = (jnp.abs(after[0]) > 2.4) | (jnp.abs(after[2]) > np.radians(12))
        buffer = buffer.at[time].set(jnp.concatenate([state, after, jnp.stack([action, fell])]))
        is_over = fell | (age == 499)
        state = jnp.where(is_over, 0.1 * draws[2:] - 0.05, after)
        return buffer, state, jnp.where(is_over, 0, age + 1), time + 1

    def loss(layers, slow, rows):
        states, afters, actions, fell = rows[:, :4], rows[:, 4:8], rows[:, 8], rows[:, 9]
        best, index = values(layers, afters).argmax(axis=1), jnp.arange(batch)
        targets = 1 / VALUE_SCALE + GAMMA * (1 - fell) * values(slow, afters)[index, best]
        return optax.l2_loss(values(layers, states)[index, actions.astype(int)], targets).mean()

    def one_round(carry, drawn):
        (layers, slow, moments, world), (draws, picks) = carry, drawn
        for each in draws:
            world = play(layers, world, each)
        gradient = jax.grad(loss)(layers, slow, world[0][(picks * world[3]).astype(int)])
        change, moments = optimiser.update(gradient, moments)
        layers = optax.apply_updates(layers, change)
        return (layers, optax.incremental_update(layers, slow, TARGET_RATE), moments, world), None

    @jax.jit
    def train(key):
        keys = iter(jax.random.split(key, 9))

        def uniform(*shape):
            return jax.random.uniform(next(keys), shape)

        layers = [
            ((2 * uniform(n, m) - 1) / n**0.5, (2 * uniform(m) - 1) / n**0.5)
            for n, m in [(4, width), (width, width), (width, 2)]
        ]
        world = jnp.zeros((steps, 10)), jnp.zeros(4), 0, 0
        world, _ = jax.lax.scan(lambda w, d: (play(layers, w, d), None), world, uniform(WARM_UP, 6))
        drawn = uniform(rounds - warm_rounds, TRAIN_EVERY, 6), uniform(rounds - warm_rounds, batch)
        return jax.lax.scan(one_round, (layers, layers, optimiser.init(layers), world), drawn)[0][0]

    compiled, times = train.lower(jax.random.key(0)).compile(), []
    for _ in range(2):
        began = perf_counter()
        layers = jax.block_until_ready(compiled(jax.random.key(0)))
        times.append(perf_counter() - began)
    return min(times), score(jax.jit(lambda state: values(layers, state).argmax()))


def q_learning(path, seeds, steps, alpha):
    """A vmap over seeds of a scan over steps, with epsilon 0.1, gamma 0.95 and random ties."""
    import jax
    import jax.numpy as jnp

    seeds, steps, alpha, problem = int(seeds), int(steps), float(alpha), dict(np.load(path))
    shape, limit = problem.pop("shape").tolist(), int(problem.pop("limit"))
    below, after, reward, ends, starts = map(jnp.asarray, problem.values())

    def step(carry, draws):
        q, state, age = carry
        is_best = q[state] == q[state].max()
        best = (is_best.cumsum() > draws[1] * is_best.sum()).argmax()
        action = jnp.where(draws[0] < 0.1, (draws[1] * shape[1]).astype(int), best)
        pair = state * shape[1] + action
        outcome = pair, (below[pair] <= draws[2]).sum()
        target = reward[outcome] + 0.95 * ~ends[outcome] * q[after[outcome]].max()
        q = q.at[state, action].add(alpha * (target - q[state, action]))
        is_over, start = ends[outcome] | (age + 1 == limit), (draws[3] * len(starts)).astype(int)
        state = jnp.where(is_over, starts[start], after[outcome])
        return (q, state, jnp.where(is_over, 0, age + 1)), reward[outcome]

    def hundred_steps(carry, key):  # drawing in bulk is quicker than splitting a key at each step
        carry, rewards = jax.lax.scan(step, carry, jax.random.uniform(key, (100, 4)))
        return carry, rewards.sum()

    def train(key):
        start = jnp.zeros(shape), starts[0], 0
        (q, _, _), rewards = jax.lax.scan(hundred_steps, start, jax.random.split(key, steps // 100))
        return q, rewards

    keys, times = jax.random.split(jax.random.key(0), seeds), []
    compiled = jax.jit(jax.vmap(train)).lower(keys).compile()
    for _ in range(2):
        began = perf_counter()
        tables, _ = jax.block_until_ready(compiled(keys))
        times.append(perf_counter() - began)
    np.savez(path, q=tables)
    return min(times)


if __name__ == "__main__":
    if sys.argv[1] == "q_learning":
        print(q_learning(*sys.argv[2:]))
    else:
        peer = {"JAX": jitted, "Stable-Baselines3": stable_baselines}[sys.argv[1]]
        print(*peer(*map(int, sys.argv[2:])))
