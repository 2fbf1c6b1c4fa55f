"""What the transcripts cannot show: launches, billing, prices, and streams that are long or new."""

import json
import time
import tracemalloc
from datetime import UTC, datetime

import pytest

from loopboard.core.agents import AGENTS
from loopboard.core.agents.agent import Call, Reading
from loopboard.core.agents.prices import estimate, price_of
from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.facts import Role, Spend, Tokens
from loopboard.core.model.options import Price
from support.agents import CLIS


def printed(*events):
    return b"".join(json.dumps(event).encode() + b"\n" for event in events)


def stream_of(name, *events, **reading):
    stream = AGENTS[name].stream(Reading(AgentChoice(name), **reading))
    stream.feed(printed(*events))
    return stream


def launch(name, role, env, folder):
    return AGENTS[name].launch(Call(AgentChoice(name), role, 1.0, folder, env, folder / "files"))


def speech(name, text):
    events = {
        "claude": {"type": "assistant", "message": {"id": text[:9], "content": [{"type": "text", "text": text}]}},
        "codex": {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
        "gemini": {"type": "message", "role": "assistant", "content": text, "delta": True},
        "opencode": {"type": "text", "part": {"text": text}},
    }
    return printed(events[name]) if name in events else text.encode()


def test_the_tested_versions_are_the_ones_that_the_tests_install():
    assert [(name, agent.tested) for name, agent in AGENTS.items() if agent.program] == [
        (name, cli.version) for name, cli in CLIS.items()
    ]


@pytest.mark.parametrize("name", CLIS)
def test_the_contract_names_the_key_that_is_billed_and_can_withhold_it(name):
    key, named = CLIS[name].key_variable, AgentChoice(name, model=CLIS[name].model)
    keyed, withheld = (AGENTS[name].choose(named, {key: "s3cret"}, withhold_key=flag) for flag in (False, True))
    assert (keyed.billing.startswith(f"the API key in {key}"), keyed.withheld, keyed.model) == (True, (), named.model)
    assert withheld.billing.endswith(f"own login; {key} is withheld") and key in withheld.withheld
    assert AGENTS[name].choose(named, {}, withhold_key=False).billing.endswith("own login")
    assert "s3cret" not in repr((keyed, withheld))


def test_a_clis_own_settings_decide_who_is_billed(tmp_path):
    for folder in (".codex", ".gemini"):
        (tmp_path / folder).mkdir()
    (tmp_path / ".codex/config.toml").write_text('model_provider = "x"\nmodel_providers.x.env_key = "X_KEY"')
    (tmp_path / ".gemini/settings.json").write_text('{"security": {"auth": {"selectedType": "oauth-personal"}}}')
    env = {"HOME": str(tmp_path), "X_KEY": "1", "GEMINI_API_KEY": "1"}
    codex, gemini = (AGENTS[name].choose(AgentChoice(name), env, withhold_key=False) for name in ("codex", "gemini"))
    assert codex.billing.startswith("the API key in X_KEY") and gemini.billing.startswith("Gemini CLI's own login")


@pytest.mark.parametrize(
    ("name", "variable"),
    [("claude", "BASH_DEFAULT_TIMEOUT_MS"), ("opencode", "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS")],
)
def test_the_shell_timeout_is_raised_unless_the_user_set_it(name, variable, tmp_path):
    assert int(launch(name, Role.BUILD, {}, tmp_path).env[variable]) >= 12 * 3600 * 1000
    assert variable not in launch(name, Role.BUILD, {variable: "5"}, tmp_path).env


def test_opencodes_reviewer_is_added_to_the_users_configuration(tmp_path):
    theirs = '{"url": "http://a/*b*/,}", // why\n "agent": {"mine": {},},}'
    env = launch("opencode", Role.REVIEW, {"OPENCODE_CONFIG_CONTENT": theirs}, tmp_path).env
    config = json.loads(env["OPENCODE_CONFIG_CONTENT"])
    assert (config["url"], list(config["agent"])) == ("http://a/*b*/,}", ["mine", "loopboard-reader"])
    env = launch("opencode", Role.REVIEW, {"OPENCODE_CONFIG_CONTENT": "{broken"}, tmp_path).env
    assert (list(env), json.loads(env["OPENCODE_PERMISSION"])["bash"]) == (["OPENCODE_PERMISSION"], "deny")


@pytest.mark.parametrize(
    ("model", "overrides", "dollars"),
    [
        ("gpt-5.5", [], 5),
        ("gpt-5.5-pro", [], 30),
        ("openai/gpt-5.5-2026-04-23", [], 5),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", [], 3),
        ("claude-opus-4-6[1m]", [], 5),
        ("claude-opus-9", [], 4),
        ("gpt-5.99", [], 1.25),
        (None, [], None),
        (None, ["codex"], 100),
        ("gpt-5.5", ["other"], 5),
        ("gpt-5.3-codex", ["codex", "gpt"], 101),
        ("gpt-5.5", ["gpt", "GPT-5.5", "5.5"], 101),
    ],
)
def test_the_price_of_a_model(model, overrides, dollars):
    price = price_of(model, "codex", {key: Price(100 + index, 0, 0, 0) for index, key in enumerate(overrides)})
    assert (price and price.input) == dollars


def test_each_class_has_its_price_and_one_unknown_model_makes_the_sum_unknown():
    reading, tokens = Reading(AgentChoice("gemini"), prices={"a": Price(1, 10, 100, 1000)}), Tokens(1, 2, 3, 4)
    assert estimate(reading, {"a": tokens}) == Spend(0.004321, True, tokens, "a")
    assert estimate(reading, {"a": tokens, "b": tokens}) == Spend(None, False, tokens + tokens, "a")


def test_cached_and_thinking_tokens_are_counted_once(tmp_path):
    (tmp_path / "config.toml").write_text('model = "gpt-5.5"')
    usage = {"input_tokens": 100, "cached_input_tokens": 30, "cache_write_input_tokens": 10, "output_tokens": 9}
    turn = {"type": "turn.completed", "usage": {**usage, "reasoning_output_tokens": 4}}
    codex = stream_of("codex", turn, env={"CODEX_HOME": str(tmp_path)}).spend()
    assert (codex.tokens, codex.model) == (Tokens(60, 9, 30, 10), "gpt-5.5")
    stats = {"models": {"m": {"input_tokens": 100, "cached": 30, "output_tokens": 5, "total_tokens": 109}}}
    assert stream_of("gemini", {"type": "result", "stats": stats}).spend().tokens == Tokens(70, 9, 30)
    tokens = {"input": 60, "output": 5, "reasoning": 4, "cache": {"read": 30, "write": 10}}
    opencode = stream_of("opencode", {"type": "step_finish", "part": {"tokens": tokens, "cost": 0}}).spend()
    assert (opencode.tokens, opencode.usd) == (Tokens(60, 9, 30, 10), None)


@pytest.mark.parametrize(
    ("name", "event", "code"),
    [
        ("claude", {"type": "result", "is_error": True, "api_error_status": 429, "result": "Ease off"}, 1),
        ("codex", {"type": "turn.failed", "error": {"message": "unexpected status 429: Ease off"}}, 1),
        ("gemini", {"type": "result", "status": "error", "error": {"message": "Ease off"}}, 173),
        ("opencode", {"type": "error", "error": {"data": {"statusCode": 429, "message": "Ease off"}}}, 1),
    ],
)
def test_a_limit_in_new_words_is_known_by_its_status(name, event, code):
    assert stream_of(name, event).result(code).end == "limited"


@pytest.mark.parametrize("name", CLIS)
def test_a_missing_program_says_how_to_install_it(name):
    result = stream_of(name).result(127)
    assert result.end == "unusable" and f"npm install -g {CLIS[name].package}" in result.words


@pytest.mark.parametrize(
    ("ago", "mode", "went_on", "hopeless"),
    [
        (200, "primary", False, True),
        (5, "primary", False, False),
        (200, "primary", True, False),
        (200, "subagent", False, False),
    ],
)
def test_opencodes_silent_wait_is_a_limit(ago, mode, went_on, hopeless):
    refused = time.time() - ago
    stream = stream_of("opencode", {"type": "step_start", "timestamp": (refused + (1 if went_on else -1)) * 1000})
    stream.feed_errors(
        f'timestamp={datetime.fromtimestamp(refused, UTC).isoformat()} level=ERROR run=1 message="stream error" '
        f'modelID=m small=false agent=build mode={mode} error.error="AI_APICallError: Ease off"\n'.encode()
    )
    assert (stream.hopeless, stream.result(None).end) == (hopeless, "limited" if hopeless else "crashed")


@pytest.mark.parametrize("name", AGENTS)
def test_a_long_final_message_is_kept_and_memory_stays_flat(name):
    findings = "".join(f"[high] a.py:{line} — wrong\n" for line in range(10_000))
    stream = stream_of(name)
    tracemalloc.start()
    try:
        for index in range(400):
            stream.feed(speech(name, f"{index} {'x' * 50_000}\n"))
            stream.feed_errors(b"y" * 50_000 + b"\n")
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()
    stream.feed(speech(name, findings))
    assert stream.message().endswith(findings)


@pytest.mark.parametrize(("status", "end"), [("rejected", "limited"), ("allowed", "crashed")])
def test_claudes_words_about_a_limit_count_only_beside_an_event_that_says_so(status, end):
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": status, "resetsAt": 1900000000}}
    result = {"type": "result", "is_error": True, "result": "Claude AI usage limit reached|1900000000"}
    assert stream_of("claude", limit, result).result(1).end == end


def test_a_failed_login_does_not_blame_a_key_that_is_withheld():
    stream = AGENTS["claude"].stream(Reading(AgentChoice("claude", withheld=("ANTHROPIC_API_KEY",))))
    stream.feed(b'{"type": "system", "subtype": "api_retry", "error_status": 401}\n')
    assert stream.result(None).words.endswith("log in, or drop `withhold-key` to use ANTHROPIC_API_KEY.")


def test_a_missing_program_is_told_in_the_shells_own_words():
    stream = AGENTS["codex"].stream(Reading(AgentChoice("codex")))
    stream.feed_errors(b"codex: No such file or directory\n")
    assert stream.result(127).words.startswith("Codex could not start: codex: No such file or directory. Install")
