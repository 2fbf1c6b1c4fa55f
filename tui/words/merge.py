"""What `merge` is about to do."""

from collections.abc import Iterator

from loopboard.core.engine.lifecycle.merging import Offer
from loopboard.core.model import mergeable, proof_report, scores, unreviewed
from loopboard.core.model.facts import BUILT
from loopboard.core.model.text import count, listing, one_line
from loopboard.core.store.loop import Loop
from loopboard.tui.words import Line, Tone

_LISTED = 30


def nothing_to_merge(loop: Loop) -> str:
    if loop.state.branches and (behind := mergeable.held_back(loop.state)):
        return f"Nothing can be merged yet. {_why_held_back(loop, behind)}"
    return f"{loop.name} has no finished work that is not merged."


def _why_held_back(loop: Loop, behind: list[str]) -> str:
    names = listing([loop.run.contract.plan.unit(unit).name for unit in behind], 10)
    return f"The work on {names} stays on the branch, with earlier work that still waits for your answer."


def offer_lines(loop: Loop, offer: Offer) -> Iterator[Line]:
    run = loop.run
    yield Line(f"{offer.branch} would be merged into {offer.into}, with {count(len(offer.files), 'file')}:")
    for each in offer.files[:_LISTED]:
        yield Line(f"  {one_line(each.path)} +{each.added} -{each.removed}")
    if len(offer.files) > _LISTED:
        yield Line(f"  and {len(offer.files) - _LISTED} more")
    is_cut = not loop.state.held and mergeable.cut(loop.state)
    behind = mergeable.held_back(loop.state) if is_cut else []
    units = [unit for unit in run.contract.plan.units if unit.id not in behind]
    if (score := scores.progress(run)) and score.by_worker:
        yield Line(f"These are the files of tick {score.tick}, with the best score: {score.change}.")
    for unit in [unit for unit in units if run.standings[unit.id].status in BUILT][-_LISTED:]:
        status = run.standings[unit.id].status
        heading = one_line(run.contract.heading(unit), 90)
        yield Line(f"{heading}: {status}. {proof_report.line(run, unit.id) or ''}".strip())
    if run.closing and (remains := run.closing.remains):
        yield Line("The final review leaves open:", Tone.WARNING)
        yield from (Line(f"  {one_line(text, 300)}", Tone.WARNING) for text in remains[:_LISTED])
    if not is_cut and (tests := unreviewed.asked(loop.state)):
        yield Line(f"{unreviewed.summary(tests)}. To merge is to accept that:", Tone.WARNING)
        yield from map(Line, unreviewed.lines(loop.state, tests))
    yield from (Line(sentence, Tone.WARNING) for sentence in what_stays(loop))


def what_stays(loop: Loop) -> Iterator[str]:
    run = loop.run
    if loop.state.branches and (behind := mergeable.held_back(loop.state)):
        yield _why_held_back(loop, behind)
    if rest := [unit.name for unit in run.contract.plan.units if run.standings[unit.id].status not in BUILT]:
        yield f"Not finished: {listing(rest, 10)}."
