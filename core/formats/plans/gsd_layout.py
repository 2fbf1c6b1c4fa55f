"""Where GSD keeps its plans and summaries, and what their names say."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from loopboard.core.formats.plans import folders
from loopboard.core.model.text import one_line

Number = tuple[tuple[int, str], ...]  # `08.11b` is ((8, ""), (11, "b"))

NUMBER = r"[0-9]{1,9}[a-zA-Z]?(?:\.[0-9]{1,9}[a-zA-Z]?)*"
_PREFIX = re.compile(rf"(?:[A-Za-z]+-)?({NUMBER})(?:-({NUMBER}))?(?=-|$)")
_PHASE = re.compile(rf"(?:[A-Za-z]+-)?({NUMBER})(?:[-_ ](.*))?")
_FILE = re.compile(r"(?:(.*)-)?(PLAN|SUMMARY)(?:-([0-9]{1,9})(?:-[a-z0-9-]+)?)?\.(?:md|MD)")


@dataclass(frozen=True, slots=True)
class PlanFile:
    path: Path
    phase: Path
    id: str
    number: Number  # within its phase
    summaries: tuple[Path, ...]  # those that exist
    new_summary: Path


def number(text: str) -> Number:
    return tuple((int(digits), letter) for digits, letter in re.findall(r"([0-9]{1,9})([a-z]?)", text.lower()))


def phase_number(phase: Path) -> Number:
    return number(match[1]) if (match := _PHASE.fullmatch(phase.name)) else ()


def phase_title(phase: Path) -> str:
    match = _PHASE.fullmatch(phase.name)
    return one_line(f"Phase {match[1]}: {(match[2] or '').replace('-', ' ')}".rstrip(": ") if match else phase.name)


def planning_of(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if folder.name == ".planning"), None)


def is_plan(path: Path) -> bool:
    return bool((match := _FILE.fullmatch(path.name)) and match[2] == "PLAN")


def phase_of(plan: Path) -> Path:
    return plan.parent.parent if plan.parent.name == "plans" else plan.parent


def phases_in(folder: Path) -> list[Path]:
    """The phases that a folder stands for: itself, if it holds plans."""
    if folder.name == ".planning" or os.path.isdir(folder / "phases"):
        folder /= "phases"
    if any(map(is_plan, _files(folder))):
        return [phase_of(folder / "PLAN.md")]
    return sorted(filter(os.path.isdir, folders.children(folder)), key=phase_number)


def plans_in(phase: Path) -> list[PlanFile]:
    label = match[1] if (match := _PHASE.fullmatch(phase.name)) else phase.name
    named = [(path, match) for path in _files(phase) if (match := _FILE.fullmatch(path.name))]
    summaries: dict[Number | str, list[Path]] = {}
    for path, match in named:
        if match[2] == "SUMMARY":
            summaries.setdefault(_identity(match, label)[1], []).append(path)
    plans = [(path, match, *_identity(match, label)) for path, match in named if match[2] == "PLAN"]
    uses = Counter(key for *_, key in plans)
    found = []
    for path, match, name, key in plans:
        twin = path.with_name(f"{path.name[: match.start(2)]}SUMMARY{path.name[match.end(2) :]}")
        own = summaries.get(key, [])
        if uses[key] > 1:  # a shared prefix cannot say which plan a summary is for
            name, own = match[1] or name, [summary for summary in own if summary == twin]
        short = (match[1] or "").startswith(f"{name}-") and not match[3]
        new = path.with_name(f"{name}-SUMMARY.md") if short else twin
        found.append(PlanFile(path, phase, name, () if isinstance(key, str) else key, tuple(own), new))
    return sorted(found, key=lambda plan: plan.number)


def prefix(name: str) -> tuple[str, str | None] | None:
    """The one or two numbers that a name starts with."""
    return (match[1], match[2]) if (match := _PREFIX.match(name)) else None


def _files(phase: Path) -> list[Path]:
    return folders.children(phase) + folders.children(phase / "plans")


def _identity(match: re.Match[str], phase: str) -> tuple[str, Number | str]:
    """A file's id, and the key that a plan shares with its summary."""
    first, second = prefix(match[1] or "") or (match[3], None)
    if first and second:
        return f"{first}-{second}", number(second)
    if first and (match[3] or number(first) != number(phase)):
        return f"{phase}-{first}", number(first)
    if match[1] and not first:
        return f"{phase}-{match[1]}", match[1]
    return phase, number(first or "")
