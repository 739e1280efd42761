"""CartPole (Barto, Sutton and Anderson, 1983), with the constants of Gymnasium's CartPole-v1."""

import math

import numpy as np
from numpy.random import Generator

from explorl.core import Array, Task

GRAVITY, POLE_MASS, TOTAL_MASS, HALF_LENGTH = 9.8, 0.1, 1.1, 0.5
FORCE, TICK = 10.0, 0.02
EDGE, LEAN = 2.4, math.radians(12)


class CartPole:
    """A pole hinged to a cart on a track. Build one with `cartpole`.

    A state is the cart's position and speed, and the pole's angle (in radians, clockwise from
    upright) and spin. Action 0 pushes left, and action 1 right.
    """

    def __init__(self, gamma: float, max_steps: int) -> None:
        self.task = Task(
            None, 2, gamma, min_reward=1, max_reward=1, undiscounted=True, max_steps=max_steps,
            observation_shape=(4,), observation_scale=np.array([EDGE, 2, LEAN, 2]),
        )  # fmt: skip
        self.best_return = float(max_steps)

    def reset(self, rng: Generator) -> Array:
        return 0.1 * rng.random(4) - 0.05

    def step(self, state: Array, action: int, rng: Generator) -> tuple[Array, float, bool]:
        if action != 0 and action != 1:
            raise IndexError("CartPole's actions are 0, to push left, and 1, to push right")
        _, speed, angle, spin = state
        sine, cosine = math.sin(angle), math.cos(angle)
        force = FORCE if action == 1 else -FORCE
        push = (force + POLE_MASS * HALF_LENGTH * spin**2 * sine) / TOTAL_MASS
        inertia = HALF_LENGTH * (4 / 3 - POLE_MASS * cosine**2 / TOTAL_MASS)
        tipping = (GRAVITY * sine - push * cosine) / inertia
        speeding = push - POLE_MASS * HALF_LENGTH * tipping * cosine / TOTAL_MASS
        after = state + TICK * np.array((speed, speeding, spin, tipping))
        return after, 1.0, bool(abs(after[0]) > EDGE or abs(after[2]) > LEAN)

    def __repr__(self) -> str:
        return f"<CartPole: gamma {self.task.gamma:g}, at most {self.task.max_steps} steps>"


def cartpole(*, gamma: float = 0.99, max_steps: int = 500) -> CartPole:
    """Keep the pole within 12 degrees of upright, and the cart within 2.4 metres of the middle.

    Every step pays 1, and lasts 0.02 seconds. Episodes are scored undiscounted.
    """
    return CartPole(gamma, max_steps)
