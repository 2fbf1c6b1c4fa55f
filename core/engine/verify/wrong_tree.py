"""Signs that a check in the loop's tree does not test that tree, or cannot do without what lies beside the checkout."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from loopboard.core.engine.programs import checks
from loopboard.core.engine.programs.setup import ProgramSetup
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.environment import EnvironmentProblem
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model import file_kinds
from loopboard.core.model.contract import Check, Contract
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import CheckResult
from loopboard.core.model.paths import relocate
from loopboard.core.model.state import Tick
from loopboard.core.model.text import one_line
from loopboard.core.proof import scripts
from loopboard.core.store import logs
from loopboard.core.workspace import files
from loopboard.core.workspace.environment import for_tree, names_of

_READ, _MOST = 2**16, 200  # bytes of output; paths in it, and folders beside the checkout
_PATH = r"[^\s:'\"`,;()<>\[\]]*"
_IN_A_CONTAINER = re.compile(r"\b(?:docker|podman)(?:[ -]compose)?\b[^;&|\n]* exec ")
_SETTINGS = ("go.work", "go.mod", "Cargo.toml", "package.json", "pyproject.toml", "*.ini", "setup.cfg", "conftest.py")


class OnlyInCheckout(BadInput):
    """Found before any worker, so the run is refused."""


async def rule_out(
    journal: Journal, checkout: Checkout, setup: ProgramSetup, tick: Tick, check: Check, result: CheckResult
) -> None:
    contract, name = checkout.contract, f"`{one_line(check.label)}`"
    if not contract.is_apart:
        return
    sign = used_from_checkout(checkout, setup, check, result)
    if sign and sign not in journal.state.allowed:
        cause = (
            f"{name} seems to use {os.path.normpath(f'{contract.origin}/{sign}')}, and would then not test the work."
        )
        remedy = "Make it use relative paths, or reject and run with --in-checkout. Approve to go on all the same."
        raise EnvironmentProblem(cause, remedy, allows=(sign,))
    if needs := await needed_beside(checkout, setup, check, result, may_blame_work=tick.builds):
        cause = f"{name} needs {needs}, so it cannot run in the loop's own tree"
        if journal.run.iterations or len(journal.run.live) > 1:
            raise EnvironmentProblem(f"{cause}.", "Reject, and run again with --in-checkout and --fresh.")
        raise OnlyInCheckout(cause, "Pass --in-checkout, and leave the checkout alone while the loop runs.")
    setup.shared.vetted.add(check.label)


def used_from_checkout(checkout: Checkout, setup: ProgramSetup, check: Check, result: CheckResult) -> str | None:
    """A path in the user's checkout that the check seems to use."""
    if loaded := _loaded_from_checkout(checkout.contract, logs.excerpt(setup.home.log(result.log), _READ)):
        return loaded
    if check.label in setup.shared.vetted:
        return None
    command = for_tree(check.label, setup.env).replace(checkout.contract.root, ".")
    return _names_the_checkout(checkout, f"{command}\n{_behind(checkout, check)}")


async def needed_beside(
    checkout: Checkout, setup: ProgramSetup, check: Check, result: CheckResult, *, may_blame_work: bool
) -> str | None:
    """What the check needs, and has only in the user's checkout."""
    contract, is_new = checkout.contract, check.label not in setup.shared.vetted
    if contract.chosen.wrap:
        return None
    if is_new and _IN_A_CONTAINER.search(check.label + _behind(checkout, check)):
        return "a container that has your checkout"
    if may_blame_work or not result.exit_code:
        return None
    missing = _missing_here(contract, f"{check.label}\n{logs.excerpt(setup.home.log(result.log), _READ)}")
    return missing or (await _sibling_that_matters(checkout, setup, check, result) if is_new else None)


def _behind(checkout: Checkout, check: Check) -> str:
    return scripts.behind(Path(checkout.contract.target), [check.label]).removeprefix(check.label)


