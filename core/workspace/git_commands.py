"""Git commands that run the user's hooks or need their credentials. The caller runs them as supervised programs."""

from pathlib import Path


def commit(paths: Path, message: Path, *, only_edits: bool, amends: bool) -> list[str]:
    """It commits those paths only, whatever else is staged. Text stays in files."""
    # Git's housekeeping goes on in the background, where the keeper would cut it short.
    command = ["git", "--literal-pathspecs", "-c", "maintenance.auto=false", "-c", "gc.auto=0", "commit", "--quiet"]
    command += ["--cleanup=whitespace", f"--file={message}", "--only", f"--pathspec-from-file={paths}"]
    command += ["--pathspec-file-nul", *["--amend"] * amends]
    adds = 'git update-index --add --remove --replace -z --stdin < "$0" && exec "$@"'
    return command if only_edits else ["bash", "-c", adds, str(paths), *command]


def commit_all(message: str) -> list[str]:
    return ["git", "commit", "--all", f"--message={message}"]


def merge(commit: str, message: str | None = None) -> list[str]:
    """With no message, it only moves forward."""
    how = ["--no-edit", "-m", message] if message else ["--ff-only"]
    return ["git", "merge", "--no-autostash", "--no-overwrite-ignore", *how, commit]


def push(commit: str, branch: str) -> list[str]:
    return ["git", "push", "origin", f"{commit}:refs/heads/{branch}"]
