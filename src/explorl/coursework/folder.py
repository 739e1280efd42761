"""The output folder: work to resume from, the secret, and reports that are safe to rewrite."""

import itertools
import json
import secrets
from collections.abc import Iterable
from pathlib import Path

from explorl.coursework.checks import Verdict, digest
from explorl.coursework.marking import Marks


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.progress = path, path / ".progress"
        self.progress.mkdir(parents=True, exist_ok=True)

    def secret(self, given: str | None) -> str:
        """The one that is given, or else the one last used here, or else a new one."""
        path = self.progress / "secret"
        secret = given or (path.read_text("utf-8") if path.exists() else secrets.token_hex(16))
        _write(path, secret.encode())
        return secret

    def recall(self, key: str) -> Marks | None:
        if not (path := self.progress / f"{key}.json").exists():
            return None
        verdicts, student_id, notes = json.loads(path.read_bytes())
        return Marks({name: Verdict(*each) for name, each in verdicts.items()}, student_id, notes)

    def remember(self, key: str, marks: Marks) -> None:
        _write(self.progress / f"{key}.json", json.dumps(marks).encode())

    def publish(self, files: Iterable[tuple[str, bytes]], graded: set[str]) -> None:
        """Write the reports. Move aside any that was edited, or that holds grades now absent."""
        roster = self.progress / "roster"
        is_another_batch = roster.exists() and set(json.loads(roster.read_bytes())) - graded
        for name, contents in files:
            path = self.path / name
            if path.exists() and not self._receipt(name, path.read_bytes()).exists():
                _move_aside(path, "edited", "It had been edited by hand")
            elif path.exists() and is_another_batch and path.suffix == ".csv":
                _move_aside(path, "earlier", "It has rows that this batch lacks")
            path.parent.mkdir(exist_ok=True)
            self._receipt(name, contents).touch()
            _write(path, contents)
        _write(roster, json.dumps(sorted(graded)).encode())

    def _receipt(self, name: str, contents: bytes) -> Path:
        return self.progress / f"{digest(name, contents)}.written"


def _move_aside(path: Path, tag: str, reason: str) -> None:
    spares = (path.with_stem(f"{path.stem}-{tag}-{n}") for n in itertools.count(1))
    kept = path.rename(next(each for each in spares if not each.exists()))
    print(f"The old {path.name} is kept as {kept}. {reason}.")


def _write(path: Path, contents: bytes) -> None:
    """An interruption leaves the old file or the new one, never half of it."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(contents)
    partial.replace(path)
