"""Timing, and printing the tables."""

import os
import subprocess
import sys
from time import perf_counter


def best_of(job, repeats=3):
    """The shortest time that job takes, and what it returns."""
    times = []
    for _ in range(repeats):
        began = perf_counter()
        answer = job()
        times.append(perf_counter() - began)
    return min(times), answer


def figure(number):
    """To two significant figures."""
    rounded = float(f"{number:.2g}")
    return f"{rounded:,.0f}" if rounded >= 10 else f"{rounded:g}"


def peak_megabytes():
    with open("/proc/self/status") as lines:
        return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1000


def heading(title, *columns):
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def in_new_process(setup, job, **variables):
    """The seconds that job takes after setup, and the process's peak megabytes."""
    script = f"""
import time
{setup}
began = time.perf_counter()
{job}
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(time.perf_counter() - began, int(peak.split()[1]) / 1000)
"""
    command = [sys.executable, "-c", script]
    output = subprocess.run(command, env=os.environ | variables, capture_output=True)
    assert output.returncode == 0, output.stderr.decode()
    return map(float, output.stdout.split())
