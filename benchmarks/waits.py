"""What a reader waits for: importing, stopping, a chapter and its sliders, the book."""

import os
import signal
import statistics
import subprocess
import tempfile
import threading
from functools import partial
from pathlib import Path
from time import perf_counter

import chapter
from report import best_of, heading, in_new_process, row

import explorl as xl

ROOT = Path(__file__).parents[1]


def others():
    heading("Other waits", "What", "Seconds", "Peak MB")
    large = "xl.value_iteration(xl.envs.random_maze(1000, slip=0.2, gamma=0.99))"
    endless = "xl.tabulate(lambda s, a: [(1, s + a, 0, False)], 0, [-1, 1], 0.9)"
    arms = "xl.bayes.solve_exact(xl.bayes.arms((1, 1), (1, 1)), 1000)"
    hidden = "xl.pomdp.solve_exact(xl.pomdp.sensing_maze(xl.envs.maze(5, start='random')))"
    refused = "try: {}\nexcept ValueError: pass\nelse: assert False".format
    for name, job in [
        ("`import explorl`", "import explorl"),
        ("Build and solve a slippery 1,000 by 1,000 maze", large),
        ("Refuse an endless `tabulate`", refused(endless)),
        ("Refuse to solve 1,000 pulls of two arms exactly", refused(arms)),
        ("Refuse to solve a POMDP of 25 states exactly", refused(hidden)),
    ]:
        seconds, peak = in_new_process("import explorl as xl" * ("xl." in job), job)
        row(name, f"{seconds:.1f}", f"{peak:.0f}")
    row("From Ctrl-C to the prompt", f"{interrupt():.3f}", "")


def interrupt():
    def press():
        pressed.append(perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    pressed = []
    xl.run(xl.envs.maze(), xl.agents.Sarsa, episodes=1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.8, press).start()
    try:
        xl.run(xl.envs.maze(300, goal=(300, 300)), xl.agents.Sarsa, episodes=10**5, seeds=8)
    except KeyboardInterrupt:
        return perf_counter() - pressed[0]


def chapters(pattern="*"):
    columns = "Cold, s", "Warm, s", "Peak MB", "Slider move, median s", "Slowest move, s"
    heading("Chapters in a Jupyter kernel", "Chapter", *columns)
    for path in sorted((ROOT / "notebooks").glob(f"{pattern}.ipynb")):
        with tempfile.TemporaryDirectory() as cache:
            cold, _, _ = chapter.measure(path, cache)
            warm, moves, peak = chapter.measure(path, cache)
        slider = f"{statistics.median(moves):.2f}", f"{max(moves):.2f}"
        row(f"`{path.stem}`", f"{cold:.0f}", f"{warm:.0f}", f"{peak / 1000:.0f}", *slider)


def book():
    heading("`make book` in a clean clone", "What", "Minutes")
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        run(["git", "clone", ROOT, folder])
        run(["make", ".venv/book.installed"])
        for name in ("Cold, installation aside", "Again, with nothing changed"):
            row(name, f"{best_of(partial(run, ['make', 'book']), 1)[0] / 60:.1f}")
