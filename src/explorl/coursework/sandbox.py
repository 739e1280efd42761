"""A bubblewrap command under which a process sees Python, and nothing of the instructor's."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from explorl.coursework.session import PACKAGE, PYTHON, libraries

SCRATCH_BYTES, CACHE_FILES = 200_000_000, 600
ADVICE = """Grading runs students' code, so it needs a sandbox: bubblewrap 0.7 or later.
  Linux: apt install bubblewrap, or conda install -c conda-forge bubblewrap.
  Windows: grade inside WSL 2. macOS: grade inside a Linux virtual machine.
With --no-sandbox, a submission can read and change all your files, and use the network."""


def sandbox(private: Iterable[Path]) -> list[str]:
    """The command, once it has been seen to work and to hide these paths."""
    program = shutil.which("bwrap") or shutil.which("bwrap", path=Path(sys.prefix, "bin"))
    if program is None:
        raise OSError(f"bwrap was not found.\n{ADVICE}")
    shown = _needed()
    for path in private:
        for folder in shown:
            if path.resolve().is_relative_to(folder.resolve()):
                raise ValueError(f"Move {path} out of {folder}, which students' code can read")

    size = ["--size", str(SCRATCH_BYTES)]
    command = [program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--proc", "/proc", "--dev", "/dev", *size, "--tmpfs", "/tmp", "--chdir", "/tmp"]
    for path in shown:
        command += ["--ro-bind", str(path), str(path)]
    # numba ignores a cache that it cannot write to, so give it a fresh one full of links.
    if (cache := PACKAGE / "_compile" / "__pycache__").is_dir():
        command += ["--ro-bind", str(cache), "/warm", *size, "--tmpfs", str(cache)]
        for path in sorted(cache.glob("*.nb?"), key=lambda p: p.stat().st_mtime)[-CACHE_FILES:]:
            command += ["--symlink", f"/warm/{path.name}", str(path)]
    command += ["--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"]

    trial = subprocess.run([*command, PYTHON, "-c", ""], capture_output=True, text=True)
    if trial.returncode:
        raise OSError(f"The sandbox would not start: {trial.stderr.strip()}\n{ADVICE}")
    return command


def _needed() -> list[Path]:
    roots = ["/", "/usr", sys.base_prefix, sys.prefix]
    if os.path.islink(PYTHON):  # it may lead to its installation by way of another link
        roots.append(os.path.join(os.path.dirname(PYTHON), os.readlink(PYTHON), "..", ".."))
    paths = [Path(root, part) for root in roots for part in ("bin", "lib", "lib64")]
    paths += [Path(sys.prefix, "pyvenv.cfg"), Path("/etc/ld.so.cache"), *map(Path, libraries())]
    plain = dict.fromkeys(Path(os.path.abspath(path)) for path in [*paths, PACKAGE])
    return [path for path in plain if path.exists()]
