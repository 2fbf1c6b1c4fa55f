"""A change as the source of a `review` loop, and the panel that reviews one."""

import os
import re
from pathlib import Path

from msgspec import structs

from loopboard.core.formats import goal, textfile
from loopboard.core.missions import prompts
from loopboard.core.model.contract import Check, Contract, Panel
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import listing, one_line, suggestion
from loopboard.core.store import logs
from loopboard.core.workspace import files
from loopboard.core.workspace.repository import Repository

FETCH_MORE = (
    "The clone is shallow. Run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, "
    "or set `fetch-depth: 0` for actions/checkout."
)
_USUAL = ("correctness", "scope-guardian", "security", "adversarial", "coherence")
_QUICK = ("correctness", "scope-guardian", "adversarial")
_GUIDES = ("AGENTS.md", "CLAUDE.md", "CONTRIBUTING.md", "README.md", "README.rst", "README")
_MANIFESTS = ("package.json", "pyproject.toml", "requirements.txt", "Gemfile", "go.mod", "pom.xml", "pubspec.yaml")
_FRAMEWORKS = re.compile(
    r"(?<![\w./-])(?:react|next|vue|nuxt|svelte|@angular/core|express|@nestjs/core|django|flask|fastapi|rails|flutter)"
    r"""(?=["']\s*[:,\]\n]|\s*[=<>~\[:]|$)|gin-gonic|spring-boot""",
    re.I | re.M,
)
_SPEED = re.compile(r"\b(?:performance|latency|throughput|hot path|p9[59])\b|성능", re.I)


def describe(contract: Contract) -> Contract:
    chosen, root = contract.chosen, Path(contract.root)
    repo = Repository(root)
    if not (contract.in_git and repo.history.head()):
        raise BadInput(
            "a review needs a git repository with a commit", "Commit what the change starts from.", file=root
        )
    base, against = base_of(repo, chosen.base)
    untracked = repo.index.untracked()
    if chosen.worktree and not chosen.read_only and (left := repo.index.uncommitted(untracked=False) + untracked):
        cause = f"a worktree would leave out of the review what is not committed: {listing(left)}"
        raise BadInput(cause, "Commit it first, or pass --in-place.")
    path = Path(chosen.plan) if chosen.plan else _newest_plan(repo)
    document = textfile.decode(textfile.read_bytes(path), path) if path else ""
    unit, warnings = contract.plan.units[0], list(contract.warnings)
    # The main tests must pass, whatever they say before the review. The rest are tried first.
    main = [Check(check.command, project_wide=True) for check in contract.found.checks[:1] if check.judges_behaviour]
    checks = () if chosen.read_only else unit.checks or tuple(main)
    if not (checks or chosen.targeted or chosen.read_only):
        warnings.append("No test command was found, so no check verifies a fix. Give one with --verify.")
    changed = repo.index.differing_from(base, submodules=True) or untracked
    unit = structs.replace(unit, checks=checks, marked=not changed)
    plan = structs.replace(contract.plan, units=(unit,), document=document, gene=goal.gene(f"{base} {document}"))
    return structs.replace(
        contract,
        plan=plan,
        source=str(path) if path else None,
        panel=structs.replace(panel(contract, document), base=base, against=against),
        looks_only=bool(chosen.read_only),
        commits=contract.commits and not chosen.read_only,
        warnings=tuple(warnings),
    )


def panel(contract: Contract, plan: str) -> Panel:
    chosen, root, target = contract.chosen, Path(contract.root), Path(contract.target)
    guides = files.inside(
        root, *(path for top in dict.fromkeys((target, root)) for name in _GUIDES if (path := top / name).is_file())
    )
    if chosen.personas:
        return Panel(_named(contract, chosen.personas), guides)
    if chosen.quick:
        return Panel(_QUICK, guides)
    has_benchmarks = any((target / name).is_dir() for name in ("benchmarks", "benches", "bench"))
    speed = has_benchmarks or _SPEED.search(plan) or _SPEED.search(logs.head(root / "AGENTS.md", 2**17))
    framework = any(
        _FRAMEWORKS.search(logs.head(target / name, 2**17)) for name in _MANIFESTS if (target / name).is_file()
    )
    personas = list(_USUAL)
    if speed:
        personas.append("performance")
    if framework:
        personas.append("framework")
    return Panel(tuple(personas), guides)


def _named(contract: Contract, names: str) -> tuple[str, ...]:
    known = [
        name.removeprefix("persona-") for name in prompts.built_in() | contract.prompts if name.startswith("persona-")
    ]
    asked = tuple(dict.fromkeys(name.strip() for name in names.split(",")))
    for name in (name for name in asked if name not in known):
        remedy = suggestion(name, known, f"There are {listing(known, 20)}.")
        raise BadInput(f"unknown persona `{one_line(name)}`", f"{remedy} A prompt named persona-NAME.md adds one.")
    return asked


def base_of(repo: Repository, named: str | None, head: str = "HEAD") -> tuple[str, str]:
    """The commit that the change starts from, and that in words."""
    ref = repo.branches.default() if named is None else named
    if named is None and ref == "HEAD" and repo.history.is_shallow():
        raise BadInput("this shallow clone has no main branch to compare with", FETCH_MORE, file=repo.root)
    commit = commit_named(repo, "--base", ref)
    if not (fork := repo.history.merge_base(commit, head)):
        remedy = FETCH_MORE if repo.history.is_shallow() else "Name a commit that this branch starts from."
        raise BadInput(f"--base `{one_line(ref)}` shares no history with this branch", remedy, file=repo.root)
    if fork != commit:
        return fork, f"where this branch left {ref} ({fork[:7]})"
    return fork, fork[:7] if fork.startswith(ref) else f"{ref} ({fork[:7]})"


def commit_named(repo: Repository, option: str, name: str) -> str:
    if name and not name.startswith("-") and (commit := repo.history.commit_of(name)) and commit.isalnum():
        return commit
    remedy = suggestion(name, repo.branches.names(), "Name a branch, a tag or a commit, and fetch it if it is remote.")
    if ".." in name:
        remedy = "Name one commit, and not a range."
    elif repo.history.is_shallow():
        remedy = FETCH_MORE
    raise BadInput(f"{option} `{one_line(name)}` is not a commit of this repository", remedy, file=repo.root)


def _newest_plan(repo: Repository) -> Path | None:
    """By its last commit, since a checkout gives every file the same time. Dated names settle a tie."""

    def age(path: Path) -> tuple[float, str]:
        return repo.history.last_committed(str(path.relative_to(repo.root))) or os.path.getmtime(path), path.name

    return max(
        sorted(path for path in repo.root.glob("docs/plans/*.md") if path.is_file())[-200:], key=age, default=None
    )
