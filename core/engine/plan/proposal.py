"""Reading a planner's answer as a run would read it, and writing a valid plan to the user's checkout."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from loopboard.core import ecosystems, formats
from loopboard.core.engine.plan import own_checks, sources
from loopboard.core.engine.programs import workers
from loopboard.core.engine.run.journal import Journal
from loopboard.core.formats import idea
from loopboard.core.formats.plans import document
from loopboard.core.formats.source import Source
from loopboard.core.missions import planning
from loopboard.core.model import memory
from loopboard.core.model.contract import Contract
from loopboard.core.model.errors import BadInput
from loopboard.core.model.events import PlanProposed
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.model.text import one_line, plain
from loopboard.core.process import bash_syntax

FORMAT, _WORDS_IN_A_NAME, _LONGEST = "tasks", 8, 200_000
_FENCED = re.compile(r"(?ms)\A(?:(?!^#).)*?^(`{3,})(?:markdown|md)?[ \t]*\n(\s*#.*)^\1[ \t]*$")
_NO_TASKS = "it has no task. Each is a section with a heading such as `### Task 1: title`"


def destination(contract: Contract, state: LoopState) -> Path:
    """Where the plan is to go. Raises if the user named a place that will not do."""
    if (out := contract.chosen.out) is None:
        words = re.findall(r"[^\W_]{1,20}", idea.headline(contract.options.idea or "").lower())
        slug = "-".join(words[:_WORDS_IN_A_NAME])[:60] or "plan"
        usual = Path(contract.origin_target, "docs/plans", f"{time.strftime('%Y-%m-%d')}-{slug}.md")
        return next(path for path in _numbered(usual) if _may_replace(path, state.written_plan))
    path = Path(out).parent.resolve() / Path(out).name
    if not path.is_relative_to(contract.origin) or ".git" in path.relative_to(contract.origin).parts:
        raise BadInput("--out is not in this project's checkout", "Name a file inside it.", file=path)
    if path.suffix.lower() not in (".md", ".markdown"):
        raise BadInput("--out is not a Markdown file", "Give it a name that ends in .md.", file=path)
    if not _may_replace(path, state.written_plan):
        raise BadInput("this file exists, and is not as `plan` wrote it", "Name another with --out.", file=path)
    return path


def take(journal: Journal, tick: Tick) -> None:
    """The file comes before its event, and writing it again after a crash changes nothing."""
    if tick.proposal or (worker := planning.seat(tick).worker) is None:
        return
    message = plain(workers.final_message(journal, worker))
    if len(message) > _LONGEST:  # only the end of a much longer one is kept, so tasks could vanish
        journal.append(PlanProposed(tick.id, errors=(f"it is longer than {_LONGEST:,} characters",)))
        return
    text = _plan_in(message)
    draft = journal.home.path / journal.keep(f"plans/{tick.id}.md", text)
    reader, contract = formats.reader(FORMAT), journal.run.contract
    if not reader.recognise([draft]):
        questions = memory.questions_in(message)
        journal.append(PlanProposed(tick.id, questions, () if questions else (_NO_TASKS,)))
        return
    try:
        source = sources.with_options(reader.read([draft], Path(contract.origin_target)), contract.chosen)
    except BadInput as error:
        place = f"line {error.line}: " if error.line else ""
        journal.append(PlanProposed(tick.id, errors=(f"{place}{error.cause}. {error.remedy}".strip(),)))
        return
    if errors := tuple(_errors(source, draft)):
        journal.append(PlanProposed(tick.id, errors=errors[:20]))
        return
    file, outline = _write(journal, tick, draft), tuple(_outline(source, contract))
    journal.append(PlanProposed(tick.id, (), (), str(file), digest(draft), outline, len(source.plan.units)))


def outline_of(file: Path, contract: Contract) -> tuple[int, tuple[str, ...]]:
    """How many tasks the plan now has, and its lines for the gate."""
    source = sources.with_options(formats.reader(FORMAT).read([file], Path(contract.origin_target)), contract.chosen)
    return len(source.plan.units), (*_outline(source, contract), *source.warnings)


def _plan_in(message: str) -> str:
    """Without a fence around it all, and without what the planner said before its first heading."""
    text = fenced[2] if (fenced := _FENCED.match(message)) else message
    title = re.search(r"(?m)^# ", text)
    is_first = title and not re.search(r"(?m)^(?:#|```)", text[: title.start()])
    return text[title.start() if title and is_first else 0 :].strip() + "\n"


def _errors(source: Source, draft: Path) -> Iterator[str]:
    """What a user's own plan would only be warned of, since nobody may ever read this one."""
    for warning in source.warnings:
        yield warning.replace(f"{draft.name}:", "line ", 1).removesuffix(" To run it anyway, pass it with --verify.")
    for unit in source.plan.units:
        if unit.marked:
            yield f"Task {unit.id} is marked as done"
        for command in (check.command for check in unit.checks if check.command and not check.project_wide):
            if why := bash_syntax.error_in(command):
                yield f"Task {unit.id}: `{one_line(command)}` is not valid shell: {why}"


def _outline(source: Source, contract: Contract) -> Iterator[str]:
    """Every command is given whole, since a yes runs it."""
    chosen, target = contract.chosen, Path(contract.target)
    found = own_checks.of(contract)
    setup = ecosystems.usual_setup(target, Path(contract.root)) if chosen.setup is None else chosen.setup
    for unit in source.plan.units:
        after = f" (after {', '.join(unit.needs)})" if unit.needs else ""
        yield f"- Task {unit.id}: {unit.title}{after}"
        own = [check.command for check in unit.checks if check.command and not check.project_wide]
        yield from [f"    check: {command}" for command in own] or ["    it has no check of its own"]
    yield from (f"Every task is also checked with: {command}" for command in chosen.verify)
    for check in found.checks:
        condition = "" if check.judges_behaviour else ", if it passes before the work"
        yield f"Every task is also checked with: {check.label}{condition}"
    yield from (f"Not used: {each.name}, because {each.reason}" for each in found.unused)
    yield from (f"The worktree is set up with: {command}" for command in setup if chosen.worktree)
    yield from (f"This service runs during the checks: {service.run}" for service in chosen.services)


def _write(journal: Journal, tick: Tick, draft: Path) -> Path:
    """A revision replaces the file that this run wrote. The user's edits to it were in the planner's prompt."""
    earlier, usual = journal.state.written_plan, Path(journal.run.contract.source or "")
    if earlier and earlier.file and any(each.id == earlier.tick for each in journal.run.ticks):
        path = Path(earlier.file)
        if path.is_file() and digest(path) not in (earlier.digest, digest(draft)):
            kept = shutil.copyfile(path, draft.with_name(f"{tick.id}-yours.md"))
            journal.note(f"The plan as you had edited it is kept in {kept}.")
    else:
        path = next(each for each in _numbered(usual) if _may_replace(each, earlier) or digest(each) == digest(draft))
    path.parent.mkdir(parents=True, exist_ok=True)
    document.replace(path, draft.read_bytes())
    return path


def _may_replace(path: Path, written: PlanProposed | None) -> bool:
    return not os.path.lexists(path) or bool(written and (written.file, written.digest) == (str(path), digest(path)))


def _numbered(path: Path) -> Iterator[Path]:
    return (path if number == 1 else path.with_stem(f"{path.stem}-{number}") for number in count(1))


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
