"""A small neural network, and what it takes to train one on an agent's experience."""

from explorl.neural.adam import Adam
from explorl.neural.files import load, save
from explorl.neural.network import MLP, WithPrior
from explorl.neural.replay import Batch, Replay

__all__ = ["MLP", "Adam", "Batch", "Replay", "WithPrior", "load", "save"]
