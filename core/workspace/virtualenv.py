"""A worktree's virtualenv, with the packages of the user's own, and editable installs that lead to the worktree.

It borrows the packages through a `.pth` file. So it needs no network, and pip never changes the user's from it.
"""

import os
import shutil
from pathlib import Path

_LARGEST_SCRIPT = 2**16


def find(target: Path, root: Path) -> Path | None:
    """The user's, if it lies in their checkout."""
    active = [Path(path) for path in [os.environ.get("VIRTUAL_ENV")] if path]
    usual = [folder / name for folder in (target, root) for name in (".venv", "venv")]
    return next((path for path in (*active, *usual) if path.is_relative_to(root) and (path / "bin").is_dir()), None)


def borrow(theirs: Path, ours: Path, checkout: Path, worktree: Path) -> None:
    draft = ours.with_name(f"{ours.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)

    def rewrite(file: Path) -> None:
        new = draft / file.relative_to(theirs)
        new.parent.mkdir(parents=True, exist_ok=True)
        if file.is_symlink():
            new.symlink_to(os.readlink(file) if file.resolve().parent == file.parent else file.resolve())
        elif file.stat().st_size > _LARGEST_SCRIPT and not file.name.startswith("python"):
            new.symlink_to(file)
        else:
            content = file.read_bytes()
            if b"\0" not in content:
                content = content.replace(bytes(theirs), b"\0").replace(bytes(checkout), bytes(worktree))
                content = content.replace(b"\0", bytes(ours))
            new.write_bytes(content)
            shutil.copymode(file, new)

    for file in (*theirs.glob("pyvenv.cfg"), *(theirs / "bin").iterdir()):
        if not file.is_dir():
            rewrite(file)
    for packages in theirs.glob("lib/*/site-packages"):
        for file in (
            *packages.glob("*.pth"),
            *packages.glob("__editable__*.py"),
            *packages.glob("_editable_impl_*.py"),
        ):
            rewrite(file)
        (draft / packages.relative_to(theirs)).mkdir(parents=True, exist_ok=True)
        # Its name sorts first, since another `.pth` file may import one of those packages.
        (draft / packages.relative_to(theirs) / "0-loopboard.pth").write_bytes(bytes(packages) + b"\n")
    draft.mkdir(exist_ok=True)
    (draft / ".gitignore").write_text("*\n")
    draft.rename(ours)
