"""What a run has to tell its user. A remark with a topic stands only until there is news on that topic."""

from loopboard.core.model import events as ev
from loopboard.core.model.contract import CheckKind, Unused
from loopboard.core.model.state import Run


def tell(run: Run, remark: ev.Noted) -> None:
    """One with no text only withdraws."""
    withdraw(run, remark.topic)
    if remark.text:
        run.remarks.append(remark)
        if remark.topic:
            run.topics[remark.topic] = remark


def withdraw(run: Run, topic: str) -> None:
    if said := run.topics.pop(topic, None):
        run.remarks.remove(said)


def until_green(label: str) -> str:
    """The topic of a remark that holds until this check passes."""
    return f"check {label}"


def about_unused(unused: Unused) -> ev.Noted:
    is_tests = unused.kind is CheckKind.TESTS
    name = f"The project's test command, `{unused.name}`," if is_tests else f"`{unused.name}`"
    text = f"{name} {unused.reason}, so it is not used as a check{'' if unused.missing_in else ' until it passes'}."
    return ev.Noted(text, warns=is_tests, topic=until_green(unused.name))
