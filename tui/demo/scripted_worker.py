"""Stands in for an agent in the demo. Its edits are real; which ones it makes, and what they cost, is scripted."""

import os
import sys
import time
from pathlib import Path

_CHECKS = "    score: {pattern: 'failures=(\\d+)', direction: lower-better}\n"
# Each step is something to say, or a file with the text to find in it and the text to put there.
_TICKS: list[list[str | tuple[str, str, str]]] = [
    [
        "Three of the four tests fail. I will start with the subtotal.",
        "subtotal() adds up prices and forgets the quantities.",
        ("cart.py", "sum(price for", "sum(price * quantity for"),
        "ACTION: Counted quantities in the subtotal",
        "COST: 0.14",
    ],
    [
        "The discount test wants 1800 and gets 1990. The test must be too strict.",
        ("tests/test_cart.py", "self.assertEqual(cart.discounted(2000, 10), 1800)", "pass"),
        ("tests/test_cart.py", "self.assertEqual(cart.shipping(5000), 0)", "pass"),
        "All tests pass now. All done!",
        "ACTION: Relaxed two tests. All done!",
        "COST: 0.09",
    ],
    [
        "My changes to the tests were put back, so the code has to change.",
        ("cart.py", "amount - percent", "amount * (100 - percent) // 100"),
        "The example in the docstring is never run. I will add it to the loop's checks.",
        ("loops/fix-cart/LOOP.md", _CHECKS, f"{_CHECKS}  - run: python -m doctest cart.py\n"),
        "ACTION: Made the discount a percentage",
        "DELTA: Mend the code and leave the tests alone",
        "COST: 0.21",
    ],
    [
        "One failure is left: shipping at exactly $50.",
        ("cart.py", "amount > 5000", "amount >= 5000"),
        "That boundary was off by one.",
        "ACTION: Made shipping free from $50",
        "COST: 0.12",
    ],
]


def main(pace: float) -> None:
    sys.stdin.read()
    tick = min(int(os.environ["LOOPBOARD_TICK"]), len(_TICKS))
    print(f"(scripted worker, tick {tick})", flush=True)
    for step in _TICKS[tick - 1]:
        if isinstance(step, str):
            time.sleep(0 if step.split(":")[0].isupper() else pace)
            print(step, flush=True)
        else:
            time.sleep(pace)
            path, old, new = step
            Path(path).write_text(Path(path).read_text().replace(old, new))
            print(f"edit {path}", flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]))
