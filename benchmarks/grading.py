"""Time the commands of the coursework, on right answers from different students."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from report import best_of, heading, row

SOURCE = Path(__file__).parents[1] / "notebooks" / "assignments"
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command(*words):
    """The seconds that the command takes, and the peak megabytes of its largest process."""
    # A child's peak starts from its parent's, so a small process stands between them.
    line = [sys.executable, "-c", MEASURE, sys.executable, "-m", "explorl", *words]
    seconds, kilobytes = best_of(partial(subprocess.check_output, line), 1)
    return f"{seconds:.1f}", f"{int(kilobytes) / 1000:.0f}"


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
