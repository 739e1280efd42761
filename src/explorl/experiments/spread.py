"""Share jobs among this machine's threads, or among joblib's workers.

The threads are not joblib's, as it looks for finished work only every 10 ms. That is longer than
the whole of many a slider's experiment.
"""

import importlib
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from explorl.experiments.progress import Progress

SHORT_SLICE = 150e-6  # seconds; with shorter slices, threads mostly wait for each other


def has_joblib_workers() -> bool:
    """Whether a `joblib.parallel_config` with more than one worker is in force."""
    return bool(joblib.effective_n_jobs(None) > 1)


def over_joblib(calls: Iterable[Callable[[], Any]]) -> Iterator[Any]:
    """Each call's answer, as soon as it is ready."""
    # The calls have no arguments: Dask would park those on a worker, and lose them with it.
    yield from joblib.Parallel(return_as="generator_unordered")(
        joblib.delayed(call)() for call in calls
    )


def over_threads(
    run: Callable[..., None], jobs: Iterator[Any], threads: int, progress: Progress, eager: bool
) -> None:
    """Call `run(*job)` for each. Unless eager, begin with one thread and see if more would help."""
    lock = threading.Lock()

    def work() -> None:
        while True:
            with lock:
                job = next(jobs, None)
            if job is None:
                return
            run(*job)

    if threads == 1:
        return work()
    # Loading it changes the warning filters, which is unsafe once other threads are running.
    importlib.import_module("tqdm.auto")
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        try:
            running, idle = {pool.submit(work)}, threads - 1
            while running:
                if idle and (eager or progress.seconds_per_slice() > SHORT_SLICE):
                    running, idle = running | {pool.submit(work) for _ in range(idle)}, 0
                finished, running = wait(running, 0.005 if idle else 0.1, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                progress.add(0)
        except BaseException:
            progress.stopped = True
            raise
