"""From what the person typed to a contract. Nothing here writes a file or runs a command of the project's."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from loopboard.core.agents import AGENTS, COMMAND
from loopboard.core.formats import FORMATS, goal
from loopboard.core.formats.source import Format, Source
from loopboard.core.model.contract import AgentChoice, Budget, Check, Contract, Options, Plan
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import listing, nearest, one_line
from loopboard.core.store.home import LoopHome, Project, find_project, find_repository
from loopboard.core.workspace import assets, commits, scripts, survey
from loopboard.core.workspace.git import Git


def locate(options: Options) -> tuple[Format, Path] | None:
    """The source file and its format. None for `--goal`."""
    if options.goal is not None:
        if options.paths:
            raise BadInput("both a file and --goal were given", "Give one: a LOOP.md has its own goal.")
        if not options.goal.strip() or not options.verify:
            cause = "--goal needs --verify" if options.goal.strip() else "--goal is empty"
            raise BadInput(
                cause, "Say what must be true and which command decides: --goal 'Tests pass' --verify 'npm test'."
            )
        return None
    if len(options.paths) != 1:
        cause = "more than one source was given" if options.paths else "there is nothing to run"
        raise BadInput(cause, _how_to_name_a_source())
    path = Path(options.paths[0])
    for candidate in (path, find_project(Path.cwd()).root / "loops" / path.name):
        for kind in FORMATS.values():
            if (os.path.exists(candidate) or candidate is path) and (found := kind.recognise(candidate)):
                return kind, found.parent.resolve() / found.name
        if path.exists() or path.parent != Path.cwd():
            break
    cause = "this is not a LOOP.md, nor a folder that holds one" if path.exists() else "no such file or folder"
    raise BadInput(cause, _how_to_name_a_source(), file=path)


def loop_name(options: Options) -> str:
    if options.name is not None:
        if not re.fullmatch(r"[^\W_][\w-]{0,63}", options.name):
            cause = f"--name `{one_line(options.name)}` is not a usable name"
            raise BadInput(cause, "Use up to 64 letters, digits, hyphens and underscores.")
        return options.name
    located = locate(options)
    return located[0].name(located[1]) if located else goal.name(options.goal or "")


def read_source(options: Options, located: tuple[Format, Path] | None) -> Source:
    """The source, with the checks and assets that the flags add to it."""
    if any(not text.strip() for text in (*options.verify, *options.assets)):
        raise BadInput("--verify or --assets is empty", "Give it a value. Is a shell variable unset?")
    if options.no_assets and options.assets:
        raise BadInput("--assets and --no-assets contradict each other", "Give one.")
    source = located[0].read(located[1]) if located else goal.read(options.goal or "", loop_name(options))
    added = tuple(Check(command) for command in options.verify)
    units = tuple(structs.replace(unit, checks=unit.checks + added) for unit in source.plan.units)
    declared = tuple(dict.fromkeys(source.plan.assets + options.assets))
    return replace(source, plan=structs.replace(source.plan, units=units, assets=declared))


def draft(options: Options) -> tuple[Contract, LoopHome]:
    source = read_source(options, locate(options))
    target = _target(options, source)
    repository = find_repository(target)
    if repository and target != repository and Git(repository).ignored([f"{target.relative_to(repository)}/"]):
        repository = None  # git cannot see into it, so it needs snapshots of its own
    root = repository or target
    protected, about_assets = choose_assets(options, source, target, root)
    budget = Budget(source.default_ticks).under(source.limits).under(options.limits)
    warnings = [*source.warnings, *about_assets]
    if source.path and not (source.limits.max_ticks or options.limits.max_ticks):
        warnings.append(f"No tick limit is given, so the default of {budget.max_ticks} applies.")
    if source.stop.green_runs > budget.max_ticks:
        warnings.append(f"`green-runs: {source.stop.green_runs}` cannot be reached in {budget.max_ticks} ticks.")
    if (root / ".gitmodules").exists():
        warnings.append("Changes inside submodules are not snapshotted, undone, committed or counted as progress.")
    no_commits = options.commit and why_no_commits(repository, source.path)
    if no_commits:
        warnings.append(f"No commits will be made: {no_commits}.")
    stop = structs.replace(
        source.stop,
        progress_paths=_inside(root, *(target / path for path in source.stop.progress_paths)),
        not_progress=_inside(root, source.scratch),
    )
    contract = Contract(
        loop=loop_name(options),
        mission=source.mission,
        format=source.format,
        source=str(source.path) if source.path else None,
        target=str(target),
        root=str(root),
        plan=source.plan,
        assets=protected,
        budget=budget,
        scripts=find_scripts(source.plan, target, root),
        stop=stop,
        agent=choose_agent(options),
        in_git=repository is not None,
        commits=options.commit and not no_commits,
        own_paths=_inside(root, source.log),
        log=str(source.log) if source.log else None,
        source_limits=source.limits,
        options=options,
        warnings=tuple(warnings),
    )
    if re.search("[\ud800-\udfff]", f"{target} {source.path}"):
        raise BadInput("this path is not valid UTF-8", "Rename the folder.", file=target)
    return contract, project_of(target).home(contract.loop)


def project_of(target: Path) -> Project:
    here = Path.cwd()
    return find_project(
        target, fallback=here if here in target.parents and os.access(here, os.W_OK) and here.parents else None
    )


def choose_agent(options: Options) -> AgentChoice | None:
    """None if none is named and none is installed."""
    named = [name for name, agent in AGENTS.items() if agent.program]
    if options.agent_cmd is not None:
        if options.agent or not options.agent_cmd.strip():
            cause = "both --agent and --agent-cmd were given" if options.agent else "--agent-cmd is empty"
            raise BadInput(cause, "Give either an agent's name or a shell command.")
        return AGENTS[COMMAND].choose(options, os.environ)
    if options.agent is not None and options.agent not in named:
        close = nearest(options.agent, named)
        remedy = f"Did you mean `{close}`? " if close and "," not in options.agent else ""
        remedy += f"This version drives {listing(named)}, and any other CLI through --agent-cmd."
        raise BadInput(f"unknown agent `{one_line(options.agent)}`", remedy)
    name = options.agent or next((name for name in named if shutil.which(AGENTS[name].program or "")), None)
    return AGENTS[name].choose(options, os.environ) if name else None


def choose_assets(options: Options, source: Source, target: Path, root: Path) -> tuple[tuple[str, ...], list[str]]:
    """The assets relative to the root, and what the person should be told about them."""
    if options.no_assets:
        return (), ["Running unprotected (--no-assets): files that the checks judge with are not put back."]
    if source.plan.assets:
        return tuple(_asset(source, declared, target, root) for declared in source.plan.assets), []
    if found := survey.usual_assets(target, source.plan.commands):
        return _inside(root, *(target / path for path in found)), [
            f"No assets are declared, so the usual test paths are protected: {listing(found, 12)}."
        ]
    if source.needs_assets:
        raise BadInput(
            f"the check declares no assets, and {target} has no test files, so a worker could rewrite its own judge",
            "List what the check judges with, as in `verify: {run: npm test, assets: [test]}`, "
            "or pass --no-assets to run unprotected.",
            file=source.path,
            line=source.lines.get("verify"),
        )
    warning = (
        "No assets are declared and no tests were found, so the check is unprotected. Name its files with --assets."
    )
    return (), [warning] if source.plan.commands else []


def find_scripts(plan: Plan, target: Path, root: Path) -> tuple[str, ...]:
    return _inside(root, *(target / path for path in scripts.judging_scripts(target, plan.commands)))


def why_no_commits(repository: Path | None, source: Path | None) -> str | None:
    if repository is None:
        return "the target is not in a git repository"
    dirty = [path for path in commits.uncommitted(Git(repository), untracked=False) if repository / path != source]
    return f"tracked files have uncommitted changes ({listing(dirty)})" if dirty else None


def _asset(source: Source, declared: str, target: Path, root: Path) -> str:
    inside = _inside(root, target / declared)
    if not inside:
        cause, remedy = f"lies outside the working tree {root}", "Name a path inside it, or pass another --target."
    elif (root / inside[0]) in (target, *target.parents):
        cause, remedy = "is the whole target, so no work could last", "Name only what the check judges with."
    elif not assets.exists(root, inside[0]):
        close = nearest(declared, os.listdir(target))
        remedy = (
            f"Did you mean `{close}`?"
            if close
            else "Assets are relative to the target. Mend the path, or pass --target."
        )
        cause = f"does not exist in {target}"
    else:
        return inside[0]
    line = source.lines.get(declared)
    raise BadInput(f"the asset `{one_line(declared)}` {cause}", remedy, file=source.path if line else None, line=line)


def _target(options: Options, source: Source) -> Path:
    if options.target is not None:
        if not os.path.isdir(options.target):
            raise BadInput("--target is not a folder", "Name the folder to work in.", file=options.target)
        return Path(options.target).resolve()
    if source.path is None:
        return Path.cwd()
    folder = source.path.parent
    declared = [os.path.normpath(path) for path in source.plan.assets]
    if declared and all(not os.path.isabs(path) and assets.exists(folder, path) for path in declared):
        return folder
    return find_repository(folder) or (folder.parent.parent if folder.parent.name == "loops" else _holder(folder))


def _holder(folder: Path) -> Path:
    return Path.cwd() if Path.cwd() in folder.parents else folder


def _inside(root: Path, *paths: Path | None) -> tuple[str, ...]:
    """Those of the paths that lie in the root, relative to it. A link is followed unless it is the last part."""
    normal = [Path(os.path.normpath(path)) for path in paths if path]
    real = [Path(os.path.realpath(path.parent), path.name) for path in normal]
    return tuple(str(path.relative_to(root)) for path in real if path.is_relative_to(root))


def _how_to_name_a_source() -> str:
    root = find_project(Path.cwd()).root
    found = [os.path.relpath(path) for kind in FORMATS.values() for path in kind.find(root)]
    here = f" This project has {listing(found)}." if found else " `loopboard init` writes one."
    return f"Name one LOOP.md, or pass --goal with --verify.{here}"
