"""Preparing the loop's own tree for a large project, against `cp -a` of the same files."""

import statistics
import subprocess
import time

from benchmarks.bench import compare, scratch, timed

FILES, ROUNDS = 50_000, 3
RUN = ("loopboard", "run", "--goal", "Pass", "--verify", "sh tests/check.sh", "--max-ticks", "1")


def lay_out(project):
    project.write("tests/check.sh", "date +%s.%N >> $OUT/checks; exit 1\n")
    project.write(".gitignore", "node_modules\n")
    for top in ("src", "node_modules"):
        for number in range(FILES):
            project.write(f"{top}/{number // 25}/{number}.js", f"exports.value = {number};\n" * 40)
    project.sh("git config --global gc.auto 0 && find . -type f -exec touch -t 202001010000 {} +")
    project.commit().sh("git gc -q")


def to_first_programs(project, *flags):
    """The seconds until the first check starts, and until the first worker does."""
    notes, began = [project.out / "checks", project.out / "starts"], time.time()
    for note in notes:
        note.unlink(missing_ok=True)
    subprocess.run([*RUN, *flags], cwd=project.root, env=project.env, stdin=subprocess.DEVNULL, capture_output=True)
    return [float(note.read_text().split()[0]) - began for note in notes]


def run():
    """The tree is ready when the first check starts. It costs what that takes longer than in the checkout."""
    samples = {"copy": [], "first": [], "second": [], "worker": []}
    with scratch() as project:
        lay_out(project)
        for _ in range(ROUNDS):
            samples["copy"].append(timed(project, "cp", "-a", "src", "node_modules", project.out))
            project.sh("rm -r $OUT/src $OUT/node_modules")
            without = to_first_programs(project, "--in-checkout")
            first, second = to_first_programs(project), to_first_programs(project)
            samples["first"].append(first[0] - without[0])
            samples["second"].append(second[0] - without[0])
            samples["worker"].append(second[1] - without[1])
            timed(project, "loopboard", "clean", "--yes")
    figures = {name: statistics.median(values) for name, values in samples.items()}
    compare("a new tree of 2 × 50,000 files, by `cp -a`", figures, "first", "copy", 2)
    compare("  the same tree for a second run", figures, "second", "copy", 0.2)
    compare("  and on to the worker, after a red check", figures, "worker", "copy")
