"""The user's secrets: those in the environment, and those in the secret files of their own checkout."""

import os
import time
from functools import partial
from pathlib import Path

from loopboard.core.formats import secret_file
from loopboard.core.model import secrets
from loopboard.core.model.secrets import Secrets
from loopboard.core.workspace.repository import Repository
from loopboard.core.workspace.secret_files import SecretFiles


def secrets_of(checkout: Path) -> Secrets:
    is_published = partial(Repository(checkout).search.holds, "HEAD") if (checkout / ".git").exists() else None
    return Secrets(os.environ, partial(_read, SecretFiles(checkout)), is_published)


def learn_from_tree(known: Secrets, files: SecretFiles) -> bool:
    """What a worker has generated or fetched into the secret files of its tree. Says whether there was anything."""
    found = (value for value in _read(files) if value not in known)
    new = [value for value in found if not (secrets.is_plain(value) or secrets.is_like_a_word(value))]
    if new:
        known.learn(new, secrets.FROM_A_WORKER)
        known.refresh()
    return bool(new)


def _read(files: SecretFiles) -> dict[str, str]:
    found = {}
    for path, data in files.changed(time.time_ns()):
        for value, name in secret_file.read(os.path.basename(path), data).items():
            found[value] = f"{name} in {path}" if name else path
    return found
