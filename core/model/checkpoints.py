"""Units that are only a question for the user."""

from loopboard.core.model.contract import Unit
from loopboard.core.model.facts import Standing


def is_manual(unit: Unit) -> bool:
    """A goal is what a worker is asked for. A step for a person has none."""
    return bool(unit.asks_after) and not unit.goal


def is_for_the_user(unit: Unit, standing: Standing) -> bool:
    """Or only its steps for a person are left. After a no to those, a worker gets the note."""
    return is_manual(unit) or (unit.is_built and not standing.failure)
