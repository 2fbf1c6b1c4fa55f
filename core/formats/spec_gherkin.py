"""The scenarios of Gherkin files, as criteria. The official parser reads them, in any of its languages."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gherkin.errors import CompositeParserException, ParserException
from gherkin.parser import Parser

from loopboard.core.formats.plans import limits, naming
from loopboard.core.model.contract import Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import one_line, plain

_Node = Mapping[str, Any]
_KEYWORD = re.compile(
    r"^([ \t]*)(feature|rule|background|scenario outline|scenario template|scenarios?|examples?)[ \t]*:", re.I
)
_STEP = re.compile(r"^([ \t]*)(given|when|then|and|but)[ \t]", re.I)


def criteria(texts: Mapping[Path, str], root: Path, warnings: list[str]) -> tuple[Unit, ...]:
    units: list[Unit] = []
    size = 0
    for path, text in texts.items():
        before, file = len(units), str(path.relative_to(root))
        feature = _parse(text, path).get("feature")
        for unit in _scenarios(feature, [], file) if feature else ():
            units.append(unit)
            limits.at_most(limits.MOST_UNITS, len(units), "criteria", path)
            # Each scenario carries a copy of its background.
            limits.at_most(limits.MOST_BYTES, size := size + len(unit.goal), "characters in all its scenarios", path)
        if len(units) == before:
            warnings.append(f"{path.name}:1: it has no scenario, so nothing in it is judged.")
    if not units:
        remedy = "Write `Feature: name`, and under it `Scenario: name` with its steps."
        raise BadInput("it has no scenario", remedy, file=next(iter(texts)), line=1)
    ids = naming.unique([unit.id for unit in units], [unit.file + unit.goal for unit in units])
    return tuple(
        Unit(name, unit.title, unit.goal, (), file=unit.file, clause=unit.clause)
        for name, unit in zip(ids, units, strict=True)
    )


def _parse(text: str, path: Path) -> _Node:
    lines = text.split("\n")
    limits.at_most(limits.MOST_LINES, len(lines), "lines", path)
    try:
        return Parser().parse("\n".join(_in_usual_case(lines)))
    except CompositeParserException as errors:
        error = errors.errors[0]
    except ParserException as only:
        error = only
    said = str(error).partition("): ")[2]
    cause = "the file ends too early" if "end of file" in said else said
    cause = f"`{one_line(got[1], 60)}` cannot stand here" if (got := re.search(r", got '(.*)'$", said)) else cause
    remedy = "A file starts with `Feature:`, and a step with Given, When, Then, And or But. Close every doc string."
    line = min(error.location["line"], len(lines))
    raise BadInput(f"this is not valid Gherkin: {one_line(cause)}", remedy, file=path, line=line)


def _in_usual_case(lines: Sequence[str]) -> Iterator[str]:
    """The parser takes `scenario:` for a line of description, and that scenario would vanish."""
    quotes = ""
    is_english = not any(re.match(r"\s*#\s*language\s*:(?!\s*en\s*$)", line) for line in lines[:20])
    # Where `Feature:` is written as it should be, "example:" or "rule:" in another case is a line of description.
    is_tidy = any(line.lstrip().startswith("Feature:") for line in lines)
    in_scenario = has_steps = False
    for line in lines:
        start = line.lstrip()[:3]
        if start in ('"""', "```") and has_steps and quotes in ("", start):
            quotes = "" if quotes else start
        elif is_english and not quotes and (keyword := _keyword(line, is_tidy and not has_steps)):
            in_scenario, has_steps = keyword[2].lower() not in ("feature", "rule"), False
            line = f"{keyword[1]}{keyword[2].title()}:{line[keyword.end() :]}"
        elif in_scenario and not quotes and (step := _STEP.match(line)):
            # A line of description may open with "and" or "when" too.
            if has_steps or not step[2].islower() or step[2] == "given":
                line, has_steps = f"{step[1]}{step[2].title()} {line[step.end() :]}", True
        elif start.startswith("* "):
            has_steps = in_scenario
        yield line


def _keyword(line: str, may_describe: bool) -> re.Match[str] | None:
    found = _KEYWORD.match(line)
    return None if found and may_describe and found[2].islower() and not found[2].startswith("scenario") else found


def _scenarios(holder: _Node, above: list[str], file: str) -> Iterator[Unit]:
    """`above` is the text of the feature, the rule and the backgrounds that a scenario stands under."""
    above = [*above, f"{holder['keyword']}: {holder['name']}"]
    for child in holder["children"]:
        if "background" in child:
            above.append("\n".join(_lines(child["background"])))
        elif "rule" in child:
            yield from _scenarios(child["rule"], above, file)
        else:
            scenario = child["scenario"]
            steps = (step["keyword"] + step["text"] for step in scenario["steps"])
            title = one_line(scenario["name"] or ", ".join(steps) or holder["name"] or scenario["keyword"])
            goal = plain("\n\n".join([*above, "\n".join(_lines(scenario))]))
            clause = f'{file}:{scenario["location"]["line"]}, under "{one_line(holder["name"], 80)}": {title}'
            yield Unit(naming.from_text(title), title, goal, (), file=file, clause=clause)


def _lines(node: _Node) -> Iterator[str]:
    yield f"{node['keyword']}: {node['name']}".rstrip()
    yield from (f"  {line.strip()}" for line in node["description"].split("\n") if line.strip())
    for step in node.get("steps", ()):
        yield f"  {step['keyword']}{step['text']}"
        if text := step.get("docString"):
            yield from (f"    {line}" for line in (text["delimiter"], *text["content"].split("\n"), text["delimiter"]))
        yield from _table(step.get("dataTable", {}).get("rows", ()))
    for examples in node.get("examples", ()):
        yield from (f"  {line}" for line in _lines(examples))
        yield from _table(filter(None, (examples.get("tableHeader"), *examples["tableBody"])))


def _table(rows: Iterable[_Node]) -> Iterator[str]:
    return (f"    | {' | '.join(cell['value'] for cell in row['cells'])} |" for row in rows)
