"""How much longer a plan of 5,000 units takes to read than one of 500. The target is at most 12 times."""

import json
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.bench import report
from loopboard.core import formats

SIZES = (500, 5000)
ROUNDS = 5
TARGET = 12


def gsd(size):
    for n in range(size):
        phase, plan = n // 10 + 1, n % 10 + 1
        needs = f"{phase:02}-{plan - 1:02}" if plan > 1 else ""
        yield (
            f".planning/phases/{phase:02}-part/{phase:02}-{plan:02}-PLAN.md",
            f"---\nwave: {plan}\ndepends_on: [{needs}]\n---\n<objective>Build {n}</objective>\n<tasks>\n<task>\n"
            f"<verify><automated>pytest tests/t{n}.py</automated></verify>\n</task>\n</tasks>\n",
        )


def dcness(size):
    for n in range(size):
        yield (
            f"impl/{n}-task.md",
            f"---\nstory: {n // 5}\ndepends_on: [{f'{n - 1}-task' if n else ''}]\n---\n# Build {n}\n### 수정 허용\n"
            f"- `src/{n}/`\n## 수용 기준\n| REQ | 검증 |\n|-|-|\n| 1 | `(TEST) pytest tests/t{n}.py` |\n",
        )


def prd(size):
    stories = [
        {"id": n, "title": f"Build {n}", "acceptanceCriteria": ["It works"], "dependsOn": [n + 1], "passes": False}
        for n in range(size)
    ]
    yield "prd.json", json.dumps({"userStories": stories}, indent=2)


def ralphex(size):
    yield "tasks.md", "".join(f"### Task {n}: Build {n}\n- [ ] write it\n- [ ] test it\n\n" for n in range(size))


def checklist(size):
    yield "tasks.md", "".join(f"## Phase {n}\n" * (n % 20 == 0) + f"- [ ] Build {n}\n  - detail\n" for n in range(size))


def seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def measure(make, folder):
    plans, named = formats.reader(make.__name__), {}
    for size in SIZES:
        root = folder / str(size)
        for name, text in make(size):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        named[size] = plans.recognise([root])
        units = plans.read(named[size], root).plan.units
        assert len(units) == size
    rounds = [[seconds(plans.read, named[size], folder) for size in SIZES] for _ in range(ROUNDS)]
    small, large = map(statistics.median, zip(*rounds, strict=True))
    mark = seconds(plans.mark, named[SIZES[-1]], units[-1], "Built.")
    again = seconds(plans.read, named[SIZES[-1]], folder)
    unmark = seconds(plans.unmark, named[SIZES[-1]], units)
    print(f"{make.__name__:10}{small:8.3f}{large:8.3f}{large / small:8.1f}{mark:8.3f}{again:8.3f}{unmark:8.3f}")
    return large / small


def run():
    print(f"{'seconds':10}{SIZES[0]:8}{SIZES[1]:8}{'ratio':>8}{'mark':>8}{'again':>8}{'unmark':>8}")
    with tempfile.TemporaryDirectory() as folder:
        ratios = [measure(make, Path(folder, make.__name__)) for make in (gsd, dcness, prd, ralphex, checklist)]
    report("reading 5,000 units by 500, in the slowest format", max(ratios), TARGET)
