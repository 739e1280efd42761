"""Time the commands of the coursework, on right answers from different students."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from report import heading, row

SOURCE = Path(__file__).parents[1] / "notebooks" / "assignments"


def command(*words):
    """The seconds that the command takes, and the peak megabytes of its largest process."""
    began = perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "explorl", *words], stdout=subprocess.DEVNULL
    ) as run:
        _, status, usage = os.wait4(run.pid, 0)
    assert status == 0
    return f"{perf_counter() - began:.1f}", f"{usage.ru_maxrss / 1000:.0f}"


def commands():
    heading("Commands", "Command", "Seconds", "Peak MB", "Again, s")
    with tempfile.TemporaryDirectory() as folder:
        row("`release`", *command("release", folder), "")
    sources = sorted(SOURCE.glob("*.ipynb"))
    row("`check`, assignment 1", *command("check", sources[0]), "")
    for source, count in [(sources[0], 1), *((each, 10) for each in sources), (sources[0], 100)]:
        with tempfile.TemporaryDirectory() as folder:
            batch, out = Path(folder, "batch"), Path(folder, "out")
            batch.mkdir()
            for i in range(count):
                work = source.read_text("utf-8").replace('\\"example\\"', f'\\"s{i}\\"')
                (batch / f"s{i}.ipynb").write_text(work, "utf-8")
            first, (again, _) = (command("grade", batch, "--out", out) for _ in range(2))
        row(f"`grade`, {count} of `{source.stem}`", *first, again)
