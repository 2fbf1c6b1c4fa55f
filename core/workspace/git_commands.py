"""Git commands that run the user's hooks or need their credentials. The caller runs them as supervised programs."""

import json
from contextlib import suppress
from pathlib import Path


def _commit(message: Path, amends: bool) -> list[str]:
    # Git's housekeeping goes on in the background, where the keeper would cut it short.
    command = ["git", "--literal-pathspecs", "-c", "maintenance.auto=false", "-c", "gc.auto=0", "commit", "--quiet"]
    return [*command, "--cleanup=whitespace", f"--file={message}", *["--amend"] * amends]


def commit_tree(tree: str, head: str, message: Path, *, amends: bool) -> list[str]:
    """It commits exactly that tree, through an index of its own, if HEAD is still there."""
    script = """export GIT_INDEX_FILE=$(git rev-parse --absolute-git-dir)/index.loopboard-commit
trap 'rm -f "$GIT_INDEX_FILE"' EXIT
git read-tree "$0" && [ "$(git rev-parse -q --verify HEAD)" = "$1" ] && "${@:2}\""""
    return ["bash", "-c", script, tree, head, *_commit(message, amends)]


def refusing_hook(trace: str) -> tuple[str, int] | None:
    """The hook that failed and its exit code, from the events that GIT_TRACE2_EVENT has git write."""
    hooks = {}
    for line in trace.splitlines():
        with suppress(ValueError, LookupError):
            event = json.loads(line)
            child = event["sid"], event["child_id"]
            if (
                event["event"] == "child_start" and event.get("hook_name") and "/" not in event["sid"]
            ):  # not a hook's git
                hooks[child] = event["hook_name"]
            elif event["event"] == "child_exit" and event["code"] and child in hooks:
                return hooks[child], event["code"]
    return None


def commit(paths: Path, message: Path, *, only_edits: bool, amends: bool) -> list[str]:
    """It commits those paths only, whatever else is staged. Text stays in files."""
    command = [*_commit(message, amends), "--only", f"--pathspec-from-file={paths}", "--pathspec-file-nul"]
    adds = 'git update-index --add --remove --replace -z --stdin < "$0" && exec "$@"'
    return command if only_edits else ["bash", "-c", adds, str(paths), *command]


def commit_all(message: str) -> list[str]:
    return ["git", "commit", "--all", f"--message={message}"]


def init_submodule(name: str, path: str, local: Path | None) -> list[str]:
    """From the user's own clone of it, if they have one: that needs no network, and has commits that are not pushed."""
    source = ["-c", f"submodule.{name}.url={local}", "-c", "protocol.file.allow=always"] if local else []
    return ["git", "--literal-pathspecs", *source, "submodule", "--quiet", "update", "--init", "--", path]


def push(commit: str, branch: str) -> list[str]:
    return ["git", "push", "origin", f"{commit}:refs/heads/{branch}"]


def fetch(branch: str, ref: str) -> list[str]:
    options = ["--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"]
    return ["git", "fetch", *options, "origin", f"+refs/heads/{branch}:{ref}"]
