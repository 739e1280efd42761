import os
import re
from collections import defaultdict

import matplotlib
import pytest
from hypothesis import settings
from nbformat.v4 import new_code_cell
from nbval.plugin import IPyNbCell, IPyNbFile

# Kernels inherit this, so under nbval every slider is moved to its ends.
os.environ["EXPLORL_WIDGETS"] = "check"
matplotlib.use("Agg")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, default=0, help="run the chapters with this SEED")


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """The code in a chapter's solutions runs after its cells, in the same kernel."""
    report = yield
    if isinstance(collector, IPyNbFile) and report.passed:
        seed = f"SEED = {collector.config.getoption('seed')}"
        for item in report.result:
            item.cell.source = re.sub(r"(?m)^SEED = 0$", seed, item.cell.source)
        prose = "\n".join(c.source for c in collector.nb.cells if c.cell_type == "markdown")
        for number, code in enumerate(re.findall(r"```python\n(.*?)```", prose, re.S)):
            place = {"name": f"Solution {number}", "cell_num": len(report.result)}
            cell = {"cell": new_code_cell(code), "options": defaultdict(bool)}
            report.result.append(IPyNbCell.from_parent(collector, **place, **cell))
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """IPython reports an unknown magic on stderr alone, and nbval would let that cell pass."""
    result = yield
    for output in getattr(item, "test_outputs", None) or []:
        if output.get("name") == "stderr" and "UsageError" in str(output):
            pytest.fail(str(output))
    return result
