"""What the benchmarks share: a scratch project with a fake `claude`, interleaving, and a line for each figure."""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from support.project import Project, link_tools

RESULT = json.dumps({"type": "result", "is_error": False, "result": "<promise>COMPLETE</promise>", "total_cost_usd": 0})
# It notes when it started, reads its prompt, does $WORK, and reports success as Claude Code would.
_CLAUDE = f"""#!{shutil.which("bash")}
[ "$1" = --version ] && {{ echo "2.1.358 (Claude Code)"; exit; }}
echo $EPOCHREALTIME >> $OUT/starts
cat > /dev/null
eval "$WORK"
echo '{RESULT}'
"""


@contextmanager
def scratch(work="echo $EPOCHREALTIME > work.txt"):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        tools = link_tools(Path(folder, "bin"))
        (tools / "claude").write_text(_CLAUDE)
        (tools / "claude").chmod(0o755)
        project = Project(Path(folder).resolve(), tools)
        project.env |= {"WORK": work, "DO_NOT_TRACK": "1"}
        try:
            yield project
        finally:
            project.close()


def interleaved(rounds, **measures):
    """Each one's median. They take turns, so that a change in the machine's load falls on all alike."""
    samples = {name: [] for name in measures}
    for _ in range(rounds):
        for name, measure in measures.items():
            samples[name].append(measure())
    return {name: statistics.median(values) for name, values in samples.items()}


def timed(project, *argv):
    began = time.perf_counter()
    subprocess.run(argv, cwd=project.root, env=project.env, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def between_workers(project):
    """The median time from one worker's start to the next one's."""
    starts = [float(line) for line in (project.out / "starts").read_text().split()]
    assert len(starts) > 5, "too few workers ran"
    return statistics.median(later - earlier for earlier, later in pairwise(starts[1:]))


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def report(what, value, target=None, unit="×", detail=""):
    verdict = "" if target is None else f"{'holds' if value <= target else 'MISSED'}: ≤ {target:g}"
    print(f"{what:<52}{value:7.2f} {unit:<3} {verdict:<16}{detail}", flush=True)


def compare(what, figures, name, floor, target=None):
    detail = f"{figures[name] * 1000:.1f} ms, against {figures[floor] * 1000:.1f} ms"
    report(what, figures[name] / figures[floor], target, detail=detail)


def stories(count, **more):
    listed = [{"id": f"U{n}", "title": f"Unit {n}", "priority": n, "passes": False, **more} for n in range(count)]
    return json.dumps({"name": "bench", "userStories": listed}, indent=1)
