"""What a new worktree of a project runs to get its dependencies."""

from pathlib import Path

from loopboard.core.workspace import files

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


def usual_setup(target: Path) -> tuple[str, ...]:
    return tuple(command for lockfile, command in _SETUP.items() if (target / lockfile).exists())


def lockfiles(target: Path, root: Path) -> tuple[str, ...]:
    return files.inside(root, *(target / name for name in (*_SETUP, "requirements.txt")))
