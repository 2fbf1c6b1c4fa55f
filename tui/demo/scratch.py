"""The demo's project: a shopping cart in a new git repository, with a plan, a spec or a change to review."""

import shlex
import sys
import tempfile
from pathlib import Path

from msgspec import structs

from loopboard.core import formats
from loopboard.core.formats import CHANGE, SPEC
from loopboard.core.model.options import Limits, Options
from loopboard.core.workspace.repository import Repository

LOOPS = {"chain": "fix-cart", "accept": "cart-spec", "review": "cart-review", "plan": "coupons"}
IDEA, REVISION = "Let customers pay less with a coupon", "Accept a code in lower case too"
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
_NO_DISCOUNT = """
    def test_nothing_to_pay(self):
        self.assertEqual(cart.discounted(0, 0), 0)
"""
# Each phase's units: the name of its test, its title, and what that test claims.
_PHASES = {
    "01-prices": [
        ("subtotal", "Count quantities", "cart.subtotal([(250, 4)]), 1000"),
        ("discount", "Take a percentage off", "cart.discounted(2000, 10), 1800"),
    ],
    "02-delivery": [("shipping", "Ship free from $50", "cart.shipping(5000), 0")],
    "03-tax": [("tax", "Add 8% sales tax", "")],  # its worker writes the test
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
  <action>Change cart.py so that tests/test_{name}.py passes.</action>
  <verify><automated>python -m unittest tests.test_{name}</automated></verify>
</task>
</tasks>
"""


_SPEC = """# The cart

## Acceptance criteria

- AC-1: Quantities count. check: `python -m unittest tests.test_subtotal`
- AC-2: A discount takes a percentage off. check: `python -m unittest tests.test_discount`
- AC-3: Shipping is free from $50. check: `python -m unittest tests.test_shipping`
- AC-4: Every amount is a whole number of cents.
"""
_COUPON_PLAN = "# Coupons\n\n- [x] A coupon takes its percentage off.\n\nExpiry dates come later.\n"
_COUPONS = '''"""Coupons."""

from cart import discounted

COUPONS = {"SAVE10": 10, "HALF": 50}


def with_coupon(amount, code):
    """Retruns what is left to pay."""
    return discounted(amount, COUPONS[code])
'''


def create(mission: str) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="loopboard-demo-")).resolve() / "shop"
    # The worktree gets a `python` of its own, whatever this machine calls it.
    python = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n'
    files = {".gitignore": "__pycache__/\n.venv/\n", ".venv/bin/python": python, "tests/__init__.py": ""}
    for name, _, claim in (unit for units in _PHASES.values() for unit in units):
        if claim:
            files[f"tests/test_{name}.py"] = _TEST.format(name=name, claim=claim)
    files["tests/test_discount.py"] += _NO_DISCOUNT
    folder.mkdir()
    repo = Repository(folder)
    settings = {"user.name": "loopboard demo", "user.email": "demo@example.com", "commit.gpgSign": "false"}
    repo.create(settings | {"core.hooksPath": ".git/hooks"})
    _commit(repo, files | _project(mission), "A cart")
    (folder / ".venv/bin/python").chmod(0o755)
    if mission == "review":
        repo.branches.point_head(repo.branches.create("coupons", repo.history.head() or ""))
        _commit(repo, {"coupons.py": _COUPONS, "docs/plans/coupons.md": _COUPON_PLAN}, "Add coupons")
    return folder


def _project(mission: str) -> dict[str, str]:
    nearly = _CART.replace("sum(price for", "sum(price * quantity for")
    nearly = nearly.replace("amount - percent", "amount * (100 - percent) // 100")
    if mission == "accept":
        return {"cart.py": nearly, "spec.md": _SPEC, "loopboard.yaml": "copy: [.venv]\n"}
    if mission in ("review", "plan"):
        settings = "verify: python -m unittest\n"
        if mission == "plan":
            settings += "copy: [.venv]\n"
        return {"cart.py": nearly.replace("> 5000", ">= 5000"), "loopboard.yaml": settings}
    plans = {
        f".planning/phases/{phase}/{phase[:2]}-{number:02}-PLAN.md": _PLAN.format(name=name, title=title)
        for phase, units in _PHASES.items()
        for number, (name, title, _) in enumerate(units, 1)
    }
    given = ", ".join(f"tests/test_{name}.py" for units in _PHASES.values() for name, _, claim in units if claim)
    settings = f"worktree: true\ncopy: [.venv]\nassets: [{given}]\nverify: python -m py_compile cart.py\n"
    return {"cart.py": _CART, "loopboard.yaml": settings, **plans}


def _commit(repo: Repository, files: dict[str, str], message: str) -> None:
    for name, text in files.items():
        (repo.root / name).parent.mkdir(parents=True, exist_ok=True)
        (repo.root / name).write_text(text)
    repo.commit_everything(message)


def environment(folder: Path) -> dict[str, str]:
    """Keeps the demo's worktree in the scratch folder, and the user's own settings out of the demo."""
    return {"LOOPBOARD_HOME": str(folder.parent)}


def options(folder: Path, mission: str, pace: float) -> Options:
    command = shlex.join([sys.executable, "-P", "-m", "loopboard.tui.demo.scripted_worker", mission, str(pace)])
    limits = Limits(max_ticks=10, max_cost=1.0, max_duration=600.0, tick_timeout=60.0)
    sources = {
        "chain": Options(paths=(str(folder / ".planning"),)),
        "accept": Options(paths=(str(folder / "spec.md"),), format=SPEC, write=True),
        "review": Options(format=CHANGE),
        "plan": Options(format=formats.IDEA, idea=IDEA),
    }
    return structs.replace(sources[mission], name=LOOPS[mission], agent_cmd=command, limits=limits)
