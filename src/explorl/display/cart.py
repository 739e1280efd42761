"""CartPole: a picture of it, a game, and a film of an episode."""

import html
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from explorl.display import figures, pages

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_FRAMES = 20_000
LIMIT: dict[str, Any] = {"color": figures.INK, "linestyle": ":", "linewidth": 1}
POLE: dict[str, Any] = {"color": figures.RED, "linewidth": 4, "solid_capstyle": "round"}


def draw_cart(position: float, angle: float, edge: float, lean: float, ax: "Axes | None") -> "Axes":
    """The track, the cart and the pole, with dotted lines for the limits."""
    ax = figures.axes(ax, (6.4, 2.3))
    ax.fill(position + 0.25 * np.array([-1, 1, 1, -1]), [-0.2, -0.2, 0, 0], color=figures.BLUE)
    for tilt, look in [(-lean, LIMIT), (lean, LIMIT), (angle, POLE)]:
        ax.plot([position, position + math.sin(tilt)], [0, math.cos(tilt)], **look)
    for side in (-edge, edge):
        ax.plot([side, side], [-0.2, 0.5], **LIMIT)
    ax.set(xlim=(-2.8, 2.8), ylim=(-0.2, 1.1), aspect=1, yticks=[], xlabel="position, in metres")
    ax.spines["left"].set_visible(False)
    ax.grid(False)
    return ax


def game(constants: Mapping[str, float]) -> pages.Html:
    """Two buttons that push the cart. The page does the physics, from these constants."""
    body = _scene("A cart with a pole on it, which the buttons push", constants)
    body += (
        '<button type="button" value="0" aria-label="left">←</button>'
        '<button type="button" value="1" aria-label="right">→</button>'
        f"{pages.RESTART}<label><span>steps a second</span>"
        f'<input type="range" max="50" step="5" value="0"><output></output></label>{pages.STATUS}'
    )
    return pages.component(
        "balance", body, constants, "<A pole to balance; it shows in a notebook>"
    )


def film(episodes: Mapping[str, Any], constants: Mapping[str, float]) -> pages.Html:
    """A Play button and a slider for episodes, by name. Each is rows of (position, angle)."""
    if not 0 < (frames := sum(map(len, episodes.values()))) <= MAX_FRAMES:
        raise ValueError(f"A page can take from 1 to {MAX_FRAMES:,} states, not {frames:,}")
    body = "".join(
        f"<p>{html.escape(str(name))} ({len(poses) - 1} steps)</p>"
        + _scene(f"A cart and pole: {name}", constants)
        for name, poses in episodes.items()
    )
    last = max(map(len, episodes.values())) - 1
    body += (
        f'<label><span>step</span><input type="range" max="{last}" value="0">'
        f'<output></output></label><button type="button">Play</button>'
    )
    data = {"episodes": [each.round(3).tolist() for each in episodes.values()]}
    return pages.component("film", body, data, "<Episodes to play; they show in a notebook>")


def _scene(alt: str, constants: Mapping[str, float]) -> str:
    edge, x, y = constants["edge"], math.sin(constants["lean"]), math.cos(constants["lean"])
    limit = f'fill="none" stroke="{figures.INK}" stroke-width="0.012" stroke-dasharray="0.04"'
    return (
        f'<svg class="xl-track" viewBox="-2.8 -1.1 5.6 1.4" role="img" '
        f'aria-label="{html.escape(alt)}">'
        f'<path d="M-2.8 0.2H2.8" stroke="{figures.INK}" stroke-width="0.02"/>'
        f'<path d="M{-edge} 0.2v-0.7M{edge} 0.2v-0.7" {limit}/>'
        f'<g><path d="M{-x} {-y}L0 0L{x} {-y}" {limit}/>'
        f'<rect x="-0.25" width="0.5" height="0.2" fill="{figures.BLUE}"/>'
        f'<line y2="-1" stroke="{figures.RED}" stroke-width="0.06" stroke-linecap="round"/>'
        "</g></svg>"
    )
