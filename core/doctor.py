"""What this machine has of the things that loopboard needs. A program is asked for its version, and nothing else."""

import asyncio
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import dataclass
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path

from watchfiles import awatch

from loopboard.core.agents import ACP_AGENTS, AGENTS, adapter
from loopboard.core.engine.contract import crew
from loopboard.core.engine.programs.notifications import INSTALL_APPRISE
from loopboard.core.engine.verify import preflight
from loopboard.core.formats.settings import Settings, read_settings
from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.errors import BadInput
from loopboard.core.model.notify import ANSWERS, TOKEN, Notify
from loopboard.core.model.options import CrewOptions, Options
from loopboard.core.model.text import listing, one_line
from loopboard.core.process import sandbox
from loopboard.core.process.ntfy import Topic, Unreachable
from loopboard.core.process.supervised import KeeperFailed, Program, Supervised
from loopboard.core.store.home import Project, find_repository
from loopboard.core.workspace.repository import Repository

VERSION_PATIENCE = 15.0  # seconds; Gemini CLI needs several on a busy machine
_EVENT_PATIENCE = 3.0
_OLDEST_GIT = "2.31"  # for `rev-parse --path-format` and GIT_CONFIG_COUNT
_BUILT_IN = AGENTS | ACP_AGENTS
_INSTALL = "Install it with your system's package manager."


class Health(StrEnum):
    OK = "ok"
    ABSENT = "absent"  # and not needed
    WARNING = "warning"
    FAILED = "failed"  # no run can start


@dataclass(frozen=True, slots=True)
class Finding:
    name: str
    health: Health
    detail: str
    remedy: str = ""
    version: str | None = None
    tested: str | None = None
    billing: str | None = None


@dataclass(frozen=True, slots=True)
class _Mention:
    choice: AgentChoice
    place: str  # in the settings
    is_essential: bool


def examine(project: Project) -> list[Finding]:
    reading, settings = _settings(project.root)
    options = settings.options
    named = {mention.choice.name for mention in _mentions(options)}
    others = [name for name in ACP_AGENTS if name not in options.agents and (name in named or _is_installed(name))]
    with ThreadPoolExecutor(len(_BUILT_IN) + 5) as pool:
        basics = [pool.submit(look) for look in (_git, _bash, _keeper, _tmux, lambda: _file_events(project))]
        agents = list(pool.map(lambda name: _agent(name, options, project.root), [*crew.BUILT_IN, *others]))
        findings = [*(basic.result() for basic in basics), reading, *_asked_for(settings, project.root), *agents]
    if all(finding.health is not Health.FAILED for finding in findings):
        findings += _project(project, options)
    for name, declared in options.agents.items():  # its command may come from the project, so it is not tried
        choice = AgentChoice(name, declared.command, declared=declared, acp=declared.acp)
        billing = _billing(choice, options, project.root) or None
        findings.append(Finding(name, Health.OK, "declared in the settings, and not tried", billing=billing))
    if not (options.agent_command or options.agents or others) and not any(map(_is_installed, crew.BUILT_IN)):
        remedy = "Install one of them, or use --agent-cmd. `loopboard demo` needs none."
        findings.append(Finding("agents", Health.WARNING, "none is installed", remedy))
    return findings


def _git() -> Finding:
    version, problem = _version("git", "--version")
    if version is None:
        return Finding("git", Health.FAILED, problem, _INSTALL)
    if _numbers(version) < _numbers(_OLDEST_GIT):
        return Finding("git", Health.FAILED, f"{version} is too old", f"Install {_OLDEST_GIT} or later.", version)
    return Finding("git", Health.OK, version, version=version)


def _bash() -> Finding:
    version, problem = _version("bash", "--version")
    if version is None:
        return Finding("bash", Health.FAILED, f"{problem}; it runs every check", _INSTALL)
    return Finding("bash", Health.OK, version, version=version)


def _keeper() -> Finding:
    version = platform.python_version()
    try:
        with tempfile.TemporaryDirectory() as folder:
            problem = asyncio.run(_try_a_keeper(Path(folder)))
    except KeeperFailed as error:
        problem = error.cause
    except OSError as error:
        problem = f"it cannot start: {error}"
    if problem:
        return Finding("keeper", Health.FAILED, problem, "Fix that, or install loopboard with another Python.", version)
    return Finding("keeper", Health.OK, f"it starts and ends programs, on Python {version}", version=version)


