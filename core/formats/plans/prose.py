"""Telling a command from a sentence about one. In doubt it is a sentence, since prose is never run."""

import re
from collections.abc import Sequence

from loopboard.core.formats.plans.shell import Step, unquoted

_TOOLS = re.compile(
    r"npm|npx|pnpm|yarn|bunx?|node|deno|tsc|tsx|vitest|jest|eslint|playwright|python[\d.]*|pytest|uvx?|poetry|tox|ruff"
    r"|mypy|go|golangci-lint|cargo|make|just|cmake|ctest|bazel|mvn|gradle|dotnet|swift|xcodebuild|flutter|dart|mix|zig"
    r"|bundle|rake|rspec|ruby|php|composer|bash|sh|shellcheck|bats|test|\[\[?|grep|rg|jq|diff|cmp|ls|cat|git|cd|env"
    r"|curl|docker|timeout|\.{1,2}/\S+|[\w./-]+\.sh|\S*bin/\S+"
)
_PROGRAM = re.compile(r"[a-z_./~$\"'({\[!:][!-~]*|[A-Za-z_]\w*=.*|[A-Z]:[\\/].*")
_NOT_PROGRAMS = re.compile(
    r"(?:run|check|verify|ensure|confirm|open|visit|see|manual|manually|visual|none|n/a|all|the|a|no|tbd|todo|tests)"
    r"|[a-z]+:|\S+[._](?:test|spec)\.\w+|(?:\S*/)?test_\w+\.py\S*"
)
_SENTENCE = re.compile(
    r"(?:pass|passes|succeeds|should|must|returns|shows|exits|outputs|completes|contains|prints|fails|works|exists"
    r"|compiles|runs|sure|the|that|is|are|and|or|with|without|[—–→]|-[>]|\(expect\w*|[가-힣]+)[.,:]?|[a-z]{2,}\."
)
_REMARK = re.compile(r"\s\([^()]*\)\.?$")
_TAKES_TEXT = ("echo", "printf", "grep", "egrep", "rg", "if", "for", "while", "until", "case")
_BEFORE_PATTERN = ("-k", "-t", "-g", "-m", "-run", "--grep", "--filter", "=", "==", "!=")


def starts_with_tool(step: Step) -> bool:
    words = [word for word in step.text.split() if word != "!" and not re.match(r"\w+=", word)]
    return bool(words and _TOOLS.fullmatch(words[0].lstrip("(")))


def is_sentence(steps: Sequence[Step]) -> bool:
    return any(_is_sentence(step) for step in steps if step.text)


def _is_sentence(step: Step) -> bool:
    bare = unquoted(step.text)
    program, *words = bare.split() or [":"]
    if not _PROGRAM.fullmatch(program) or _NOT_PROGRAMS.fullmatch(program):
        return True
    if program == "!" and words:
        program, *words = words
    if program[0] in "({[" or "$(" in bare:
        return False
    if program in ("grep", "egrep", "rg"):  # a pattern and a file may be any word
        words = [word for word in words if not word.startswith("-")][2:]
    elif program in _TAKES_TEXT:
        return False
    pairs = zip(["", *words], words, strict=False)
    return bool(_REMARK.search(bare)) or any(
        _SENTENCE.fullmatch(word) and before not in _BEFORE_PATTERN for before, word in pairs
    )
