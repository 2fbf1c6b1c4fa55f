"""Reading a score, and telling a gain from noise."""

import asyncio
import random
from itertools import count

import pytest

from loopboard.core.model import measuring, output
from loopboard.core.model.measuring import Side
from loopboard.core.model.text import figure


@pytest.mark.parametrize(
    ("printed", "score"),
    [
        ("ran 3 cases\ntook 12.5 ms\n", 12.5),
        ("took 12ms\ndone.\n", 12),
        ("loss: -0.25", -0.25),
        ("loss=\N{MINUS SIGN}3", -3),
        ("+4%", 4),
        ("1.5e-03 s", 0.0015),
        ("1,234,567.5 ops/s", 1234567.5),
        ("1,2,3", 3),
        ("accuracy .75", 0.75),
        ("The total is 7.", 7),
        ("12 ms (p95, python3.11)", 12),
        ("shard-3", 3),
        ("0\ninfo: done", 0),
        ("ran 3 cases\nloss: nan", None),
        ("3 runs, -Inf", None),
        ("1e999", None),
        ("9" * 100_000, None),
        ("quite fast", None),
        ("", None),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_the_score_is_the_last_number(printed, score):
    found = output.last_number(printed)
    assert (found and found.value) == score


def test_the_lines_before_the_score_are_known_by_their_words():
    found = output.last_number("ran 3 cases\ntook 9 ms\ntook 1,200.5 ms\n")
    assert (found.line, found.preamble) == ("took ms", ("ran cases",))


@pytest.mark.parametrize(
    ("value", "text"),
    [(60.0, "60"), (0.000123, "0.000123"), (12345.678, "12,345.7"), (2.5e7, "25,000,000"), (-0.0, "0")],
)
def test_a_score_is_written_as_people_read_it(value, text):
    assert figure(value) == text


async def one_tick(factor, noise, lower_is_better=True, level=100.0):
    """The mark is set, and then work is judged whose true score is `factor` times as high."""
    taken, clock = [], count()

    async def read(side):
        taken.append(side)
        return noise(level * (factor if side is Side.WORK else 1), next(clock))

    known = await measuring.learn(read, Side.BEST)
    learned = len(taken)
    best = measuring.middle(known)
    measured = await measuring.compare(read, best, known, lower_is_better=lower_is_better)
    return measured, learned, len(taken) - learned


def noises(chance):
    def gauss(value, turn):
        return value * chance.gauss(1, 0.05)

    return {
        "normal": gauss,
        "uniform": lambda value, turn: value * chance.uniform(0.95, 1.05),
        "alternating": lambda value, turn: value * (chance.gauss(1, 0.01) + 0.05 * (-1) ** turn),
        "in whole numbers around 20": lambda value, turn: float(round(gauss(value / 5, turn))),
        "with a cold start": lambda value, turn: gauss(value, turn) * (3 if turn == 0 else 1),
        "with stalls": lambda value, turn: gauss(value, turn) * (2 if chance.random() < 0.03 else 1),
        "on a machine that gets idle": lambda value, turn: gauss(value, turn) * (1.6 if turn < 5 else 1),
        "on a machine that gets busy": lambda value, turn: gauss(value, turn) * (1 if turn < 5 else 1.6),
        "that starts late": lambda value, turn: value if turn < 3 else gauss(value, turn),
        "with a coarse clock": lambda value, turn: value + 5 * (chance.random() < 0.6),
        "on a machine that keeps speeding up": lambda value, turn: gauss(value, turn) * 0.98**turn,
    }


@pytest.mark.parametrize("kind", noises(None))
def test_noise_of_five_percent_is_rarely_kept_and_a_gain_of_a_fifth_nearly_always(kind):
    noise, ticks = noises(random.Random(kind))[kind], 500

    async def share_kept(factor, lower_is_better):
        results = [await one_tick(factor, noise, lower_is_better) for _ in range(ticks)]
        kept = sum(measured.is_gain for measured, *_ in results) / ticks
        print(f"{kind}, x{factor}: {kept:.1%} kept, {sum(runs for *_, runs in results) / ticks:.1f} runs a tick")
        return kept

    assert asyncio.run(share_kept(1.0, True)) <= 1 / 50 >= asyncio.run(share_kept(1.0, False))
    assert asyncio.run(share_kept(0.8, True)) >= 9 / 10 <= asyncio.run(share_kept(1.2, False))


@pytest.mark.parametrize(
    ("level", "factor", "is_gain", "runs"),
    [(100, 0.8, True, 6), (100, 1, False, 1), (100, 1.5, False, 1), (-100, 1.5, True, 6), (100, 0.99, True, 6)],
)
def test_a_score_that_never_varies_is_read_once_unless_it_looks_better(level, factor, is_gain, runs):
    measured, learned, taken = asyncio.run(one_tick(factor, lambda value, turn: value, level=level))
    assert (measured.score, measured.is_gain, learned, taken) == (level * factor, is_gain, 3, runs)


def test_what_moves_both_trees_is_no_gain_even_for_a_steady_score():
    measured, *_ = asyncio.run(one_tick(1, lambda value, turn: value if turn < 3 else value / 2))
    assert (measured.is_gain, measured.score) == (False, 100)


def test_a_gain_on_a_slower_machine_is_stated_in_the_terms_of_the_best_score():
    measured, *_ = asyncio.run(one_tick(0.8, lambda value, turn: value * (1 if turn < 5 else 2) + turn % 2))
    assert measured.is_gain and 79 < measured.score < 81 and min(measured.readings) >= 160
