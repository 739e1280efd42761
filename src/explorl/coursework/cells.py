"""Reading a notebook's cells, and running them with no kernel."""

import json
import linecache
import re
import sys
from typing import Any, NamedTuple

MAX_BYTES, MAX_CELLS = 50_000_000, 2000
MAX_PICTURES, MAX_PICTURE_BYTES = 4, 500_000
EXPERIMENT = re.compile(r"\s*# Experiment *\n")  # a cell that may be slow, and carries no points
TIMING = ("time", "capture")  # the magics whose code must still be run


class Cell(NamedTuple):
    kind: str
    text: str
    grading: dict[str, Any]  # nbgrader's metadata, if it has survived
    pictures: list[str]  # PNG outputs, in base 64


class Notebook(NamedTuple):
    cells: list[Cell]
    seconds: float | None  # the time that its author allows for a cell or a check

    def code(self) -> list[str]:
        return [cell.text for cell in self.cells if cell.kind == "code"]


def read_notebook(data: bytes) -> Notebook:
    """Take only what grading needs, so that any editor's notebook will do."""
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is past the limit of {MAX_BYTES // 10**6} MB; clear its outputs")
    try:
        notebook = json.loads(data)
        cells = [_cell(each) for each in notebook["cells"]]
        seconds = notebook.get("metadata", {}).get("explorl", {}).get("seconds")
        seconds = None if seconds is None else float(seconds)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is damaged, or not a notebook ({error})") from None
    except (LookupError, TypeError, AttributeError):
        raise ValueError("it is not a notebook in Jupyter's current format") from None
    if len(cells) > MAX_CELLS:
        raise ValueError(f"it is past the limit of {MAX_CELLS:,} cells")
    return Notebook(cells, seconds)


def _cell(raw: dict[str, Any]) -> Cell:
    outputs = (
        "".join(each.get("data", {}).get("image/png", "")) for each in raw.get("outputs", [])
    )
    pictures = [p for p in outputs if len(p) < MAX_PICTURE_BYTES and re.fullmatch(r"[\w+/=\s]+", p)]
    text = "".join(raw["source"]).replace("\r\n", "\n").encode(errors="replace").decode()
    grading = dict(raw.get("metadata", {}).get("nbgrader", {}))
    return Cell(str(raw["cell_type"]), text, grading, pictures[:MAX_PICTURES])


class Shell:
    """Runs cells in a dict of names. Experiments, magics and shell commands do nothing."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names
        names.update(get_ipython=lambda: self, display=lambda *_, **__: None)

    def run(self, source: str) -> None:
        from IPython.core.inputtransformer2 import TransformerManager

        if EXPERIMENT.match(source):
            return
        code = TransformerManager().transform_cell(source)  # type: ignore[no-untyped-call]
        name = f"<cell {hash(source)}>"
        linecache.cache[name] = len(code), None, code.splitlines(keepends=True), name
        exec(compile(code, name, "exec"), self.names)
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")

    def run_line_magic(self, magic: str, line: str) -> Any:
        if magic in TIMING:
            self.run(f"_ = {line}" if re.match(r"[\w.]+\(", line) else line)
            return self.names.get("_")

    def run_cell_magic(self, magic: str, line: str, body: str) -> None:
        if magic in TIMING:
            self.run(body)

    def system(self, command: str) -> None:
        pass

    getoutput = system
