"""The fields for raising a budget, and how what is typed in them is read."""

from typing import Any

from loopboard.core.model.contract import Budget
from loopboard.core.model.durations import EXAMPLES, format_duration, parse_duration
from loopboard.tui.board.dialogs.question import Field

_LIMITS = {
    "max_ticks": "Ticks",
    "max_cost": "Dollars",
    "max_duration": "Working time",
    "max_tick_cost": "Dollars a tick",
    "tick_timeout": "Time a worker",
    "max_files": "Files a unit",
}


class BudgetForm:
    def __init__(self, budget: Budget) -> None:
        self._now = {name: value for name in _LIMITS if (value := getattr(budget, name)) is not None}
        self.fields = [Field(_LIMITS[name], _format_limit(name, value)) for name, value in self._now.items()]

    def raised(self, typed: list[str]) -> dict[str, Any]:
        """The limits that were changed, with None for one that cannot be read."""
        answers = zip(self._now, self.fields, typed, strict=True)
        stated = {name: _amount(name, text) for name, field, text in answers if text != field.value}
        return {name: value for name, value in stated.items() if value != self._now[name]}

    def find_problem(self, typed: list[str]) -> str | None:
        for name, value in self.raised(typed).items():
            if value is None:
                return f"{_LIMITS[name]}: write {'it ' + EXAMPLES if _is_time(name) else 'a number'}."
            if value < self._now[name]:
                return f"{_LIMITS[name]}: it is {_format_limit(name, self._now[name])} now, and can only be raised."
        return None if self.raised(typed) else "Nothing is raised yet."


def _is_time(name: str) -> bool:
    return name in ("max_duration", "tick_timeout")


def _format_limit(name: str, value: float) -> str:
    return format_duration(value) if _is_time(name) else f"{value:.10g}"


def _amount(name: str, text: str) -> float | None:
    if _is_time(name):
        return parse_duration(text)
    try:
        amount = float(text.removeprefix("$")) if "cost" in name else int(text)
    except ValueError:
        return None
    return amount if 0 < amount <= 10**9 else None
