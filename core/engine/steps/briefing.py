"""What a mission may look up outside the ledger."""

from functools import cache
from pathlib import Path

from loopboard.core import ecosystems
from loopboard.core.ecosystems import hazards
from loopboard.core.engine.programs import read_only_workers, workers
from loopboard.core.engine.steps.context import Context
from loopboard.core.formats import playbook
from loopboard.core.missions.mission import Briefing
from loopboard.core.model import remarks
from loopboard.core.model.contract import Contract, Found
from loopboard.core.model.text import plain
from loopboard.core.store import logs

_DOCUMENT = 2**18


def briefing(context: Context) -> Briefing:
    def found() -> Found:
        contract = context.contract
        its = ecosystems.find(Path(contract.target), Path(contract.root), Path(contract.origin))
        for unused in (each for each in its.unused if each.reason == hazards.PLACEHOLDER):
            context.journal.note(unused.sentence, warns=True, topic=remarks.until_green(unused.name))
        return its

    now = cache(lambda: context.checkout.snapshots.take("now").tree)
    return Briefing(
        context.journal.time_left,
        output=lambda log, most: plain(logs.excerpt(context.journal.home.log(log), most)),
        found=found,
        said=lambda worker: plain(workers.final_message(context.journal, worker)),
        document=lambda name: logs.head(context.journal.home.path / name, _DOCUMENT),
        change=lambda old, new: read_only_workers.change(context.checkout, old, new),
        changed=lambda tree: context.checkout.snapshots.changes(tree, now()),
        patch=lambda old, new: "".join(context.checkout.snapshots.evidence(old, new, most=_DOCUMENT)),
        is_manifest=ecosystems.is_manifest,
        playbook=lambda: _playbook(context.contract),
        has_file=lambda path: Path(context.contract.target, path).is_file(),
        folder=str(context.journal.home.path),
        now=context.journal.clock.time(),
    )


def _playbook(contract: Contract) -> str:
    """From the loop's tree where it can be, since that copy is the protected one."""
    if contract.plan.playbook is None:
        return ""
    ours = Path(contract.root, contract.playbook)
    return playbook.text(ours if contract.playbook and ours.is_dir() else Path(contract.plan.playbook))
