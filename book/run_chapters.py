"""Run the changed chapters side by side into Jupyter Book's cache, which would run them in turn."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from nbclient import execute

ROOT = Path(__file__).parents[1]
MOST_KERNELS = 4  # a chapter may take a gigabyte


def run(path):
    notebook = nbformat.read(path, 4)
    execute(notebook, cwd=path.parent, timeout=600, record_timing=False)  # or its key changes
    return CacheBundleIn(notebook, str(path))


def is_cached(path):
    try:
        return cache.match_cache_file(path)
    except KeyError:
        return False


if __name__ == "__main__":
    cache = get_cache(ROOT / "_build" / ".jupyter_cache")
    # The last chapters are the longest, so they go first.
    chapters = sorted((ROOT / "notebooks").glob("*.ipynb"), reverse=True)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_KERNELS)) as pool:
        for bundle in pool.map(run, [path for path in chapters if not is_cached(path)]):
            cache.cache_notebook_bundle(bundle, check_validity=False, overwrite=True)
            print("Ran", Path(bundle.uri).name, flush=True)
