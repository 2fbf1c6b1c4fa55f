"""Runs a unit's challenger in a throwaway copy, judges the tests that it adds, and sees what a builder made of them.

Each step ends in a `Challenged` event, so that a resumed runner goes on from there and pays for no worker twice.
"""

import os
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from loopboard.core.engine.programs import read_only_workers, workers
from loopboard.core.engine.programs.services import Services
from loopboard.core.engine.programs.setup import ProgramSetup
from loopboard.core.engine.run.checkout import Checkout, Checkouts
from loopboard.core.engine.run.journal import Journal
from loopboard.core.engine.run.scratch import Scratch
from loopboard.core.engine.trials import in_copy
from loopboard.core.engine.trials.in_copy import InCopy
from loopboard.core.engine.verify import retrying
from loopboard.core.engine.verify.change import change_of, check_files_of
from loopboard.core.engine.verify.starting_points import Recorded
from loopboard.core.missions import challenges
from loopboard.core.model import answers
from loopboard.core.model import events as ev
from loopboard.core.model.challenge import Challenge, ChallengeFile
from loopboard.core.model.contract import AgentChoice, Check
from loopboard.core.model.errors import BadInput, GitFailed
from loopboard.core.model.facts import Claim, Job, Role, WorkerEnd
from loopboard.core.model.file_kinds import is_test
from loopboard.core.model.state import Tick
from loopboard.core.model.text import listing, one_line
from loopboard.core.proof import challenge as rules
from loopboard.core.proof.case import Case, Measured, Outcomes
from loopboard.core.proof.change import CODE
from loopboard.core.proof.trial import Trial
from loopboard.core.workspace import files
from loopboard.core.workspace.repository import Repository

_LARGEST = 2**18  # bytes of a test file


async def run(
    journal: Journal, checkout: Checkout, setup: ProgramSetup, services: Services, tick: Tick, job: Job
) -> None:
    """A challenger that cannot be paid for, or that fails, takes nothing from green work."""
    name = checkout.contract.plan.unit(tick.unit).name
    if _written_in(journal, tick) is None:
        await services.require(checkout, setup)
        ending = await read_only_workers.run_all(journal, checkout, setup, tick, [job], _ask)
        if ending:
            journal.note(f"{name} was not challenged: {ending.reason}.", tick.id, warns=True)
    if (challenge := _written_in(journal, tick)) is None or setup.interruption():
        return
    found = await _judge(journal, checkout, setup, services, tick, challenge) if challenge.added else {}
    if setup.interruption():
        return
    counted = tuple(each for each in found.values() if isinstance(each, ChallengeFile))
    for path, why in found.items():
        if isinstance(why, str):
            journal.note(f"The challenger's {one_line(path)} was dropped: {why}.", tick.id)
    ends = [worker.result.end for worker in tick.answers_in(job.seat) if worker.result]
    if not counted and WorkerEnd.FINISHED not in ends:
        journal.note(f"The challenger of {name} did not finish, so it may have missed a fault.", tick.id, warns=True)
    journal.append(ev.Challenged(tick.id, structs.replace(challenge, is_judged=True, files=counted)))


def rescue(journal: Journal, checkouts: Checkouts, scratch: Scratch) -> None:
    """A challenger may have finished just as its runner died. Its copy is about to be cleared away."""
    for tick in journal.run.live.values():
        if any(worker.role is Role.CHALLENGE and worker.result is None for worker in tick.workers.values()):
            for copy in (each for folder in scratch.folders() for each in folder.glob(f"challenge-{tick.id}-*/tree/*")):
                with suppress(BadInput, OSError):  # then it is challenged again
                    _keep_its_tests(journal, checkouts.of(tick.lane), tick, copy)


def hand_over(journal: Journal, checkout: Checkout, tick: Tick) -> None:
    """Put the tests into the tree as the challenger wrote them: before their builder starts, and after it."""
    if challenge := challenges.to_answer(journal.state, tick.unit):
        altered = [path for path in challenge.paths if not _is_intact(checkout, challenge, path)]
        checkout.snapshots.put_back(challenge.tree, altered)


