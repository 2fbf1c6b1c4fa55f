"""A spec in Markdown, as the source of an `accept` loop. Its criteria are its own table or list, if it has one."""

import os
from collections.abc import Sequence
from pathlib import Path

from loopboard.core.formats import goal, textfile
from loopboard.core.formats.source import Format, Source
from loopboard.core.model.contract import Plan, Unit
from loopboard.core.model.errors import BadInput

_USUAL = ("intent-spec.md", "SPEC.md", "spec.md", "docs/spec.md", "docs/specs/*.md", ".superloop/*/intent-spec.md")


class Spec(Format):
    def recognise(self, paths: Sequence[Path]) -> tuple[Path, ...] | None:
        if len(paths) > 1:
            raise BadInput("these are several files", "Name one spec. Each has a loop of its own.", file=paths[1])
        inside = self.find(paths[0]) if paths[0].is_dir() else paths
        if len(inside) != 1:
            raise BadInput("this is a folder", "Name the spec's Markdown file.", file=paths[0])
        return (inside[0],)

    def find(self, project: Path) -> list[Path]:
        return [path for pattern in _USUAL for path in sorted(project.glob(pattern))]

    def name(self, paths: Sequence[Path], project: Path) -> str:
        parts = paths[0].relative_to(project).parts if project in paths[0].parents else paths[0].parts[-1:]
        return goal.name(
            " ".join(["accept", *(part for part in parts[:-1] if part not in ("docs", "specs")), paths[0].stem])
        )

    def read(self, paths: Sequence[Path], target: Path) -> Source:
        from loopboard.core.formats.spec_criteria import criteria  # a LOOP.md should not pay for a Markdown parser

        path = paths[0]
        text = textfile.decode(textfile.read_bytes(path), path)
        if not any(line.strip() and not line.startswith("#") for line in text.split("\n")):
            remedy = 'Say what the work must do, best as a list under a heading "Acceptance criteria".'
            raise BadInput("the spec has no criteria, and no text to derive any from", remedy, file=path)
        root = next((up for up in path.parents if (up / ".git").exists()), path.parent)
        file, gene, warnings = str(path.relative_to(root)), goal.gene(text), list[str]()
        units = criteria(text, path, file, warnings)
        if not units:
            warnings.append(no_criteria_warning(file))
            units = (Unit("criteria", "Derive the criteria", f"The spec, {gene}", (), file=file, provisional=True),)
        return Source(
            "accept",
            Plan(units, gene=gene, document=text),
            default_ticks=3 * len(units) + 10,
            path=path,
            folder=Path.cwd() if Path.cwd() in path.parents else path.parent,
            finds_assets=False,
            looks_only=True,
            warnings=tuple(warnings),
        )


def no_criteria_warning(file: str) -> str:
    return f"{os.path.basename(file)} lists no criteria, so a worker derives them, and you approve them first."
