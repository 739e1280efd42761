"""Networks on disk, as NumPy .npz files of plain arrays. Opening one runs no code."""

import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explorl.core import Array
from explorl.neural.network import MLP, Network, WithPrior

FORMAT = 1
MAX_BYTES = 500_000_000
FIELDS = ("sizes", "dropout", "input_scale", "output_scale", "parameters")


def save(path: str | os.PathLike[str], network: Network | Sequence[Network]) -> None:
    """Write a network, or a list of them, to a new file."""
    is_list = isinstance(network, Sequence)
    networks = network if isinstance(network, Sequence) else [network]
    arrays: dict[str, Any] = {"format": FORMAT, "count": len(networks), "is_list": is_list}
    for number, each in enumerate(networks):
        parts = {"": each.trained, "prior ": each.prior} if type(each) is WithPrior else {"": each}
        for role, part in parts.items():
            if type(part) is not MLP:
                raise TypeError(f"save takes an MLP, such as agent.network, not {part!r}")
            arrays |= {f"{number} {role}{name}": getattr(part, name) for name in FIELDS}
    with open(path, "xb") as file:
        np.savez(file, **arrays)


def load(path: str | os.PathLike[str], seed: int | np.random.Generator = 0) -> Any:
    """Read what `save` wrote. Dropout will draw from `seed`."""
    rng = np.random.default_rng(seed)
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            if sum(each.file_size for each in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes")
            if arrays["format"] != FORMAT:
                raise ValueError(f"it has format {arrays['format']}, so it needs a later explorl")
            networks = [_network(arrays, number, rng) for number in range(arrays["count"])]
            return networks if arrays["is_list"] else networks[0]
    except (zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path} cannot be read as a saved network: {error}") from None


def _network(arrays: Mapping[str, Array], number: int, rng: np.random.Generator) -> Network:
    def part(role: str) -> MLP:
        sizes, dropout, input_scale, output_scale, parameters = (
            arrays[f"{number} {role}{name}"] for name in FIELDS
        )
        network = MLP(sizes, rng, float(dropout), input_scale, float(output_scale))
        if parameters.shape != network.parameters.shape or not np.isfinite(parameters).all():
            raise ValueError(f"it should hold {len(network.parameters):,} finite parameters")
        network.parameters[:] = parameters
        return network

    return WithPrior(part(""), part("prior ")) if f"{number} prior sizes" in arrays else part("")
