"""Who pays for Claude Code, and its usage limits in any wording."""

import json

import pytest

from loopboard.core.agents import AGENTS
from loopboard.core.agents.agent import Reading
from loopboard.core.model.contract import AgentChoice

OWN, PROJECT, LOCAL = (
    "home/.claude/settings.json",
    "project/.claude/settings.json",
    "project/.claude/settings.local.json",
)


@pytest.mark.parametrize(
    ("files", "env", "payer"),
    [
        ({}, {}, "own login"),
        ({}, {"ANTHROPIC_API_KEY": "k"}, "API key in ANTHROPIC_API_KEY"),
        ({OWN: {"apiKeyHelper": "print-key"}}, {}, "apiKeyHelper"),
        ({PROJECT: {"env": {"ANTHROPIC_API_KEY": "k"}}}, {}, "project/.claude/settings.json"),
        ({}, {"CLAUDE_CODE_USE_VERTEX": "1", "ANTHROPIC_API_KEY": "k"}, "Vertex"),
        ({OWN: {"apiKeyHelper": "print-key"}, LOCAL: {"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}}, {}, "Bedrock"),
        ({LOCAL: {"env": {"CLAUDE_CODE_USE_BEDROCK": "0"}}}, {"CLAUDE_CODE_USE_BEDROCK": "1"}, "own login"),
        ({OWN: ["not", "settings"]}, {}, "own login"),
    ],
)
def test_the_payer(tmp_path, files, env, payer):
    for name, settings in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(json.dumps(settings))
    places = {"HOME": str(tmp_path / "home"), "PWD": str(tmp_path / "project")}
    assert payer in AGENTS["claude"].choose(AgentChoice("claude"), env | places, withhold_key=False).billing


def assistant(text, model="<synthetic>"):
    return {"type": "assistant", "message": {"model": model, "content": [{"type": "text", "text": text}]}}


def result(text, is_error=True):
    return {"type": "result", "is_error": is_error, "result": text}


def ended(lines, code):
    stream = AGENTS["claude"].stream(Reading(AgentChoice("claude"), started_at=1798193400))
    stream.feed("".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines).encode())
    return stream.result(code)


@pytest.mark.parametrize(
    "words", ["You're out of extra usage · resets 9pm (Asia/Tokyo)", "That is all for now · resets 9pm (Asia/Tokyo)"]
)
@pytest.mark.parametrize(
    ("events", "code"),
    [
        (lambda words: [assistant(words)], 1),
        (lambda words: [assistant(words), result(words, is_error=False)], 0),
        (lambda words: [result(words)], 1),
    ],
)
def test_a_limit_in_any_wording_and_any_event(words, events, code):
    found = ended(events(words), code)
    assert found.end == "limited" and found.resets_at % 86400 == 12 * 3600


def test_the_models_own_talk_of_limits_is_no_limit():
    words = "I added the message: You've hit your session limit · resets 5:40pm (UTC)"
    assert ended([assistant(words, "claude-sonnet"), result(words, is_error=False)], 0).end == "finished"
