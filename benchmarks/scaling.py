"""Time each entry of the catalogue in new processes: cold, warm, and at three sizes."""

import json
import os
import subprocess
import sys
import tempfile

import catalogue
from report import best_of, figure, heading, peak_megabytes, row


def measure(title, number, is_cold):
    _, _, sizes, make_job = catalogue.TABLES[title][number]
    first, _ = best_of(lambda: make_job(sizes[0])(), 1)
    times = []
    for size in [] if is_cold else sizes:
        job = make_job(size)
        once, _ = best_of(job, 1)
        times.append(min(once, best_of(job, 2)[0]) if once < 0.3 else once)
    return first, times, peak_megabytes()


def in_new_process(title, number, cache, mode):
    command = [sys.executable, __file__, title, str(number), mode]
    variables = os.environ | {"NUMBA_CACHE_DIR": cache, "MPLBACKEND": "Agg"}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def table(title):
    heading(title, "What", "Sizes", "Milliseconds", "Cold, s", "Warm, s", "Peak MB")
    for number, (name, counts, sizes, _) in enumerate(catalogue.TABLES[title]):
        with tempfile.TemporaryDirectory() as cache:
            cold, _, _ = in_new_process(title, number, cache, "cold")
            warm, times, peak = in_new_process(title, number, cache, "warm")
        scale = counts and f"{' / '.join(f'{size:,}' for size in sizes)} {counts}"
        costs = " / ".join(figure(1000 * each) for each in times)
        row(name, scale, costs, f"{cold:.1f}", f"{warm:.1f}", f"{peak:.0f}")


def agents():
    table("Agents")


def solvers():
    table("Solvers")


def readers():
    table("Readers")


def pictures():
    table("Pictures and widgets")


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], int(sys.argv[2]), sys.argv[3] == "cold")))
