"""What a new worktree of a project runs to get its dependencies."""

import os
from pathlib import Path

from loopboard.core.workspace import files, omissions

_SETUP = {
    "package-lock.json": "npm ci",
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "uv.lock": "uv sync --frozen",
    "poetry.lock": "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install",
    "Gemfile.lock": "bundle install",
    "composer.lock": "composer install",
}


_NODE = ("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock")
_PYTHON = ("uv.lock", "poetry.lock")


def usual_setup(target: Path, root: Path) -> tuple[str, ...]:
    """From the nearest lockfile of each kind. A package of a monorepo has its lockfile further up."""
    locked = _nearest(target, root)
    commands = [_in(folder, target, _SETUP[lockfile]) for folder, lockfile in locked]
    has_lock = any(lockfile in _NODE for _, lockfile in locked)
    installed = (
        up for up in _upwards(target, root) if (up / "package.json").exists() and (up / "node_modules").is_dir()
    )
    if not has_lock and (folder_with_modules := next(installed, None)):
        commands.append(_in(folder_with_modules, target, "npm install --no-package-lock"))
    return tuple(commands)


def lockfiles(target: Path, root: Path) -> tuple[str, ...]:
    """Where they are, or would be."""
    return files.inside(root, *(up / name for up in _upwards(target, root) for name in (*_SETUP, "requirements.txt")))


def makes_virtualenv(target: Path, root: Path) -> bool:
    return any(lockfile in _PYTHON for _, lockfile in _nearest(target, root))


def is_manifest(path: str) -> bool:
    """Might a change to it mean other dependencies?"""
    return os.path.basename(path) in (*_SETUP, *omissions.MANIFESTS)


def _nearest(target: Path, root: Path) -> list[tuple[Path, str]]:
    found = ((next((up for up in _upwards(target, root) if (up / name).exists()), None), name) for name in _SETUP)
    return [(folder, name) for folder, name in found if folder]


def _upwards(target: Path, root: Path) -> list[Path]:
    return [folder for folder in (target, *target.parents) if folder.is_relative_to(root)]


def _in(folder: Path, target: Path, command: str) -> str:
    return command if folder == target else f"cd {os.path.relpath(folder, target)} && {command}"
