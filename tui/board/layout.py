"""Where each pane goes, in the three layouts. What does not fit is left out, least needed first."""

from dataclasses import dataclass

from textual.geometry import Region

NARROW, WIDE = 60, 120  # columns at which the layout changes
Places = dict[str, Region]


@dataclass(frozen=True, slots=True)
class Requirements:
    """How many rows each pane has to show, without its frame."""

    chain: int
    tick: int
    budget: int
    trend: bool
    loops: bool
    zoomed: str | None


def arrange(body: Region, requirements: Requirements) -> Places:
    if requirements.zoomed:
        return {requirements.zoomed: body}
    if body.width >= WIDE:
        return _wide(body, requirements)
    tabs, body = body.split_horizontal(int(requirements.loops and body.height > 6))
    return {"tabs": tabs} | (_medium(body, requirements) if body.width >= NARROW else _narrow(body, requirements))


def _wide(body: Region, requirements: Requirements) -> Places:
    loops, rest = body.split_vertical(requirements.loops * min(32, body.width // 5))
    left, right = rest.split_vertical(min(72, rest.width * 2 // 5))
    needs = {"chain": (3, min(requirements.chain + 2, 14)), "budget": (requirements.budget + 2,) * 2}
    heights = _share(left.height, needs)
    spare = left.height - sum(heights.values())
    heights["trend"] = min(spare, max(7, min(10, left.height // 4))) * (requirements.trend and spare >= 6)
    tick = _framed(min(requirements.tick, max(1, right.height // 2 - 2)), 2)
    details = _share(right.height, {"tick": tick, "details": (4, 4)})
    return (
        {"loops": loops}
        | _stack(left, heights, ("chain", "trend", "budget"), "chain")
        | _stack(right, details, ("tick", "details"), "details")
    )


def _medium(body: Region, requirements: Requirements) -> Places:
    top = max(requirements.budget + 2, min(requirements.chain + 2, body.height * (2 if requirements.tick else 3) // 5))
    needs = {"top": (min(top, requirements.budget + 2), top), "tick": _framed(requirements.tick, 2), "details": (4, 4)}
    places = _stack(body, _share(body.height, needs), ("top", "tick", "details"), "details")
    chain, side = places.pop("top").split_vertical(-min(36, body.width * 2 // 5))
    with_trend = requirements.trend and side.height - requirements.budget - 2 >= 6
    budget, trend = side.split_horizontal(requirements.budget + 2 if with_trend else side.height)
    return places | {"chain": chain, "budget": budget, "trend": trend}


def _narrow(body: Region, requirements: Requirements) -> Places:
    chain = min(requirements.chain + 1, max(4, body.height * (2 if requirements.tick else 3) // 5))
    needs = {
        "tick": _framed(requirements.tick, 1),
        "chain": (min(chain, 4), chain),
        "budget": (requirements.budget + 1,) * 2,
        "details": (2, 2),
    }
    return _stack(body, _share(body.height, needs), ("chain", "tick", "details", "budget"), "details")


def _framed(rows: int, frame: int) -> tuple[int, int]:
    """The least and the most height for a pane that has these rows, of which the first will do."""
    return (1 + frame, rows + frame) if rows else (0, 0)


def _share(height: int, needs: dict[str, tuple[int, int]]) -> dict[str, int]:
    """Each gets the least that it can use, in the order given, and then each gets what it would like."""
    given: dict[str, int] = {}
    for name, (least, _) in needs.items():
        given[name] = least if sum(given.values()) + least <= height else 0
    for name, (_, most) in needs.items():
        given[name] += max(0, min(most - given[name], height - sum(given.values()))) * bool(given[name])
    return given


def _stack(area: Region, heights: dict[str, int], order: tuple[str, ...], stretching: str) -> Places:
    places, y = {}, area.y
    stretching = stretching if heights[stretching] else order[0]
    for name in order:
        height = heights[name] + (area.height - sum(heights.values())) * (name == stretching)
        places[name], y = Region(area.x, y, area.width, height), y + height
    return places
