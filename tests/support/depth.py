"""The quick mode that CI runs, and the long one: `LOOPBOARD_LONG=1`."""

import os

from hypothesis import HealthCheck, settings

LONG = bool(os.environ.get("LOOPBOARD_LONG"))


def seeded(quick, long):
    """The same examples on every machine."""
    examples = long if LONG else quick
    return settings(
        derandomize=True, database=None, deadline=None, max_examples=examples, suppress_health_check=list(HealthCheck)
    )
