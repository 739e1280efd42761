"""Time a chapter in a Jupyter kernel, and then every move of its sliders."""

import json
import os
from time import perf_counter

import nbformat
from nbclient import NotebookClient

KEEP_SLIDERS = """
import explorl
_made, _sliders = [], explorl.sliders
explorl.sliders = lambda *args, **values: _made.append(_sliders(*args, **values)) or _made[-1]
"""
MOVE_SLIDERS = """
import json, time
_seconds = []
for _widget in _made:
    for _slider in [child for child in _widget.children if hasattr(child, "options")]:
        _buttons = [child for child in _widget.children if hasattr(child, "click")]
        for _index in [] if _buttons else [*range(len(_slider.options)), _slider.index]:
            if _index != _slider.index:
                _began = time.perf_counter()
                _slider.index = _index
                _seconds.append(time.perf_counter() - _began)
_peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([_seconds, int(_peak.split()[1])]))
"""


def measure(path, cache):
    """The chapter's seconds, each slider move's seconds, and the kernel's peak kilobytes."""
    notebook = nbformat.read(path, 4)
    first, last = map(nbformat.v4.new_code_cell, (KEEP_SLIDERS, MOVE_SLIDERS))
    notebook.cells = [first, *notebook.cells, last]
    began = perf_counter()
    NotebookClient(notebook).execute(env=os.environ | {"NUMBA_CACHE_DIR": cache})
    moves, peak = json.loads(last.outputs[-1].text)
    return perf_counter() - began - sum(moves), moves, peak
