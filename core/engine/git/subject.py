"""The subjects that a commit may have, best first. A later one is tried only if a `commit-msg` hook refuses."""

from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.model import handoff, subjects
from loopboard.core.model.contract import Unit
from loopboard.core.model.facts import Role
from loopboard.core.model.state import Tick
from loopboard.core.model.subjects import Style


def of_work(checkout: Checkout, unit: Unit, built: Tick, usual: str) -> list[str]:
    """`usual` is the mission's own, which only a fix keeps. Words from GitHub must have no effect there."""
    found, contract = _of_work(checkout, unit, built, usual), checkout.contract
    is_from_outside = contract.options.issue or (unit.revision and contract.follows_pull_request)
    return [*map(handoff.as_subject, found)] if is_from_outside else found


def _of_work(checkout: Checkout, unit: Unit, built: Tick, usual: str) -> list[str]:
    result, contract = built.result, checkout.contract
    proposed, unit_id = result.subject if result else "", unit.own_id if contract.plan.is_chain else ""
    is_fix = not built.builder or built.builder.role is Role.FIX
    if template := contract.chosen.commit_subject:
        summary = proposed or (result.action if result else "")
        return [subjects.from_template(template, unit_id, unit.title, summary)]
    if is_fix:
        return _in_each_style(checkout, usual if unit.own_id else usual.replace(f"({unit.id})", ""))
    # The ids of a plan that the loop wrote mean nothing in the history, since that plan is not committed.
    plain = _in_each_style(checkout, unit.title, "" if contract.options.idea else unit_id)
    return [*_in_each_style(checkout, proposed), *plain] if proposed else plain


def of_upkeep(checkout: Checkout, unit: Unit, text: str) -> list[str]:
    """For what the runner itself has changed. `{}` in the text stands for the unit."""
    text = text.replace("{}", unit.own_id or f'"{unit.title[:40]}"')
    template = checkout.contract.chosen.commit_subject
    own = [subjects.from_template(template, unit.own_id, text, text)] if template else []
    return own + _in_each_style(checkout, text, kind="chore")


def _in_each_style(checkout: Checkout, text: str, unit_id: str = "", kind: str = "") -> list[str]:
    recent = checkout.recent_subjects
    ticket = subjects.ticket_prefix(recent, checkout.origin.branches.current() or "")
    styles = (subjects.style_of(recent), Style.CONVENTIONAL)
    found = [subjects.styled(style, text, unit_id, kind) for style in styles]
    if ticket:
        found.insert(0, text if text.startswith(ticket) else ticket + text)
    return list(dict.fromkeys(found))
