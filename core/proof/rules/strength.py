"""Do the change's own tests notice? Probes show what they run, and mutants what they would catch.

What they miss is shown, and denies nothing. It is a doubt only if they never run the changed code at all, if they
failed before just for a missing name and miss more faults than they catch, or if they failed just for a crash or a
missing result and catch no fault in the new functions. So is a test whose loop over the result never runs.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from loopboard.core.model.proof import Mutants, Survivor, Untested
from loopboard.core.model.text import count, listing, one_line
from loopboard.core.proof import changed_code
from loopboard.core.proof.case import Case, Findings, OwnTests
from loopboard.core.proof.change import Change
from loopboard.core.proof.changed_code import ChangedCode
from loopboard.core.proof.comparing import MISSING_NAME
from loopboard.core.proof.idle_loops import LoopingTests
from loopboard.core.proof.trial import Ran, Trial
from loopboard.core.syntax import literals, mutations, nodes, probes, statements
from loopboard.core.syntax.mutations import Mutation
from loopboard.core.syntax.statements import Statement

_LEAST_SECONDS = 30.0  # for all of this together, if the suite takes less
_TO_STOP = 2.0  # seconds that are kept back to stop a trial and to put the files back
_LEAST_PATIENCE, _SLOWER = 3.0, 3  # a mutant hangs once it has taken this many seconds, and this many times as long
_MOST_A_LINE, _MOST_ALIKE = 3, 2
_MOST_FILES, _MOST_READ = 200, 50
_RUN_BY_HAND = re.compile(r"^(?:bench(?:es|marks?)?|examples?|docs?)/|\.bench\.")
_READS_OUTPUT = re.compile(
    r"""(?i)capsys|capfd|stdout|\.output\b|builtins\.print|console(?:\.log =|, *["']log)|StringIO|bytes\.Buffer"""
    r"|strings\.Builder|// *Output:|capture_?Out|(?:log|console)Spy"
)
_ONLY_A_NAME = re.compile(
    rf"{MISSING_NAME.pattern}|unexpected keyword argument|positional arguments? but|hasattr\(|to be defined|toBeDefined"
    r"|'(?!NoneType')[A-Z_]\w*' object has no attribute|(?<!' object )has no attribute|'function' object has no"
    r"|undefined\W[\s\S]{0,40}\Wfunction\b"
)
_AN_ERROR = re.compile(
    r"(?:\w+\.)*(?!Assert|TestingLibraryElement)[A-Z]\w*(?:Error|Exception|Exit|Iteration|Interrupt)\b|Error\b"
)
_AN_ASSERTION = re.compile(r"(?i)assert|expect|should|snapshot")
_NO_RESULT = re.compile(r"\b(?:None|undefined|null|nil|falsy|[tT]ruthy)\b|^AssertionError:? *$")
_WAS_A_STUB = re.compile(r"(?i)not ?(?:yet )?implemented|NoneType' object is not iterable")
_A_PANIC = re.compile(r"(?m)^panic: |panicked at [^\n]*\n?(?:attempt to|index out|range \w+ index|byte index|capacity)")


@dataclass(slots=True)
class _File:
    code: ChangedCode
    statements: dict[str, Statement]  # by the name of its probe


@dataclass(frozen=True, slots=True)
class _Mutant:
    file: _File
    probe: str
    mutation: Mutation
    is_in_new_function: bool

    @property
    def statement(self) -> Statement:
        return self.file.statements[self.probe]

    @property
    def is_a_wrong_result(self) -> bool:
        return self.mutation.rank == 0 and (_does_work(self.statement) or nodes.logs(self.statement.node))

    @property
    def survivor(self) -> Survivor:
        return Survivor(self.file.code.path, self.mutation.line + 1, one_line(self.mutation.change))


@dataclass(slots=True)
class _Score:
    killed: list[_Mutant] = field(default_factory=list)
    survived: list[_Mutant] = field(default_factory=list)
    crashed: list[_Mutant] = field(default_factory=list)


class _Bench:
    """Runs the change's own tests on altered code, until the time for that is used up."""

    def __init__(self, case: Case, own: Sequence[OwnTests]) -> None:
        self.case, self.own = case, own
        results = [case.result(check) for check in case.checks]
        allowed = max(_LEAST_SECONDS, sum(result.seconds for result in results))
        to_build_again = sum(result.seconds for result in results if result.builds)
        self._deadline = case.clock() + allowed - to_build_again - _TO_STOP
        self._usual: dict[str, float] = {}  # seconds, by check

    async def run(self, name: str, own: OwnTests, files: Mapping[str, bytes]) -> Ran | None:
        """None if there is no time for it."""
        began, usual = self.case.clock(), self._usual.get(own.check.label)
        left = self._deadline - began
        limit = left if usual is None else min(left, max(_LEAST_PATIENCE, _SLOWER * usual))
        if limit <= (usual or 0):
            return None
        trial = Trial(name, own.check, self.case.change.after, files, own.only, limit, altered=True)
        ran = await self.case.trials.run(trial)
        self._usual.setdefault(own.check.label, self.case.clock() - began)
        return ran


async def run(case: Case, found: Findings) -> None:
    if not (found.tests and found.own) or found.lost or not (files := _files(case)):
        return
    bench = _Bench(case, _without_repeats(found.own))
    hits = await _probe(bench, files)
    reached = set().union(*hits.values()) if hits else None
    reads_output = any(_reads_output(case.change, test) for test in found.tests[:_MOST_READ])
    score = await _mutate(bench, _chosen(files, reached, case.mutants, reads_output), hits)
    if score.killed or score.survived or score.crashed:
        found.mutants = Mutants(len(score.killed), tuple(each.survivor for each in score.survived))
    runs_a_function = any(
        each.function and name in (reached or ()) for f in files for name, each in f.statements.items()
    )
    is_suspect = not runs_a_function or bool(score.survived and not score.crashed)
    unrun = await _never_run(bench, files) if is_suspect and not score.killed else None
    # With no word from any probe, the tests may have run where probes cannot report, such as in a container.
    if reached or (unrun and reached is not None) or not any(file.statements for file in files):
        found.untested = tuple(stretch for file in files for stretch in _untested(file, reached or set()))
        found.tested = {file.code.path: lines for file in files if (lines := _tested(file, reached or set()))}
    if doubt := unrun or await _idle_loop(bench, found.tests, score) or _too_weak(bench.own, files, reached, score):
        found.doubts.append(doubt)


def _files(case: Case) -> list[_File]:
    """None at all if there are too many to hold in memory."""
    files: list[_File] = []
    for number, code in enumerate(changed_code.each_file(case.change)):
        if number == _MOST_FILES:
            return []
        changed = statements.on_lines(code.tree, code.lines)
        files.append(_File(code, {f"{number}-{at}": each for at, each in enumerate(changed)}))
    return files


def _reads_output(change: Change, test: str) -> bool:
    path = change.file_of(test)
    return path is not None and any(map(_READS_OUTPUT.search, change.written(path).text(test)))


def _without_repeats(own: Iterable[OwnTests]) -> list[OwnTests]:
    """A unit's own check and the whole suite often hold the same tests."""
    kept, known = list[OwnTests](), set[str]()
    for each in sorted(own, key=lambda each: -len(each.only.tests)):
        if not each.only.tests <= known:
            kept.append(each)
            known |= each.only.tests
    return kept


def _passes(own: OwnTests, ran: Ran | None) -> bool:
    """The exit code says nothing, since a linter or a coverage threshold may object to altered code."""
    return bool(ran and ran.tests and ran.result.exit_code is not None and all(map(ran.tests.passed, own.only.tests)))


async def _probe(bench: _Bench, files: Sequence[_File]) -> dict[str, frozenset[str]]:
    """The probes that the tests reach, by check. Empty if the tests do not pass with the probes in."""
    probed = {}
    for number, file in enumerate(files):
        if places := [(name, each.node) for name, each in file.statements.items() if each.takes_a_probe]:
            probed[file.code.path] = probes.probed(file.code.tree, number, places)
    hits = {}
    for own in bench.own if probed else ():
        ran = await bench.run("probe", own, probed)
        if not (ran and _passes(own, ran)):
            return {}
        hits[own.check.label] = ran.probes
    return hits


def _tested(file: _File, reached: set[str]) -> tuple[int, ...]:
    ran = (statement for name, statement in file.statements.items() if name in reached)
    return tuple(sorted({line + 1 for statement in ran for line in statement.lines}))


def _untested(file: _File, reached: set[str]) -> Iterator[Untested]:
    if _RUN_BY_HAND.search(file.code.path) and reached.isdisjoint(file.statements):
        return
    ran, idle = set[int](), set[int]()
    for name, statement in file.statements.items():
        (idle if statement.takes_a_probe and name not in reached else ran).update(statement.lines)
    for _, run_of_lines in groupby(enumerate(sorted(idle - ran)), key=lambda each: each[1] - each[0]):
        lines = [line for _, line in run_of_lines]
        yield Untested(file.code.path, lines[0] + 1, lines[-1] + 1)


def _chosen(files: Sequence[_File], reached: set[str] | None, most: int, reads_output: bool) -> list[_Mutant]:
    """One for a line before any line gets a second. A line that never runs needs none to show that it is untested."""
    by_line: dict[tuple[str, int], list[_Mutant]] = {}
    for file in files if most else ():
        idle = {
            each.node
            for name, each in file.statements.items()
            if reached and each.takes_a_probe and name not in reached
        }
        printing: dict[nodes.Node | None, dict[str, nodes.Node]] = {}  # by function, and then by probe
        mutants: list[tuple[str, Mutation]] = []
        for name, statement in file.statements.items():
            if statement.node in idle or (reached is not None and not reached):
                continue
            mutants += [(name, mutation) for mutation in mutations.of(statement, idle.__contains__)]
            if reads_output and (call := mutations.output_of(statement)):
                printing.setdefault(statement.function, {})[name] = call
        mutants += [(next(iter(calls)), mutations.of_printing([*calls.values()])) for calls in printing.values()]
        for name, mutation in mutants:
            is_new = _is_in_a_new_function(file.code, file.statements[name])
            by_line.setdefault((file.code.path, mutation.line), []).append(_Mutant(file, name, mutation, is_new))
    ranked, alike = [], Counter[tuple[nodes.Node | None, str]]()
    for number, of_line in enumerate(by_line.values()):
        for turn, mutant in enumerate(sorted(of_line, key=lambda each: each.mutation.rank)[:_MOST_A_LINE]):
            scattered = number * 0.618 % 1  # so that a long change is sampled all over
            # One untested run of similar lines must not fill the sample.
            alike[kind := (mutant.statement.function, mutant.mutation.change)] += 1
            order = turn, not mutant.is_in_new_function, alike[kind] > _MOST_ALIKE, mutant.mutation.rank > 1, scattered
            ranked.append((order, mutant))
    return [mutant for _, mutant in sorted(ranked, key=lambda each: each[0])[:most]]


def _is_in_a_new_function(code: ChangedCode, statement: Statement) -> bool:
    around = (node for node in statement.node.outwards() if node.type in nodes.FUNCTIONS)
    named = next((function for function in around if nodes.name_of(function)), None)
    return named is not None and code.is_new(named)


async def _mutate(bench: _Bench, mutants: Sequence[_Mutant], hits: Mapping[str, frozenset[str]]) -> _Score:
    score = _Score()
    for mutant in mutants:
        code, mutation = mutant.file.code, mutant.mutation
        files = {code.path: nodes.edited(code.tree.source, mutation.edits)}
        reaching = [own for own in bench.own if mutant.probe in hits.get(own.check.label, ())]
        fate, has_changed_something = score.survived, not mutation.reports
        for own in reaching or bench.own:
            if (ran := await bench.run("mutant", own, files)) is None:
                return score
            has_changed_something |= probes.ALTERED in ran.probes
            if _is_caught(own, ran):
                fate = score.killed
                break
            if not _passes(own, ran):
                fate = score.crashed
        if has_changed_something or fate is not score.survived:
            fate.append(mutant)
    return score


def _is_caught(own: OwnTests, ran: Ran) -> bool:
    """By an assertion, or by the very crash that the change repairs. Any test fails on some other crash."""
    messages = ran.tests.messages if ran.tests else {}
    repaired = {why.partition("\n")[0] for why in own.why_red if not _is_only_a_name(why)}
    for said in (messages.get(test, "") for test in ran.failed & own.only.tests):
        if not _is_a_crash(said) or (_AN_ERROR.match(said) and said.partition("\n")[0] in repaired):
            return True
    return False


def _is_a_crash(said: str) -> bool:
    first = said.partition("\n")[0]
    is_an_error = _AN_ERROR.match(first) and not (first.startswith("Error") and _AN_ASSERTION.search(first))
    return bool(is_an_error or _A_PANIC.search(said))


def _had_no_result(why_red: str) -> bool:
    """Then a test that takes any result at all would have been red too."""
    return _is_only_a_name(why_red) or _is_a_crash(why_red) or bool(_NO_RESULT.search(why_red.partition("\n")[0]))


def _is_only_a_name(why_red: str) -> bool:
    return not why_red or bool(_ONLY_A_NAME.search(why_red))


async def _never_run(bench: _Bench, files: Sequence[_File]) -> str | None:
    """The doubt, if the tests pass although every changed function throws."""
    throwing, named = {}, []
    for file in files:
        code = file.code
        functions = statements.functions_on(code.tree, code.lines | code.gaps)
        rewritten = {each.function for each in file.statements.values()}
        named += [(code, each) for each in functions if each in rewritten or code.is_new(each)]
        if functions:
            throwing[code.path] = probes.throwing(code.tree, functions)
    for own in bench.own if named else ():
        if not _passes(own, await bench.run("throwing", own, throwing)):
            return None
    if not named:
        return None
    code, first = named[0]
    names = listing([name for _, function in named if (name := one_line(nodes.name_of(function)))], 3)
    what = names or "the changed code"
    return f"{code.place(first.line)} is not tested: the new tests still pass if {what} does nothing but throw"


def _too_weak(own: Sequence[OwnTests], files: Sequence[_File], reached: set[str] | None, score: _Score) -> str | None:
    """Never of tests that told the old code's answer from the right one. New functions count, if there are any."""
    reasons = [why for each in own for why in each.why_red]
    if not all(map(_had_no_result, reasons)):
        return None
    everything = (score.killed, score.survived, score.crashed)
    is_about_new = any(each.is_in_new_function for mutants in everything for each in mutants)
    killed, survived, crashed = ([m for m in each if m.is_in_new_function or not is_about_new] for each in everything)
    tried = len(killed) + len(survived)
    # Tests that notice a wrong result do look at what they get, and need not pin down each step on the way to it.
    if any(each.is_a_wrong_result for each in killed):
        survived = [each for each in survived if each.mutation.rank <= 1]
    missed_lines = len({(each.file.code.path, each.mutation.line) for each in survived})
    # Tests that were red for a crash have noticed something, but perhaps only that the new code gets called.
    if not all(map(_is_only_a_name, reasons)) and (killed or not is_about_new):
        return None
    # One survivor among crashes may be chance, unless it is the very result that was wrong.
    is_clear = len(survived) > 1 or not crashed or any(each.mutation.rank == 0 for each in survived)
    if missed_lines > len(killed) and is_clear:
        first = min(survived, key=lambda each: each.mutation.rank)
        faults = count(tried, "deliberate fault")
        return (
            f"{first.file.code.place(first.mutation.line)} is only weakly tested: the new tests caught "
            f"{len(killed)} of {faults}, and missed this one ({first.survivor.change})"
        )
    return _barely_entered(files, reached, len(killed) - len(survived)) if reached and is_about_new else None


async def _idle_loop(bench: _Bench, tests: Sequence[str], score: _Score) -> str | None:
    """Mutants do not show this: one that puts something into an empty result is caught."""
    caught = (each.statement.function for each in score.killed if each.is_a_wrong_result)
    if any(function and nodes.name_of(function) for function in caught):  # a filter's callback does not count
        return None
    if not all(_is_only_a_name(why) or _WAS_A_STUB.search(why) for own in bench.own for why in own.why_red):
        return None
    looping, reached = LoopingTests(bench.case.change, tests), set[str]()
    probed = looping.probed()
    for own in bench.own if probed else ():
        ran = await bench.run("probe", own, probed)
        if not (ran and _passes(own, ran)):
            return None
        reached |= ran.probes
    return next(looping.doubts(reached), None)


def _barely_entered(files: Sequence[_File], reached: set[str], lead: int) -> str | None:
    """As when only the empty input is tested. Any mutant of the rest of such a function would survive."""
    ran, idle = list[Statement](), list[tuple[ChangedCode, Statement]]()
    for file in files:
        entered = {each.function for name, each in file.statements.items() if name in reached}
        for name, each in file.statements.items():
            if each.function in entered and _is_in_a_new_function(file.code, each):
                if name in reached:
                    ran.append(each)
                elif mutations.of(each):
                    idle.append((file.code, each))
    work = [(code, each) for code, each in idle if _does_work(each)]
    if len(idle) > lead and len(idle) >= max(3, 2 * len(ran)):
        (code, first), why = idle[0], "never get to most of its function"
    elif work and not any(map(_does_work, ran)):
        (code, first), why = work[0], "leave its function before they get there"
    else:
        return None
    return f"{code.place(first.node.line)} is only weakly tested: the new tests {why}"


def _does_work(statement: Statement) -> bool:
    """Is it more than a guard, which tests something and then raises, or returns a constant or an argument?"""
    node = nodes.bare(statement.node)
    if node.type in nodes.IFS or nodes.logs(node) or any(map(nodes.is_an_error, node.walk())):
        return False
    if node.type not in nodes.RETURNS:
        return literals.of(node) is None  # Rust needs no `return`
    given = nodes.parameters_of(statement.function) if statement.function else []
    return any(literals.of(each) is None and each.head not in given for each in node.children)
