"""The demo's project: a shopping cart with three bugs and a plan for them, in a new git repository."""

import shlex
import sys
import tempfile
from pathlib import Path

from loopboard.core.model.contract import Limits, Options
from loopboard.core.workspace.git import Git

LOOP = "fix-cart"
_CART = '''"""A shopping cart. Prices are in cents."""


def subtotal(items):
    return sum(price for price, quantity in items)


def discounted(amount, percent):
    return amount - percent


def shipping(amount):
    return 0 if amount > 5000 else 500
'''
_TEST = """import unittest

import cart


class Test(unittest.TestCase):
    def test_{name}(self):
        self.assertEqual({claim})
"""
# Each phase's units: the name of its test, its title, and what that test claims.
_PHASES = {
    "01-prices": [
        ("subtotal", "Count quantities", "cart.subtotal([(250, 4)]), 1000"),
        ("discount", "Take a percentage off", "cart.discounted(2000, 10), 1800"),
    ],
    "02-delivery": [("shipping", "Ship free from $50", "cart.shipping(5000), 0")],
}
_PLAN = """---
wave: 1
files_modified: [cart.py]
---
<objective>
{title}
</objective>

<tasks>
<task type="auto">
  <name>{title}</name>
  <action>Mend cart.py so that tests/test_{name}.py passes.</action>
  <verify><automated>python -m unittest tests.test_{name}</automated></verify>
</task>
</tasks>
"""


def create() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="loopboard-demo-")).resolve() / "shop"
    # The worktree gets a `python` of its own, whatever this machine calls it.
    python = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n'
    files = {
        ".gitignore": "__pycache__/\n.venv/\n",
        ".venv/bin/python": python,
        "loopboard.yaml": "worktree: true\ncopy: [.venv]\nassets: [tests]\nverify: python -m py_compile cart.py\n",
        "cart.py": _CART,
        "tests/__init__.py": "",
    }
    for phase, units in _PHASES.items():
        for number, (name, title, claim) in enumerate(units, 1):
            files[f"tests/test_{name}.py"] = _TEST.format(name=name, claim=claim)
            files[f".planning/phases/{phase}/{phase[:2]}-{number:02}-PLAN.md"] = _PLAN.format(name=name, title=title)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / ".venv/bin/python").chmod(0o755)
    git = Git(folder)
    git.run("init", "--quiet", "--template=", "--initial-branch=main")
    settings = {"user.name": "loopboard demo", "user.email": "demo@example.com", "commit.gpgSign": "false"}
    for key, value in (settings | {"core.hooksPath": ".git/hooks"}).items():
        git.run("config", key, value)
    git.run("add", "--all")
    git.run("commit", "--quiet", "--message=A cart with three bugs")
    return folder


def environment(folder: Path) -> dict[str, str]:
    """Keeps the demo's worktree in the scratch folder, and the person's own settings out of the demo."""
    return {"LOOPBOARD_HOME": str(folder.parent)}


def options(folder: Path, pace: float) -> Options:
    command = shlex.join([sys.executable, "-P", "-m", "loopboard.tui.demo.scripted_worker", str(pace)])
    limits = Limits(max_ticks=8, max_cost=1.0, max_duration=600.0, tick_timeout=60.0)
    return Options(paths=(str(folder / ".planning"),), name=LOOP, agent_cmd=command, limits=limits)
