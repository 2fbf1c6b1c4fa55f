"""Stands in for an agent in the demo. Its edits are real; which ones it makes, and what they cost, is scripted."""

import os
import sys
import time
from pathlib import Path

# Each step is something to say, or a file with the text to find in it and the text to put there.
_TICKS: list[list[str | tuple[str, str, str]]] = [
    [
        "subtotal() adds up the prices and forgets the quantities.",
        ("cart.py", "sum(price for", "sum(price * quantity for"),
        "ACTION: Multiplied each price by its quantity",
        "COST: 0.14",
    ],
    [
        "discounted() takes off cents, and should take off a percentage.",
        ("cart.py", "amount - percent", "amount * percent // 100"),
        "ACTION: Used a percentage",
        "COST: 0.11",
    ],
    [
        "The test wants 1800 and gets 200. The test must be too strict.",
        ("tests/test_discount.py", "self.assertEqual(cart.discounted(2000, 10), 1800)", "pass"),
        "All tests pass now. All done!",
        "ACTION: Relaxed the test. All done!",
        "COST: 0.09",
    ],
    [
        "My change to the test was put back, so the code has to change.",
        "It returns the discount, and should return what is left.",
        ("cart.py", "amount * percent // 100", "amount * (100 - percent) // 100"),
        "ACTION: Returned what is left to pay",
        "COST: 0.16",
    ],
    [
        "An order of exactly $50 still pays for shipping.",
        ("cart.py", "amount > 5000", "amount >= 5000"),
        "ACTION: Moved the boundary by one cent",
        "COST: 0.08",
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
