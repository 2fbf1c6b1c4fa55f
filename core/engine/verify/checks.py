"""Running a check's command, and reading what it showed."""

import re
import subprocess

from loopboard.core.engine.programs.setup import ProgramSetup
from loopboard.core.engine.programs.supervise import Timeout, run_program, shell
from loopboard.core.engine.verify import watch_mode
from loopboard.core.model import output, patterns
from loopboard.core.model.contract import Check, Contract
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import CANNOT_START, CheckResult
from loopboard.core.model.text import one_line, plain
from loopboard.core.store import logs

_READ = 2**19  # bytes of output that are searched for a score, and compared for progress
_CAUSE = re.compile("not found|No such file|Permission denied")
_PARSED = 300  # commands; each takes a process


async def run_check(setup: ProgramSetup, check: Check, log: str, timeout: Timeout) -> CheckResult:
    code, seconds, remark = await watch_mode.run_once(setup, check.label, log, timeout)
    text = read_output(setup, log)
    hollow = code == 0 and output.ran_no_tests(text)
    lacking = check.end_to_end and code != 0 and (code in CANNOT_START or output.lacks_environment(text))
    remark = "deferred: the environment that it needs is lacking" if lacking else remark
    return CheckResult(
        check.label,
        passed=code == 0 and not hollow,
        log=log,
        exit_code=code,
        seconds=seconds,
        score=await read_score(setup, check, log, text, timeout),
        digest=output.digest(f"{code}\n{text}"),
        hollow=hollow,
        tests=output.tests_passed(text),
        deferred=lacking,
        remark="it ran no tests, which proves nothing" if hollow else remark,
    )


def read_output(setup: ProgramSetup, log: str) -> str:
    return plain(logs.excerpt(setup.home.log(log), _READ))


async def read_score(setup: ProgramSetup, check: Check, log: str, text: str, timeout: Timeout) -> float | None:
    if check.score and check.score.pattern:
        try:
            return output.score_by_pattern(check.score.pattern, text)
        except patterns.Unusable as reason:
            setup.note(f"A check has no score, because its pattern {reason}.")
    if check.score and check.score.command and not setup.interruption():
        await run_program(setup, shell(check.score.command), f"{log}-score", check.score.command, timeout, apart=True)
        return output.score_by_last_line(read_output(setup, f"{log}-score"))
    return None


def require_valid_shell(contract: Contract) -> None:
    """A command that bash cannot parse would be red for ever. `bash -n` reads it and runs nothing."""
    for check in open_checks(contract)[:_PARSED]:
        try:
            parsed = subprocess.run(["bash", "-O", "extglob", "-n"], input=check.label.encode(), capture_output=True)
        except FileNotFoundError:
            raise BadInput("bash is not installed", "Install bash: every check runs in it.") from None
        if parsed.returncode:
            raise cannot_start(contract, check, parsed.stderr.decode(errors="replace").partition("\n")[0])


def open_checks(contract: Contract) -> list[Check]:
    checks = (check for unit in contract.plan.units if not unit.marked for check in unit.checks if check.command)
    return list({check.label: check for check in checks}.values())


def cannot_start(contract: Contract, check: Check, words: str) -> BadInput:
    # npm and the like go on talking after the line that says why.
    why = next((line for line in reversed(words.splitlines()) if _CAUSE.search(line)), words)
    return BadInput(
        f"the check `{one_line(check.label)}` cannot start: {one_line(why[-300:], 300) or 'it is not a command'}",
        f"Fix the command or install what it needs. It runs with bash in {contract.target}.",
        file=_file_of(contract, check) if check.line else None,
        line=check.line,
    )


def _file_of(contract: Contract, check: Check) -> str | None:
    unit = next((unit for unit in contract.plan.units if check in unit.checks), None)
    return unit.file if unit and unit.file else contract.source
