"""Telling a gain from noise. It is given a way to take one reading, and decides how many to take, and of what.

A gain is read in pairs, one of the work and one of the best files, so that a busy machine slows both alike.
"""

from collections.abc import Awaitable, Callable, Sequence
from decimal import Decimal
from enum import Enum
from statistics import median

from loopboard.core.model.record import Record

_AGREEING = 3  # equal readings suggest that a score does not vary
_LEARNING = 5  # readings of one that does
_FEWEST_PAIRS, _CLEAR = 3, 2  # so many do if the two sides are apart by twice the spread of any
_PAIRS_APART = 6  # so many do if the two sides are apart at all, as they are by chance once in 924
_MOST_PAIRS, _MOST_LOST = 12, 1  # chance wins 11 of 12 once in 315
_DRIFT = 0.1  # beyond this share, the machine is not as fast as when the best score was taken


class Side(Enum):
    WORK = "work"
    BEST = "best"


Read = Callable[[Side], Awaitable[float]]


class Measurement(Record, frozen=True):
    """What the score's command said of a tick's files. It is stored: add fields with defaults, never rename one."""

    score: float | None = None  # comparable with the best so far. None if there is a `problem`
    readings: tuple[float, ...] = ()
    against: tuple[float, ...] = ()  # readings of the best files, taken in turn with those
    relearned: tuple[float, ...] = ()  # readings of the best files beforehand, since the user had changed them
    is_gain: bool = False
    problem: str = ""
    log: str = ""  # of the last reading of the tick's own files
    preamble: tuple[str, ...] = ()  # the lines with a number that came before the score's, less their digits
    line: str | None = None  # and the score's own


async def learn(read: Read, side: Side) -> tuple[float, ...]:
    readings = [await read(side) for _ in range(_AGREEING)]
    while varies(readings) and len(readings) < _LEARNING:
        readings.append(await read(side))
    return tuple(readings)


async def compare(read: Read, best: float, known: Sequence[float], *, lower_is_better: bool) -> Measurement:
    """`known` are the readings that `best` came from. That they agree can rule a gain out, but never in."""
    sign, ours, theirs = -1 if lower_is_better else 1, [await read(Side.WORK)], list[float]()
    if not varies(known) and sign * (ours[0] - best) <= 0:
        return Measurement(ours[0], tuple(ours))
    theirs.append(await read(Side.BEST))
    while (is_gain := _verdict([sign * it for it in ours], [sign * it for it in theirs], _spread(known))) is None:
        # The two take turns to go first, since the second of a pair may find the caches warm.
        for side in (Side.BEST, Side.WORK) if len(ours) % 2 else (Side.WORK, Side.BEST):
            (ours if side is Side.WORK else theirs).append(await read(side))
    score, now = middle(ours), middle(theirs)
    if abs(now - best) > _DRIFT * abs(best) or (is_gain and sign * (score - best) <= 0):
        scaled = score * best / now if min(score, best, now) > 0 else score + best - now
        score = round(scaled, _decimals(ours))
    return Measurement(score, tuple(ours), tuple(theirs), is_gain=is_gain)


def varies(readings: Sequence[float]) -> bool:
    return len(set(readings)) > 1


def middle(readings: Sequence[float]) -> float:
    return round(median(readings), _decimals(readings) + 1)


def _verdict(ours: Sequence[float], theirs: Sequence[float], noise: float) -> bool | None:
    """Higher is better here, and None asks for another pair. Ranks decide, so the noise may have any shape."""
    pairs = len(ours)
    if sum(mine <= other for mine, other in zip(ours, theirs, strict=True)) > _MOST_LOST:
        return False
    gap = min(ours) - max(theirs)
    if pairs >= _FEWEST_PAIRS and gap > _CLEAR * max(noise, _spread(ours), _spread(theirs)):
        return True
    if (pairs >= _PAIRS_APART and gap > 0) or pairs >= _MOST_PAIRS:
        return True
    return None


def _spread(readings: Sequence[float]) -> float:
    return max(readings) - min(readings)


def _decimals(values: Sequence[float]) -> int:
    """As many as the command printed, less any zeros at the end."""
    return max(0, *(-int(Decimal(repr(value)).normalize().as_tuple().exponent) for value in values))