def _loaded_from_checkout(contract: Contract, output: str) -> str | None:
    """As a traceback or a compiler names it."""
    for path in re.findall(rf"{re.escape(contract.origin)}/({_PATH})", output)[:_MOST]:
        is_installed = re.search(r"(?:^|/)(?:node_modules|site-packages|\.git|\.?venv)/", path)
        if file_kinds.is_code(path) and not is_installed and files.is_file(Path(contract.root), path):
            return str(path)
    return None


def _names_the_checkout(checkout: Checkout, behind: str) -> str | None:
    """In the command itself the path is replaced, but not in a script or in the project's settings."""
    origin = checkout.contract.origin
    if names_of(origin, behind):
        return "."
    named = checkout.repo.index.lines_with(re.escape(origin).replace("\\ ", " "), _SETTINGS)
    return "." if relocate(named, origin, "") != named else None


def _missing_here(contract: Contract, text: str) -> str | None:
    """A path outside the tree that would be there from the checkout."""
    holder = os.path.dirname(contract.root)
    relative = re.findall(rf"(?<![\w./-])\.\./{_PATH}", text)
    absolute = (
        holder + rest for rest in re.findall(rf"{re.escape(holder)}(/{_PATH})", text.replace(contract.root, "."))
    )
    for path in [*relative, *(os.path.relpath(path, contract.target) for path in absolute)][:_MOST]:
        here, there = (os.path.normpath(f"{top}/{path}") for top in (contract.target, contract.origin_target))
        if not Path(there).is_relative_to(contract.origin) and os.path.exists(there) and not os.path.exists(here):
            return there
    return None


def _named_siblings(checkout: Checkout) -> list[Path]:
    origin, root = checkout.origin.root, checkout.tree.root
    beside = [name for name in sorted(os.listdir(origin.parent))[:_MOST] if not os.path.lexists(root.parent / name)]
    beside = [name for name in beside if re.fullmatch(r"[\w. -]+", name)]
    choice = "|".join(name.replace(".", r"\.") for name in beside)
    lines = checkout.repo.index.lines_with(rf"""(\.\.[/"', ]+|(parent|dirname).*["'/])({choice})""") if beside else ""
    links = (os.readlink(root / path) for path in checkout.repo.index.links())
    text = "\n".join([lines, *(link for link in links if link.startswith(".."))])
    return [origin.parent / name for name in beside if re.search(rf"""[/"']{re.escape(name)}(?![\w.-])""", text)]


def _found_further_up(checkout: Checkout) -> list[Path]:
    """Node looks for packages in each folder above, which a git worktree inside another checkout may rely on."""
    above = [folder for folder in checkout.origin.root.parents if not checkout.tree.root.is_relative_to(folder)]
    return [folder / "node_modules" for folder in above if (folder / "node_modules").is_dir()]


async def _sibling_that_matters(checkout: Checkout, setup: ProgramSetup, check: Check, red: CheckResult) -> str | None:
    """One that the project's files name or that Node looks in, and with which the check does better."""
    root = checkout.tree.root
    if setup.shared.siblings is None:
        setup.shared.siblings = [*_named_siblings(checkout), *_found_further_up(checkout)]
    if not (named := [path for path in setup.shared.siblings if not os.path.lexists(root.parent / path.name)]):
        return None
    with _linked(named, root.parent):
        again = await checks.run_check(setup, check, "setup/beside", lambda: checkout.contract.budget.check_timeout)
    said = [logs.tail(setup.home.log(each.log), 2000) for each in (red, again)]
    complaints = [len(re.findall(r"(?i)no such|not found|no module|cannot find|can't open", text)) for text in said]
    is_better = again.passed or (again.tests or 0) > (red.tests or 0) or complaints[1] < complaints[0]
    return str(named[0]) if is_better else None


@contextmanager
def _linked(theirs: list[Path], ours: Path) -> Iterator[None]:
    names = {path.name: path for path in reversed(theirs)}  # the first of each name
    try:
        for name, path in names.items():
            (ours / name).symlink_to(path)
        yield
    finally:
        for name in names:
            (ours / name).unlink(missing_ok=True)
