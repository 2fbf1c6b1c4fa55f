"""Which new files stay out of commits and snapshots, since `git push --mirror` would publish those too."""

import os
import re
import stat
from contextlib import suppress
from fnmatch import translate
from pathlib import Path

from loopboard.core.model.facts import Omission
from loopboard.core.model.file_kinds import is_test_material
from loopboard.core.workspace import files

LARGEST = 50 * 10**6  # bytes
_SNIFFED = 8192
_SECRET_NAMES = re.compile(
    "|".join(
        map(
            translate,
            [
                ".env",
                ".env.*",
                "*.env",
                ".netrc",
                ".pgpass",
                ".git-credentials",
                ".htpasswd",
                "credentials",
                "credentials.json",
                "secrets.json",
                "secrets.y*ml",
                "secrets.toml",
                ".secrets",
                "*.p12",
                "*.pfx",
                "*.jks",
                "*.keystore",
                "*.ppk",
                "*.tfstate",
                "*.tfstate.backup",
                "master.key",
                "id_rsa",
                "id_dsa",
                "id_ecdsa",
                "id_ed25519",
            ],
        )
    )
)
_SAMPLES = re.compile(r"(?:^|[._-])(?:example|sample|template|dist|defaults?|schema|enc|sops)(?:$|[._-])")
_KEY = rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY"
# What gives a file away, by the end of its name. Source code may well mention any of these.
_SIGNS = {
    ".json": re.compile(rb'"private_key"\s*:\s*"' + _KEY + rb'|"(?:client_secret|refresh_token)"\s*:\s*"[^"]{16}'),
    ".npmrc": re.compile(rb"(?:_auth\w*|_password)\s*=\s*[^\s$]"),
    ".pypirc": re.compile(rb"password\s*[=:]"),
    ".pem": re.compile(_KEY),
    "": re.compile(rb"\A\s*" + _KEY),
}
_DEPENDENCY_FOLDERS = frozenset({"node_modules", "bower_components", "jspm_packages", ".venv", "site-packages"})
_DEPENDENCY_SIGNS = {"vendor": ("autoload.php", "modules.txt", "bundle"), "Pods": ("Manifest.lock",)}
MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "requirements.txt", "composer.json", "go.mod", "Gemfile")
# What builds and test runs leave behind. No commit is the worse for lacking it.
_TOOL_OUTPUT = re.compile(
    r"(?:^|/)(?:\.(?:cache|next|nuxt|turbo|gradle|svelte-kit|parcel-cache|nyc_output|idea|eslintcache|coverage[^/]*)"
    r"|coverage|htmlcov|test-results|playwright-report|[^/]*\.(?:egg-info|log|pyc|tsbuildinfo|swp|tmp))(?:$|/)"
)


def of_new(root: Path, path: str) -> tuple[str, Omission] | None:
    """Why a file that git does not track must stay out, with the folder that it belongs to or else its own path."""
    if folder := dependency_folder(root, path):
        return folder, Omission.DEPENDENCIES
    found = files.status(root, path)
    if found and stat.S_ISLNK(found.st_mode) and _leads_back(root, path):
        return path, Omission.LINK
    if found is None or not stat.S_ISREG(found.st_mode):
        return None
    if found.st_size > LARGEST:
        return path, Omission.LARGE
    return (path, Omission.SECRET) if _is_secret(root / path) else None


def dependency_folder(root: Path, path: str) -> str | None:
    for folder in (*files.parents(path), path):
        name = os.path.basename(folder)
        signs = ("pyvenv.cfg", *_DEPENDENCY_SIGNS.get(name, ()))
        if name in _DEPENDENCY_FOLDERS or any(os.path.lexists(f"{root}/{folder}/{sign}") for sign in signs):
            return folder
    return None


def can_be_installed(root: Path, folder: str) -> bool:
    """Does a manifest beside this folder of dependencies say what is in it?"""
    return any((root / folder).with_name(name).exists() for name in MANIFESTS)


def is_tool_output(root: Path, path: str) -> bool:
    return looks_like_tool_output(path) or os.path.lexists(root / path / "CACHEDIR.TAG")


def looks_like_tool_output(path: str) -> bool:
    is_byproduct = not (files.BYPRODUCTS - _DEPENDENCY_FOLDERS).isdisjoint(path.split("/"))
    is_sample_log = path.endswith(".log") and is_test_material(path)
    return is_byproduct or (bool(_TOOL_OUTPUT.search(path)) and not is_sample_log)


def has_secret_name(path: str) -> bool:
    name = os.path.basename(path).lower()
    return bool(_SECRET_NAMES.match(name)) and not is_sample(name)


def is_sample(name: str) -> bool:
    return bool(_SAMPLES.search(name))


def _leads_back(root: Path, link: str) -> bool:
    with suppress(OSError):
        target = os.readlink(root / link)
        return os.path.isabs(target) and Path(os.path.realpath(target)).is_relative_to(root)
    return False


def _is_secret(file: Path) -> bool:
    name = file.name.lower()
    if has_secret_name(name):
        return True
    with suppress(OSError), file.open("rb") as opened:
        start = opened.read(_SNIFFED)
        return any(sign.search(start) for ending, sign in _SIGNS.items() if name.endswith(ending))
    return False