async def _try_a_keeper(folder: Path) -> str:
    """What went wrong. The program leaves a child behind, so that ending one is tried too."""
    argv = ("/bin/sh", "-c", '"$0" -I -S -c "import time; time.sleep(5)" &', sys.executable)
    program = Program(argv, folder, os.environ, folder / "out", folder / "exit")
    kept = Supervised(program, folder.name)
    await kept.ended_within(VERSION_PATIENCE)
    ended = await kept.close()
    if ended and ended.code == 0:
        return ""
    return f"it could not run /bin/sh: {one_line(program.out.read_text(errors='replace')) or 'it did not answer'}"


def _tmux() -> Finding:
    version, problem = _version("tmux", "-V")
    if version is None:
        return Finding("tmux", Health.WARNING, f"{problem}; the board works without it, in any terminal", _INSTALL)
    return Finding("tmux", Health.OK, version, version=version)


def _settings(root: Path) -> tuple[Finding, Settings]:
    try:
        settings = read_settings(root)
        crew.lineups(settings.options, settings, str(root))
    except BadInput as error:
        detail, _, remedy = str(error).partition("\n")
        return Finding("settings", Health.FAILED, detail, remedy.strip() or "Fix that file."), Settings()
    files = ", ".join(map(str, settings.files))
    return Finding("settings", Health.OK, files or "none, so the defaults apply"), settings


def _project(project: Project, options: Options) -> Iterator[Finding]:
    """What would open an `environment` gate here."""
    problems = list(
        preflight.of_commands(project.root, options.verify, None if options.wrap else os.environ.get("PATH", ""))
    )
    if find_repository(project.root):
        problems += preflight.of_repository(Repository(project.root), commits=True, in_place=not options.worktree)
    return (Finding("project", Health.WARNING, problem.cause, problem.remedy) for problem in problems)


def _asked_for(settings: Settings, root: Path) -> Iterator[Finding]:
    """What is needed only because the settings say so."""
    if settings.options.sandbox:
        try:
            sandbox.require()
            yield Finding("sandbox", Health.OK, "bubblewrap works")
        except BadInput as error:
            yield Finding("sandbox", Health.FAILED, error.cause, error.remedy)
    if settings.notify.urls and find_spec("apprise") is None:
        detail = "not installed, so nothing is sent to `notify.urls`"
        yield Finding("apprise", Health.WARNING, detail, INSTALL_APPRISE)
    if settings.notify.ntfy:
        yield asyncio.run(_ntfy(settings.notify, is_own=not settings.notify.foreign_ntfy))


async def _ntfy(notify: Notify, *, is_own: bool) -> Finding:
    assert notify.ntfy
    topic = Topic(notify.ntfy, os.environ.get(TOKEN) if is_own else None)
    grant = f"Give it access with `ntfy access USER TOPIC read-write`, and set {TOKEN} to that user's token."
    steps = [(topic.try_to_connect, "the server cannot be reached", "Check `notify.ntfy`, and that the server is up.")]
    if is_own or not os.environ.get(TOKEN):
        steps.append((lambda: topic.try_to_read(answers=False), "the topic cannot be used", grant))
    if notify.answers:
        steps.append((lambda: topic.try_to_read(answers=True), f"TOPIC{ANSWERS} cannot be read", grant))
        remedy = f"A button carries no token. On the server, run `ntfy access everyone TOPIC{ANSWERS} write-only`."
        steps.append((topic.try_a_button, "the buttons would not work", remedy))
    async with AsyncExitStack() as stack:
        stack.push_async_callback(topic.close)
        for step, problem, remedy in steps:
            try:
                await step()
            except Unreachable as error:
                return Finding("ntfy", Health.WARNING, f"{problem} ({error})", remedy)
    answers = "; whoever can read the topic can answer your gates" if notify.answers else ""
    return Finding("ntfy", Health.OK, f"the server answers{answers}")


