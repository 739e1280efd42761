"""A multilayer perceptron, with dropout and backpropagation.

Arithmetic takes two arrays at a time, often in place, since those forms compile to the fastest
code. Numbers are cast to 32 bits, or they would drag whole arrays up to 64.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from explorl import _checks
from explorl.core import Array, is_table

MAX_LAYERS, MAX_PARAMETERS = 100, 20_000_000


class MLP:
    """Layers of rectified linear units, and then a linear one. It works on a batch of rows.

    All weights and biases lie in one flat array, `parameters`; `gradient` is laid out alike.

    Args:
        sizes: The number of inputs, of units in each hidden layer, and of outputs.
        dropout: The chance that `forward` silences each hidden unit (Srivastava and others, 2014).
        input_scale, output_scale: The typical size of each input, and of the outputs. Inside the
            network both are then about 1, which is where it learns best.
    """

    def __init__(
        self,
        sizes: Iterable[int],
        rng: Generator,
        dropout: float = 0.0,
        input_scale: ArrayLike = 1.0,
        output_scale: float = 1.0,
    ) -> None:
        widths = [_checks.whole("A size", n) for n in _checks.choices("sizes", sizes, MAX_LAYERS)]
        if len(widths) < 2:
            raise ValueError("sizes needs at least the number of inputs and the number of outputs")
        counts = [(n_in + 1) * n_out for n_in, n_out in pairwise(widths)]
        if sum(counts) > MAX_PARAMETERS:
            raise ValueError(f"{sum(counts):,} parameters are past the limit of {MAX_PARAMETERS:,}")
        if _checks.fraction("dropout", dropout) == 1:
            raise ValueError("dropout must be below 1, or no unit would be left")
        self.sizes, self.offsets = np.array(widths), np.cumsum([0, *counts])
        self.depth, self.dropout, self.rng = len(counts), float(dropout), _checks.generator(rng)
        self.input_scale = _scales("input_scale", input_scale, widths[0])
        self.output_scale = _scales("output_scale", output_scale, 1)[0]
        self.parameters = np.zeros(sum(counts), np.float32)
        self.gradient = np.zeros_like(self.parameters)
        for layer in range(self.depth):
            weights, limit = self.weights(layer), widths[layer] ** -0.5
            weights += self.rng.uniform(-limit, limit, weights.shape)
            self.biases(layer)[:] = self.rng.uniform(-limit, limit, widths[layer + 1])

    def weights(self, layer: int) -> Array:
        """A view with a row for each of the layer's inputs, and a column for each of its units."""
        return self.part(self.parameters, layer)[:-1]

    def biases(self, layer: int) -> Array:
        biases: Array = self.part(self.parameters, layer)[-1]
        return biases

    def part(self, flat: Array, layer: int) -> Array:
        """A layer's share of `parameters` or `gradient`: its weights, then a row of biases."""
        piece = flat[self.offsets[layer] : self.offsets[layer + 1]]
        return piece.reshape((self.sizes[layer] + 1, self.sizes[layer + 1]))

    def predict(self, rows: Array) -> Array:
        """The outputs, with no dropout."""
        return self.run(rows, False)[-1]

    def sample(self, rows: Array) -> Array:
        """The outputs, with fresh dropout for each row."""
        return self.forward(rows)[-1]

    def forward(self, rows: Array) -> list[Array]:
        """What every layer puts out, with dropout, for `backward`. The last is the answer."""
        return self.run(rows, self.dropout > 0)

    def run(self, rows: Array, dropping: bool) -> list[Array]:
        if not is_table(rows) or rows.shape[1] != self.sizes[0]:
            raise ValueError(
                "A network takes a 2-D array with a row for each case, and a column for each of "
                "its sizes[0] inputs"
            )
        signals = [(rows / self.input_scale).astype(np.float32)]
        for layer in range(self.depth):
            signal = self.sums(layer, signals[layer])
            if layer == self.depth - 1:
                signal *= self.output_scale
            else:
                signal = self.activate(signal)
                if dropping:
                    multiply(signal, self.mask(signal))
            signals.append(signal)
        return signals

    def backward(self, signals: list[Array], slopes: Array) -> None:
        """Fill `gradient`, given `forward`'s signals and the loss's slope in each output."""
        if slopes.shape != signals[-1].shape:
            raise ValueError("backward needs one slope for each row and output")
        blame = slopes.astype(np.float32) * self.output_scale
        ones = np.ones(len(blame), np.float32)
        for layer in range(self.depth - 1, -1, -1):
            gradient = self.part(self.gradient, layer)
            np.dot(signals[layer].T, blame, gradient[:-1])  # for the weights
            np.dot(ones, blame, gradient[-1])  # a bias is a weight whose input is 1
            if layer > 0:
                blame = np.dot(blame, self.weights(layer).T)
                multiply(blame, self.slope(signals[layer]))

    def sums(self, layer: int, inputs: Array) -> Array:
        sums: Array = np.dot(inputs, self.weights(layer))
        sums += self.biases(layer)
        return sums

    def mask(self, signal: Array) -> Array:
        """0 for each dropped unit. The rest are scaled up, so that the mean stays as it was."""
        is_kept = self.rng.random(signal.shape, np.float32) >= np.float32(self.dropout)
        return is_kept * np.float32(1 / (1 - self.dropout))

    def activate(self, sums: Array) -> Array:
        return np.maximum(sums, np.float32(0))

    def slope(self, signal: Array) -> Array:
        """How much a unit's output moves with its sum. A dropped unit is as flat as an idle one."""
        return (signal > 0) * np.float32(1 / (1 - self.dropout))

    def __repr__(self) -> str:
        shape = "-".join(map(str, self.sizes))
        return f"<{type(self).__name__} {shape}: {len(self.parameters):,} parameters>"


class WithPrior:
    """The sum of a network that is trained and one that never is (Osband and others, 2018)."""

    def __init__(self, trained: MLP, prior: MLP) -> None:
        if (trained.sizes[[0, -1]] != prior.sizes[[0, -1]]).any():
            raise ValueError("A network and its prior need the same numbers of inputs and outputs")
        self.trained, self.prior, self.sizes = trained, prior, trained.sizes
        self.parameters, self.gradient = trained.parameters, trained.gradient
        self.output_scale = trained.output_scale

    def predict(self, rows: Array) -> Array:
        outputs: Array = self.trained.predict(rows) + self.prior.predict(rows)
        return outputs

    def forward(self, rows: Array) -> list[Array]:
        signals = self.trained.forward(rows)
        signals[-1] += self.prior.predict(rows)
        return signals

    def backward(self, signals: list[Array], slopes: Array) -> None:
        self.trained.backward(signals, slopes)


Network = MLP | WithPrior


def multiply(array: Array, factors: Array) -> None:
    flat = array.ravel()
    flat *= factors.ravel()


def _scales(name: str, given: ArrayLike, count: int) -> Array:
    scales = np.array(given, np.float32)
    if scales.shape not in ((), (count,)) or not (np.isfinite(scales) & (scales > 0)).all():
        each = f", or {count} of them" if count > 1 else ""
        raise ValueError(f"{name} must be a number above 0{each}, not {given!r}")
    return np.full(count, scales)
