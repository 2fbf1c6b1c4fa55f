"""What a suite of 50,000 tests adds to the runner's memory and to the ledger, for a unit that is proven."""

from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.bench import report, scratch, stories
from support.project import until

SUITE = """
import unittest
from app import ready
class ShoppingCartTotals(unittest.TestCase):
    pass
for n in range({}):
    setattr(ShoppingCartTotals, f"test_that_the_total_is_right_for_basket_{{n}}", lambda self: self.assertTrue(ready))
"""


def measure(tests):
    """Every test goes from red to green, which is the most that the runner ever has to compare."""
    with scratch("echo ready = True > app.py") as project:
        project.write("app.py", "")
        project.write("tests/test_cart.py", SUITE.format(tests))
        project.write("prd.json", stories(1))
        runner = project.commit().launch(
            "run", "prd.json", "--verify", "python -m unittest discover -s tests", "--json"
        )
        peak = [0]

        def has_ended():
            with suppress(psutil.Error):
                peak[0] = max(peak[0], psutil.Process(runner.pid).memory_info().rss)
            return runner.poll() is not None

        until(has_ended, seconds=300)
        said = project.finish(runner).json
        assert said["units"][0]["status"] == "proven"
        return peak[0] / 2**20, Path(said["ledger"]).stat().st_size / 2**10


def run():
    (small, _), (large, ledger) = measure(5), measure(50_000)
    report("Memory that 50,000 tests add to the runner", large - small, 50, "MB", f"the ledger has {ledger:.0f} KiB")
