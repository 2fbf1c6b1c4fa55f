"""Finding a project's secret files, and noticing when they change.

It is asked after every program, so it lists a folder again only once that has changed. It does not use git, which
would not look into an ignored folder.
"""

import os
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loopboard.core.model import file_kinds
from loopboard.core.workspace import omissions

MOST_FOLDERS = 5000  # the shallowest
LARGEST = 2**18  # bytes
_SETTLED = 50 * 10**6  # nanoseconds; a second change within one tick of the file system's clock leaves the same time
# Unlike those that `omissions` names, these may be meant for a commit.
_MAY_HOLD_SECRETS = file_kinds.globs(
    ".envrc .envrc.* .env[-_]* *.env.* env.local .flaskenv .dev.vars .dev.vars.* .npmrc .yarnrc.yml .pypirc _netrc "
    "*.tfvars *.tfvars.json *.pem *.key secrets.* *.secret *.secrets *.secrets.* .secrets.* credentials.* "
    "client_secret*.json *service*account*.json local.settings.json auth.json secret.y*ml env.json env.sh "
    "local.properties key.properties keystore.properties .sentryclirc .my.cnf "
    "gradle.properties appsettings.*.json *[.-]local.json *[.-]local.y*ml *[.-]local.toml *-local.properties"
)
_CODE = file_kinds.globs("*.py *.pyc *.[jt]s *.[cm][jt]s *.[jt]sx *.go *.rs *.rb *.java *.php *.md *.rst *.html")
_SECRET_FOLDERS = ("secrets", ".secrets", ".envs")
_NOT_THE_PROJECTS = ("pyvenv.cfg", "CACHEDIR.TAG", "conda-meta")


class _Listing(NamedTuple):
    stamp: int | None
    folders: list[str]
    files: list[str]


class SecretFiles:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[str, _Listing] = {}
        self._read: dict[str, object] = {}

    def changed(self, now: int) -> Iterator[tuple[str, bytes]]:
        """The path and content of each that is new or different since the last call. `now` is in nanoseconds."""
        pending, listings = deque([str(self.root)]), dict[str, _Listing]()
        while pending and len(listings) < MOST_FOLDERS:
            folder = pending.popleft()
            with suppress(OSError):
                listings[folder] = self._list(folder, now)
                pending += listings[folder].folders
        self._listings = listings
        for file in (file for listing in listings.values() for file in listing.files):
            with suppress(OSError):
                found = os.stat(file)
                stamp = found.st_ino, found.st_size, found.st_ctime_ns
                # Some password managers make .env a pipe, which must not be opened.
                if stat.S_ISREG(found.st_mode) and found.st_size <= LARGEST and self._read.get(file) != stamp:
                    self._read[file] = stamp if now - found.st_ctime_ns > _SETTLED else None
                    yield os.path.relpath(file, self.root), Path(file).read_bytes()

    def _list(self, folder: str, now: int) -> _Listing:
        stamp, known = os.stat(folder).st_ctime_ns, self._listings.get(folder)
        if known and known.stamp == stamp:
            return known
        listing = _Listing(stamp if now - stamp > _SETTLED else None, [], [])
        with os.scandir(folder) as found:
            entries = list(found)
        if folder != str(self.root) and any(entry.name in _NOT_THE_PROJECTS for entry in entries):
            return listing
        in_secrets = any(name in _SECRET_FOLDERS for name in Path(folder).relative_to(self.root).parts)
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in file_kinds.BYPRODUCTS and entry.name != "site-packages":
                    listing.folders.append(entry.path)
            elif _may_hold_secrets(entry.name.lower(), in_secrets):
                listing.files.append(entry.path)
        return listing


def _may_hold_secrets(name: str, in_secrets: bool) -> bool:
    if in_secrets or _MAY_HOLD_SECRETS.match(name):
        return not (omissions.is_sample(name) or _CODE.match(name))
    return omissions.has_secret_name(name)
