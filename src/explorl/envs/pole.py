"""CartPole (Barto, Sutton and Anderson, 1983), with the constants of Gymnasium's CartPole-v1."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from explorl.core import Array, Task
from explorl.display import cart, pages

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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

    def plot(self, ax: "Axes | None" = None, *, state: ArrayLike = (0, 0, 0, 0)) -> "Axes":
        """Draw a state, with dotted lines at the limits."""
        position, _, angle, _ = _states([state])[0]
        return cart.draw_cart(position, angle, EDGE, LEAN, ax)

    def play(self) -> pages.Html:
        """Balance the pole yourself. It works in a notebook and on a web page."""
        return cart.game(self._constants())

    def animate(self, episodes: ArrayLike | Mapping[str, ArrayLike]) -> pages.Html:
        """Replay the states of `result.path()`, or of a dict of several by name."""
        named = episodes if isinstance(episodes, Mapping) else {"": episodes}
        poses = {name: _states(path)[:, ::2] for name, path in named.items()}
        return cart.film(poses, self._constants())

    def _constants(self) -> dict[str, float]:
        masses = {"pole": POLE_MASS, "mass": TOTAL_MASS, "half": HALF_LENGTH, "gravity": GRAVITY}
        rules = {"edge": EDGE, "lean": LEAN, "limit": self.task.max_steps or 0}
        return masses | rules | {"force": FORCE, "tick": TICK}

    def __repr__(self) -> str:
        return f"<CartPole: gamma {self.task.gamma:g}, at most {self.task.max_steps} steps>"


def _states(given: object) -> Array:
    if hasattr(given, "path"):
        raise TypeError("Give the states of an episode: result.path(), from a run with record=True")
    states = np.asarray(given, float)
    if states.ndim != 2 or states.shape[1] != 4 or not np.isfinite(states).all():
        raise ValueError("A state of CartPole is four numbers: position, speed, angle and spin")
    return states


def cartpole(*, gamma: float = 0.99, max_steps: int = 500) -> CartPole:
    """Keep the pole within 12 degrees of upright, and the cart within 2.4 metres of the middle.

    Every step pays 1, and lasts 0.02 seconds. Episodes are scored undiscounted.
    """
    return CartPole(gamma, max_steps)