async def read_answer(
    journal: Journal, checkout: Checkout, setup: ProgramSetup, services: Services, tick: Tick
) -> None:
    """Once the checks have run on that builder's work, they say which of the tests it has made pass."""
    challenge, result = challenges.to_answer(journal.state, tick.unit), tick.builder and tick.builder.result
    if not (challenge and result and tick.builds):
        return
    if challenge.answered == tick.id and not (tick.kept_result and any(each.is_met for each in challenge.files)):
        return
    dispute = (result.claim_text or "it gave no reason") if result.claim is Claim.DISPUTED else ""
    alone = await _run_those_that_no_check_runs(checkout, setup, services, tick, challenge)
    if setup.interruption():
        return
    judged = [
        _as_answered(alone if alone.result(each.check) else Recorded(journal, tick), checkout, tick, challenge, each)
        for each in challenge.files
    ]
    if dispute:  # one that names no file is about those that still fail, or else about all
        named = [each.path for each in judged if os.path.basename(each.path) in dispute]
        disputed = named or [each.path for each in judged if not each.is_met] or challenge.paths
        judged = [structs.replace(it, is_met=False, joins=False) if it.path in disputed else it for it in judged]
    if left_out := [each.path for each in judged if not each.joins]:
        kept = checkout.snapshots.keep_tree(tick.before, challenge.tree, f"{tick.id}-challenge")
        command = checkout.snapshots.restore_command(kept, left_out)
        journal.note(f"The challenger's {listing(left_out)} stays out of the work. To get it: {command}", tick.id)
    answered = structs.replace(challenge, files=tuple(judged), answered=tick.id, dispute=_reason(dispute, judged))
    journal.append(ev.Challenged(tick.id, answered))


def take_away(journal: Journal, checkout: Checkout, tick: Tick) -> bool:
    """Remove the tests that do not join the suite. Returns whether the tree that was seen has any."""
    challenge = _of(journal, tick)
    if not (challenge and challenge.answered == tick.id and tick.seen):
        return False
    paths = [each.path for each in challenge.files if not each.joins]
    checkout.snapshots.put_back(tick.base.tree, paths)
    return any(checkout.snapshots.content(tick.seen.after.tree, path) is not None for path in paths)


def _reason(dispute: str, judged: list[ChallengeFile]) -> str:
    """Without the path that it starts with, which the doubt has already."""
    paths = [each.path for each in judged if not each.is_met]
    return (dispute.removeprefix(paths[0]).lstrip(" :,|-") or dispute) if len(paths) == 1 else dispute


def _of(journal: Journal, tick: Tick) -> Challenge | None:
    standing = journal.run.standings.get(tick.unit)
    return standing.challenge if standing else None


def _written_in(journal: Journal, tick: Tick) -> Challenge | None:
    """One that an aborted tick left unjudged was about other work."""
    return _of(journal, tick) if tick.answers_in(challenges.SEAT) else None


async def _ask(
    journal: Journal, checkout: Checkout, setup: ProgramSetup, tick: Tick, job: Job, choice: AgentChoice
) -> None:
    assert tick.seen and tick.checked
    scratch = setup.scratch.path
    with tempfile.TemporaryDirectory(prefix=f"challenge-{tick.id}-", dir=scratch, ignore_cleanup_errors=True) as folder:
        root, there = in_copy.prepare(checkout, setup, tick.checked, Path(folder))
        read_only_workers.write_diff(checkout, tick, job, there.target)

        def before_its_end_is_recorded() -> tuple[str, ...]:
            _keep_its_tests(journal, checkout, tick, root)
            return ()

        there = replace(there, home=setup.home, sandbox_paths=setup.sandbox_paths)
        await workers.run_worker(journal, checkout, there, tick, job, choice, there.target, before_its_end_is_recorded)


def _keep_its_tests(journal: Journal, checkout: Checkout, tick: Tick, copy: Path) -> None:
    assert tick.seen and tick.checked
    added = _added_tests(journal, checkout, Repository(copy), tick.checked.tree)
    tree = checkout.snapshots.overlay(tick.seen.after.tree, added)
    checkout.snapshots.keep_tree(tick.seen.after, tree, f"{tick.id}-challenge")
    journal.append(ev.Challenged(tick.id, Challenge(tree, tuple(added))))


