"""Which files a commit may hold, and the command that makes it."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PurePosixPath

from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import one_line
from loopboard.core.workspace import files
from loopboard.core.workspace.git import Git

_DEPENDENCIES = files.BYPRODUCTS | {"venv", "bower_components"}
_FEW = 50
_SAMPLES = (".example", ".sample", ".template")


def uncommitted(git: Git, *, untracked: bool) -> list[str]:
    return [path for path, _ in _status(git, untracked=untracked)]


def committable(git: Git, touched: Iterable[str]) -> dict[str, bool]:
    """Of the paths that workers touched, those that differ from HEAD, less secrets and dependencies.

    Each comes with whether it is a tracked file that was only edited.
    """
    paths, found = set(touched), dict[str, bool]()
    for path, how in _status(git, untracked=True, among=paths):
        if path in paths and not _stays_out(PurePosixPath(path)):
            found[path] = path not in found and how.strip() in ("M", "MM")
    return dict(sorted(found.items()))


def _status(git: Git, *, untracked: bool, among: Collection[str] = ()) -> list[tuple[str, str]]:
    """`among` only spares git from looking at every other file."""
    options = ("--porcelain", "-z", "--no-renames", f"--untracked-files={'all' if untracked else 'no'}")
    few = [f":(literal){path}" for path in among] if len(among) <= _FEW else []
    return [(entry[3:], entry[:2]) for entry in git.names("status", *options, "--", *few)]


def find(git: Git, tick: str, since: str | None) -> str | None:
    """A commit that this tick made before its runner died."""
    span = f"{since}..HEAD" if since else "HEAD"
    return git.text("rev-list", "-1", "-E", f"--grep=^Loopboard-Tick: {tick}$", span, "--", allow=(128,)) or None


def message(subject: str, unit: str, tick: str, file: str) -> str:
    trailers = {"Unit": unit, "Tick": tick, "Plan": file}
    return f"{subject}\n\n" + "".join(
        f"Loopboard-{key}: {one_line(value, 500)}\n" for key, value in trailers.items() if value
    )


def plan_files(git: Git, branch: str) -> set[str]:
    """The task files that commits on this branch were made for."""
    said = git.text("log", "--grep=^Loopboard-Plan: ", "--no-show-signature", "--format=%B", branch, "--")
    return {
        line.partition(": ")[2].strip() for line in said.split("\n") if line.lstrip().startswith("Loopboard-Plan: ")
    }


def is_tracked(git: Git, paths: Sequence[str]) -> bool:
    return bool(paths and git.run("ls-files", "--", *(f":(literal){path}" for path in paths[:100])))


def command(paths: Path, message: Path, *, only_edits: bool, amends: bool) -> list[str]:
    """It commits those paths only, whatever else is staged, and runs the user's hooks. Text stays in files."""
    # Git's housekeeping goes on in the background, where the keeper would cut it short.
    commit = ["git", "--literal-pathspecs", "-c", "maintenance.auto=false", "-c", "gc.auto=0", "commit", "--quiet"]
    commit += ["--cleanup=whitespace", f"--file={message}", "--only", f"--pathspec-from-file={paths}"]
    commit += ["--pathspec-file-nul", *["--amend"] * amends]
    adds = 'git update-index --add --remove --replace -z --stdin < "$0" && exec "$@"'
    return commit if only_edits else ["bash", "-c", adds, str(paths), *commit]


def _stays_out(path: PurePosixPath) -> bool:
    secret = (path.name == ".env" or path.name.startswith(".env.")) and not path.name.endswith(_SAMPLES)
    return secret or not _DEPENDENCIES.isdisjoint(path.parts)


def unstage(git: Git, paths: Iterable[str]) -> None:
    literal = [f":(literal){path}" for path in paths]
    git.run("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", paths=literal, allow=(1, 128))


def require_identity(git: Git) -> None:
    if not git.text("var", "GIT_COMMITTER_IDENT", allow=(128,)):
        remedy = "Set it with `git config user.name` and `git config user.email`, or pass --no-commit."
        raise BadInput("git does not know who you are, so it cannot commit", remedy)
