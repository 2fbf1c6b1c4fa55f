"""The demo's project: a shopping cart with three bugs, in a new git repository."""

import shlex
import sys
import tempfile
from pathlib import Path

from loopboard.core.model.contract import Options
from loopboard.core.workspace.git import Git

LOOP = "fix-cart"
_FILES = {
    ".gitignore": "__pycache__/\n.venv/\nloops/*/state/\n",
    "cart.py": '''"""A shopping cart. Prices are in cents.

>>> total([(1000, 2)], discount=10)
2300
"""


def subtotal(items):
    return sum(price for price, quantity in items)


def discounted(amount, percent):
    return amount - percent


def shipping(amount):
    return 0 if amount > 5000 else 500


def total(items, discount=0):
    amount = discounted(subtotal(items), discount)
    return amount + shipping(amount)
''',
    "tests/test_cart.py": """import unittest

import cart


class CartTest(unittest.TestCase):
    def test_subtotal_counts_quantities(self):
        self.assertEqual(cart.subtotal([(250, 4)]), 1000)

    def test_discount_is_a_percentage(self):
        self.assertEqual(cart.discounted(2000, 10), 1800)

    def test_shipping_is_free_from_fifty_dollars(self):
        self.assertEqual(cart.shipping(5000), 0)

    def test_small_orders_pay_shipping(self):
        self.assertEqual(cart.shipping(4999), 500)
""",
    f"loops/{LOOP}/LOOP.md": rf"""---
name: {LOOP}
description: Mend the cart until its tests pass.
goal: The cart's tests pass
stop:
  max-iterations: 6
  max-duration: 1h
verify:
  - run: python -m unittest discover -s tests
    assets: [tests]
    score: {{pattern: 'failures=(\d+)', direction: lower-better}}
budget:
  max-cost-usd: 1
  per-iteration: 1m
---
Mend one bug a tick.
""",
}


def create() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="loopboard-demo-")).resolve() / "shop"
    for name, text in _FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    # So that `python` exists, whatever the machine calls it.
    python = folder / ".venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    git = Git(folder, settings=("user.name=loopboard demo", "user.email=demo@example.com", "commit.gpgSign=false"))
    git.run("init", "--quiet", "--template=")
    git.run("add", "--all")
    git.run("commit", "--quiet", "--message=A cart with three bugs")
    return folder


def options(folder: Path, pace: float) -> Options:
    command = shlex.join([sys.executable, "-P", "-m", "loopboard.tui.demo.scripted_worker", str(pace)])
    return Options(paths=(str(folder / "loops" / LOOP / "LOOP.md"),), agent_cmd=command)