def _file_events(project: Project) -> Finding:
    """Tried beside the ledgers, since it is the file system that decides."""
    beside = project.state.parent
    try:
        with tempfile.TemporaryDirectory(
            prefix=".loopboard-", dir=beside if os.access(beside, os.W_OK) else None
        ) as at:
            problem = "" if asyncio.run(_notices_a_write(Path(at))) else "none arrive here"
    except (OSError, RuntimeError) as error:
        problem = one_line(str(error))
    if not problem:
        return Finding("file events", Health.OK, "they arrive")
    remedy = "Keep the project on a local disk. On Linux, raise fs.inotify.max_user_watches and max_user_instances."
    return Finding("file events", Health.WARNING, f"{problem}; the board will be slower to follow", remedy)


async def _notices_a_write(folder: Path) -> bool:
    # Without force_polling=False, watchfiles would poll on WSL and the answer would always be yes.
    watch = awatch(folder, watch_filter=None, force_polling=False, rust_timeout=100, yield_on_timeout=True)
    with suppress(TimeoutError):
        async with asyncio.timeout(_EVENT_PATIENCE), aclosing(watch):
            async for changes in watch:
                if changes:
                    return True
                (folder / "probe").write_text("probe")
    return False


def _agent(name: str, options: Options, root: Path) -> Finding:
    agent, tested = _BUILT_IN[name], _BUILT_IN[name].tested
    mentions = [mention for mention in _mentions(options) if mention.choice.name == name]
    if not _is_installed(name):
        if not mentions:
            return Finding(name, Health.ABSENT, "not installed", agent.install_hint, tested=tested)
        places = listing([f"`{mention.place}`" for mention in mentions], 3)
        health = Health.FAILED if any(mention.is_essential for mention in mentions) else Health.WARNING
        detail = f"not installed, and the settings name it under {places}"
        return Finding(name, health, detail, agent.install_hint, tested=tested)
    model = mentions[0].choice.model if mentions else None
    billing = _billing(AgentChoice(name, model=model, acp=name in ACP_AGENTS), options, root)
    version, problem = _version(agent.program or name, "--version")
    if version is None:
        return Finding(name, Health.WARNING, problem, agent.install_hint, None, tested, billing)
    if version == tested:
        return Finding(name, Health.OK, f"{version}, as tested", "", version, tested, billing)
    older = _numbers(version) < _numbers(tested)
    detail = f"{version}, {'older' if older else 'newer'} than the tested {tested}"
    remedy = f"Update it to {tested}." if older else f"If its workers are misread, install {tested}."
    return Finding(name, Health.WARNING, detail, remedy, version, tested, billing)


def _mentions(options: Options) -> Iterator[_Mention]:
    places = {
        "agent": CrewOptions(options.agent, options.model),
        **{f"roles.{role}": given for role, given in options.roles.items()},
        **{f"units.{unit}": given for unit, given in options.units.items()},
    }
    for place, given in places.items():
        for rank, spelt in enumerate((given.agent or "").split(",")):
            name, _, model = (part.strip() for part in spelt.partition(":"))
            choice = AgentChoice(name, model=(None if rank else given.model) or model or None)
            # A run does without a fallback, and may never come to another role or to a unit.
            yield _Mention(choice, place, is_essential=rank == 0 and place in ("agent", "roles.build"))


def _is_installed(name: str) -> bool:
    return shutil.which(_BUILT_IN[name].program or name) is not None


def _billing(named: AgentChoice, options: Options, root: Path) -> str:
    env = {**os.environ, "PWD": options.target or str(root)}
    return adapter(named).choose(named, env, withhold_key=bool(options.withhold_key)).billing


def _version(program: str, flag: str) -> tuple[str | None, str]:
    """Its version, or why there is none."""
    path = shutil.which(program)
    if path is None:
        return None, "not installed"
    # Away from the project, whose configuration a CLI might run, and into a file, which no stray child can hold up.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as away, tempfile.TemporaryFile() as out:
        try:
            process = subprocess.Popen(
                [os.path.abspath(path), flag],
                cwd=away,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            return None, f"it cannot start: {error.strerror}"
        try:
            code = process.wait(VERSION_PATIENCE)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            return None, f"`{program} {flag}` did not answer in {VERSION_PATIENCE:g} seconds"
        out.seek(0)
        match = re.search(rb"\d{1,9}(?:\.\d{1,9})+", out.read(4096))
    if code or not match:
        return None, f"`{program} {flag}` {f'exited {code}' if code else 'gave no version'}"
    return match[0].decode(), ""


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
