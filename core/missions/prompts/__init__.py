"""Prompts are the text files in this folder. Values go in as they are and are never expanded again."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from string import Template

from loopboard.core.missions.mission import Briefing
from loopboard.core.model.facts import CheckResult

_QUOTED = 12_000  # bytes of check output in a prompt, for all checks together


@cache
def _template(name: str) -> Template:
    return Template(files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8"))


def render(name: str, **values: str) -> str:
    return _template(name).substitute(values)


def section(title: str, body: str) -> str:
    return f"## {title}\n\n{body.strip()}\n\n" if body.strip() else ""


def fenced(text: str, language: str = "") -> str:
    """A code block whose fence is longer than any inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def check_output(results: Sequence[CheckResult], briefing: Briefing) -> str:
    parts = []
    for result in results:
        score = "" if result.score is None else f", score {result.score:g}"
        remark = f" ({result.remark})" if result.remark else ""
        parts.append(f"{result.label}: {'passed' if result.passed else 'failed'}{remark}{score}")
        if output := briefing.output(result.log, max(500, _QUOTED // len(results))).strip():
            parts.append(fenced(output))
    return "\n\n".join(parts)
