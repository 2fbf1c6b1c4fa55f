"""Keeping the log that a source's own tool reads, as a LOOP.md has one, up to date with the ledger."""

from loopboard.core import formats
from loopboard.core.engine.run.journal import Journal
from loopboard.core.engine.run.plan_cache import PlanCache


def write_back(journal: Journal, plan_cache: PlanCache) -> None:
    contract = journal.run.contract
    try:
        if contract.format and plan_cache.writer is None:
            plan_cache.writer = formats.reader(contract.format).write_back(journal.home.ledger)
        if plan_cache.writer:
            plan_cache.writer(journal.state)
    except OSError as error:  # the ledger is the memory; a copy for other tools must not stop the run
        journal.note(f"Could not write {error.filename or contract.log}: {error.strerror}.")