def _added_tests(journal: Journal, checkout: Checkout, copy: Repository, tree: str) -> dict[str, bytes]:
    try:
        paths = {*copy.index.untracked(), *copy.index.differing_from(tree, submodules=False)}
    except GitFailed:  # it has broken the copy's repository
        return {}
    check_files, found = check_files_of(journal, checkout), {}
    for path in sorted(paths.difference(checkout.snapshots.names(tree))):
        if not (is_test(path) and CODE.search(path)) or check_files.includes(path, is_new=True):
            continue
        status = files.status(copy.root, path)
        if status and files.is_file(copy.root, path) and status.st_size <= _LARGEST:
            found[path] = files.content(copy.root, path) or b""
    return found


async def _judge(
    journal: Journal, checkout: Checkout, setup: ProgramSetup, services: Services, tick: Tick, challenge: Challenge
) -> dict[str, ChallengeFile | str]:
    assert tick.seen and tick.checked
    worker = next((each for each in reversed(tick.workers.values()) if each.seat == challenges.SEAT), None)
    named = answers.challenges(workers.final_message(journal, worker)) if worker else []
    task = challenges.task_of(checkout.contract.plan.unit(tick.unit))

    def quotations(path: str) -> list[str]:
        """It may name the file from the root, from where it ran, or in full."""
        return [text for name, text in named if f"/{path}".endswith(f"/{name}") or name.endswith(f"/{path}")]

    paths = sorted(challenge.added, key=lambda path: not quotations(path))
    found: dict[str, ChallengeFile | str] = {}
    async with retrying.trials_for(checkout, setup, services, tick, tick.seen.after.tree) as in_place:
        with InCopy(in_place, checkout, setup, tick.checked, f"ticks/{tick.id}") as trials:
            change = change_of(journal, checkout, tick, in_place.is_swapped)
            checks = [check for check in tick.planned if check.command]
            case = Case(change, checks, Measured(), Recorded(journal, tick), trials)
            for path in paths[: challenges.MOST_FILES]:
                quotation = next((text for text in quotations(path) if rules.quotes(text, task)), "")
                found[path] = await rules.judge(case, challenge.tree, path, quotation)
    if rest := paths[challenges.MOST_FILES :]:
        found[listing(rest, 3)] = f"only {challenges.MOST_FILES} files are read"
    return found


def _is_intact(checkout: Checkout, challenge: Challenge, path: str) -> bool:
    now = files.content(checkout.snapshots.root, path)
    return now is not None and rules.is_the_same_test(
        path, checkout.snapshots.content(challenge.tree, path) or b"", now
    )


async def _run_those_that_no_check_runs(
    checkout: Checkout, setup: ProgramSetup, services: Services, tick: Tick, challenge: Challenge
) -> Measured:
    commands = sorted({each.check for each in challenge.files} - {check.label for check in tick.planned})
    if not (commands and tick.seen) or tick.kept_result:
        return Measured()
    work = tick.seen.after
    async with retrying.trials_for(checkout, setup, services, tick, work.tree) as in_place:
        with InCopy(in_place, checkout, setup, work, f"ticks/{tick.id}") as trials:
            return Measured(
                [await trials.run(Trial("challenge", Check(it), work.tree, private=True)) for it in commands]
            )


def _as_answered(
    outcomes: Outcomes, checkout: Checkout, tick: Tick, challenge: Challenge, file: ChallengeFile
) -> ChallengeFile:
    result, tests = outcomes.result(file.check), outcomes.tests(file.check)
    if tick.kept_result or result is None or not _is_intact(checkout, challenge, file.path):
        return structs.replace(file, is_met=False, joins=False)
    if tests is None or not file.tests:
        return structs.replace(file, is_met=result.passed, joins=result.passed)
    is_met = all(tests.passed(each.test) for each in file.failures)
    return structs.replace(file, is_met=is_met, joins=is_met and not any(map(tests.failed, file.tests)))
