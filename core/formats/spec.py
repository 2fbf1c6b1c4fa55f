"""A spec in Markdown or Gherkin, as the source of an `accept` loop. Its criteria are its own, if it lists any."""

import os
from collections.abc import Sequence
from pathlib import Path

from loopboard.core.formats import goal, textfile
from loopboard.core.formats.plans import limits
from loopboard.core.formats.source import Format, Source
from loopboard.core.model.contract import Plan, Unit
from loopboard.core.model.errors import BadInput

_USUAL = ("intent-spec.md", "SPEC.md", "spec.md", "docs/spec.md", "docs/specs/*.md", ".superloop/*/intent-spec.md")


class Spec(Format):
    def recognise(self, paths: Sequence[Path]) -> tuple[Path, ...] | None:
        if all(map(_is_gherkin, paths)):
            return tuple(sorted(paths))
        if len(paths) > 1:
            raise BadInput("these are several files", "Name one spec. Each has a loop of its own.", file=paths[1])
        inside = self.find(paths[0]) if paths[0].is_dir() else paths
        if len(inside) != 1 and (features := _features_in(paths[0])):
            return features
        if len(inside) != 1:
            remedy = "Name the spec's Markdown file, or a folder of .feature files."
            raise BadInput("this is a folder", remedy, file=paths[0])
        return (inside[0],)

    def find(self, project: Path) -> list[Path]:
        return [path for pattern in _USUAL for path in sorted(project.glob(pattern))]

    def name(self, paths: Sequence[Path], project: Path) -> str:
        path = Path(os.path.commonpath(paths))
        parts = path.relative_to(project).parts if project in path.parents else path.parts[-1:]
        return goal.name(
            " ".join(["accept", *(part for part in parts[:-1] if part not in ("docs", "specs")), path.stem])
        )

    def read(self, paths: Sequence[Path], target: Path) -> Source:
        from loopboard.core.formats.spec_criteria import criteria  # a LOOP.md should not pay for a Markdown parser

        path = paths[0]
        root = next((up for up in path.parents if (up / ".git").exists()), None)
        if _is_gherkin(path):
            return _gherkin(paths, root)
        text = textfile.decode(textfile.read_bytes(path), path)
        if not any(line.strip() and not line.startswith("#") for line in text.split("\n")):
            remedy = 'Say what the work must do, best as a list under a heading "Acceptance criteria".'
            raise BadInput("the spec has no criteria, and no text to derive any from", remedy, file=path)
        file, gene, warnings = str(path.relative_to(root or path.parent)), goal.gene(text), list[str]()
        units = criteria(text, path, file, warnings)
        if not units:
            warnings.append(no_criteria_warning(file))
            units = (Unit("criteria", "Derive the criteria", f"The spec, {gene}", (), file=file, provisional=True),)
        return _source(Plan(units, gene=gene, document=text), path, warnings)


def _source(plan: Plan, path: Path, warnings: list[str]) -> Source:
    return Source(
        "accept",
        plan,
        default_ticks=3 * len(plan.units) + 10,
        path=path,
        folder=Path.cwd() if Path.cwd() in path.parents else path.parent,
        finds_assets=False,
        looks_only=True,
        warnings=tuple(warnings),
    )


def _is_gherkin(path: Path) -> bool:
    return path.suffix.lower() == ".feature" and not path.is_dir()


def _features_in(folder: Path) -> tuple[Path, ...]:
    """The files stand for the spec, and not the folder: a fix may have to add steps beside them."""
    found: list[Path] = []
    for top, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in ("node_modules", "vendor")]
        found += [Path(top, name) for name in names if name.lower().endswith(".feature") and not name.startswith(".")]
    return tuple(sorted(found))


def _gherkin(paths: Sequence[Path], repository: Path | None) -> Source:
    from loopboard.core.formats.spec_gherkin import criteria

    whole, texts, size = Path(os.path.commonpath(paths)), {}, 0
    for path in paths:
        texts[path] = textfile.decode(textfile.read_bytes(path), path)
        limits.at_most(limits.MOST_BYTES, size := size + len(texts[path]), "characters", whole)
    warnings: list[str] = []
    root = repository if repository and whole.is_relative_to(repository) else whole.parent
    text = "\n\n".join(texts.values())
    return _source(Plan(criteria(texts, root, warnings), gene=goal.gene(text), document=text), whole, warnings)


def no_criteria_warning(file: str) -> str:
    return f"{os.path.basename(file)} lists no criteria, so a worker derives them, and you approve them first."
