"""Which of a challenger's tests count. One does if it loads and fails twice, and either quotes the task or passes on
the old code. Every trial is private, so that no such test can change the work.
"""

import posixpath
import re
import shlex
from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from loopboard.core.model.challenge import ChallengeFile
from loopboard.core.model.contract import Check
from loopboard.core.model.file_kinds import is_test
from loopboard.core.model.proof import MOST_NAMES, Failure
from loopboard.core.proof.case import Case
from loopboard.core.proof.comparing import MISSING_NAME
from loopboard.core.proof.per_test import Selection, Verdict
from loopboard.core.proof.trial import Files, Ran, Trial
from loopboard.core.syntax.code import Code, blanked
from loopboard.core.syntax.parts import Kind

_SHORTEST_QUOTATION = 8  # characters; a word or two can be found in any task
_MOST_FAILURES, _LONGEST_MESSAGE = 10, 700
_CANNOT_LOAD = re.compile(rf"SyntaxError|IndentationError|command not found|{MISSING_NAME.pattern}")
_AN_OPERAND = re.compile(
    r"""(?: (?P<option>-[\w-]+))? +(?P<operand>(?P<quote>["']?)(?P<name>[\w.][\w./-]*)(?:::[\w:\[\]-]+)?(?P=quote))"""
    r"(?![^\s;&|)])"
)
_TAKES_A_FILE = re.compile(r"ignore|deselect|exclude|require|import|config|setup|^-[rc]$")


def quotes(quotation: str, task: str) -> bool:
    """Case, punctuation and line breaks may differ, and an ellipsis may leave words out."""
    parts = [_words(part) for part in re.split(r"\.\.\.|…", quotation)]
    said, whole = " ".join(filter(None, parts)), f" {_words(task)} "
    is_enough = len(said) >= _SHORTEST_QUOTATION and (" " in said or not said.isascii())
    is_enough = is_enough or (bool(said) and said in map(_words, task.split("\n")))
    return is_enough and all((f" {part} " if part.isascii() else part) in whole for part in parts if part)


def is_the_same_test(path: str, written: bytes, now: bytes) -> bool:
    """A builder may have to format the file, or sort its imports, to please the project's linters."""

    def essence(source: bytes) -> bytes:
        code = Code(path, source.decode(errors="replace"))
        return re.sub(rb"[\s,;()]", b"", blanked(code.without_comments, code.all(Kind.IMPORT))).replace(b"'", b'"')

    return written == now or essence(written) == essence(now)


async def judge(case: Case, tree: str, path: str, quotation: str) -> ChallengeFile | str:
    """`tree` has the file, and `quotation` is known to be the task's. Returns why it is dropped, if it is."""
    why = "no check runs it"
    checks = [check for check in case.passing if check.judges_behaviour and not case.result(check).builds]
    checks.sort(key=lambda check: (case.result(check).tally is None, not check.project_wide))
    commands = [(check, check.label) for check in checks]
    commands += [(check, it) for check in checks if (it := with_this_file(check.label, case.change.from_target(path)))]
    for check, command in commands:
        run = partial(_run, case, check, command, path)
        first = await run({path: tree})
        names, failed = _its_tests(case, check, first, path)
        if not failed and first.result.is_red and not names:
            why = "it cannot be loaded" if first.result.exit_code else "it did not end in time"
        elif not failed and (names or first.tests is None):
            why = "the work passes it"
        if not failed and not names:
            continue
        if not failed:
            break
        again = _its_tests(case, check, await run({path: tree}), path)[1]
        if not (failed := {name: message for name, message in failed.items() if name in again}):
            return "it does not fail twice"
        if not quotation:
            old = await run({**case.change.as_before(case.change.paths), path: tree})
            passed = old.tests.that(Verdict.PASSED) if old.tests and names else [path] if old.result.passed else []
            if not (failed := {name: message for name, message in failed.items() if name in passed}):
                return "it does not quote the task, and does not pass on the old code"
        failures = [Failure(name, message[:_LONGEST_MESSAGE]) for name, message in failed.items()]
        return ChallengeFile(path, command, tuple(failures[:_MOST_FAILURES]), tuple(names[:MOST_NAMES]), quotation)
    return why


def with_this_file(command: str, path: str) -> str | None:
    """A command that names single test files finds no new one. This is it with `path` in place of the last of them."""
    stem, suffix = posixpath.splitext(path)
    for word in reversed(list(_AN_OPERAND.finditer(command))):
        named, instead = word["name"], path
        if suffix == ".py" and "unittest" in command and not named.endswith(suffix):
            named, instead = named.replace(".", "/") + suffix, stem.replace("/", ".")
        elif suffix == ".rs" and word["option"] == "--test":
            named, instead = f"tests/{named}.rs", posixpath.basename(stem)
        if named.endswith(suffix) and is_test(named) and not _TAKES_A_FILE.search(word["option"] or ""):
            return command[: word.start("operand")] + shlex.quote(instead) + command[word.end("operand") :]
    return None


async def _run(case: Case, check: Check, command: str, path: str, files: Files) -> Ran:
    for step in case.checks[: case.checks.index(check)]:
        if case.result(step).builds:
            await case.trials.run(Trial("challenge-build", step, case.change.after, files, private=True))
    only = _only(case, check, path)
    trial = Trial("challenge", replace(check, command=command), case.change.after, files, only, private=True)
    return await case.trials.run(trial)


def _only(case: Case, check: Check, path: str) -> Selection | None:
    """Its tests have no names yet, so it is selected by leaving out the files that are known."""
    known = case.after.tests(check.label)
    others = case.change.selection([], known).other_files if known else ()
    return Selection(frozenset(), (case.change.from_target(path),), others, ()) if others else None


def _its_tests(case: Case, check: Check, ran: Ran, path: str) -> tuple[list[str], Mapping[str, str]]:
    """Those that ran, and those that failed, each with its message."""
    if (known := case.after.tests(check.label)) is None:
        has_failed = ran.result.exit_code and not (_CANNOT_LOAD.search(ran.output) or case.result(check).excused)
        return [], {path: ran.output.strip()[-_LONGEST_MESSAGE:]} if has_failed else {}
    names = [name for name in (ran.tests.verdicts if ran.tests else ()) if "::" in name and name not in known.verdicts]
    return names, {name: ran.tests.messages.get(name, "") for name in names if ran.tests and ran.tests.failed(name)}


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
