"""A folder of finished seeds, each filed under a digest of all that it depends on."""

import hashlib
import uuid
from dataclasses import replace
from os import PathLike
from pathlib import Path

from explorl.experiments.parcels import Parcels
from explorl.experiments.trial import Outcome

CHECKSUM_BYTES = hashlib.sha256().digest_size


class Cache:
    """A file is a checksum and then a pickle. One that fails its checksum counts as missing."""

    def __init__(self, folder: str | PathLike[str], parcels: Parcels) -> None:
        for parcel in (*parcels.problems, *parcels.factories):
            if parcel.mark.unreadable:
                raise TypeError(
                    f"The agent or the problem uses {parcel.mark.unreadable[0]}, and the cache "
                    "could not tell if that changed. Do without it, or leave out cache=."
                )
        self.folder, self.parcels = Path(folder).expanduser(), parcels
        if self.folder.is_file():
            raise ValueError(f"cache must be a folder, but {self.folder} is a file")
        self.folder.mkdir(parents=True, exist_ok=True)
        settings = replace(parcels.plan, seeds=1, workers=None, cache=None)
        self.common = f"{parcels.package}{settings}"

    def load(self, number: int, index: int) -> Outcome | None:
        if not (path := self._path(number, index)).exists():
            return None
        stored = path.read_bytes()
        checksum, packed = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        is_whole = hashlib.sha256(packed).digest() == checksum
        return self.parcels.unpack(number, index, packed) if is_whole else None

    def save(self, number: int, index: int, packed: bytes) -> None:
        path = self._path(number, index)
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{uuid.uuid4().hex[:8]}.draft")
        draft.write_bytes(hashlib.sha256(packed).digest() + packed)
        draft.replace(path)

    def _path(self, number: int, index: int) -> Path:
        """A folder for each entrant and first problem, with a file for each seed."""
        problems, factory = self.parcels.problems, self.parcels.factories[number]
        entry = f"{self.common}{factory.mark.digest}{problems[0].mark.digest}"
        name = f"{index}-{problems[index].mark.digest[:24]}.seed"
        return self.folder / hashlib.sha256(entry.encode()).hexdigest()[:24] / name
