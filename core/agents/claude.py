"""Claude Code, run headless. Outcomes come from its structured events, never from tool output or prose."""

import json
import math
import signal
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

import msgspec

from loopboard.core.agents import prices
from loopboard.core.agents.agent import Call, Launch, Reading
from loopboard.core.model import answers
from loopboard.core.model.activity import Activity, Verb
from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.facts import CANNOT_START, Spend, Tokens, WorkerEnd, WorkerResult
from loopboard.core.model.text import one_line

Json = dict[str, Any]

# Not bypassPermissions: it allows more than a builder needs, and Claude Code refuses it as root.
_BUILDER = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
_READER = ["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob", "--strict-mcp-config"]
_LOGIN = "Run `claude` and log in, or mend ANTHROPIC_API_KEY."
_TOOLS = {
    "Read": (Verb.READ, "file_path"),
    "Grep": (Verb.READ, "pattern"),
    "Glob": (Verb.READ, "pattern"),
    "Edit": (Verb.EDITED, "file_path"),
    "Write": (Verb.EDITED, "file_path"),
    "NotebookEdit": (Verb.EDITED, "notebook_path"),
    "Bash": (Verb.RAN, "command"),
}


class Claude:
    program: str | None = "claude"
    install_hint = "Install it with `npm install -g @anthropic-ai/claude-code`, or use --agent-cmd."

    def choose(self, named: AgentChoice, env: Mapping[str, str], *, withhold_key: bool) -> AgentChoice:
        key = env.get("ANTHROPIC_API_KEY")
        return AgentChoice(
            "claude",
            model=named.model,
            permissions="a builder edits files and runs any shell command; a critic only reads",
            billing="the API key in ANTHROPIC_API_KEY, not a subscription" if key else "Claude Code's own login",
        )

    def launch(self, call: Call) -> Launch:
        choice, role, allowance = call.choice, call.role, call.allowance
        argv = ["claude", "-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"]
        argv += [
            "--max-budget-usd",
            f"{max(allowance, 1e-6):.6f}",
            *(["--model", choice.model] if choice.model else []),
        ]
        argv += _BUILDER if role.writes else _READER
        # A background task keeps the process alive after its result. SIGINT, unlike SIGTERM, still gives the cost.
        return Launch(argv, {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}, signal.SIGINT)

    def stream(self, reading: Reading) -> "ClaudeStream":
        return ClaudeStream()

    def activity(self, lines: bytes) -> list[Activity]:
        return [activity for event in _events(lines) for activity in _activity(event)]


class ClaudeStream:
    def __init__(self) -> None:
        self.concluded = False
        self.hopeless = False
        self._result: Json = {}
        self._model: str | None = None
        self._error = ""
        self._resets_at: float | None = None
        self._said = ""
        self._settled = Tokens()
        self._open: dict[str, Tokens] = {}  # by message id: every block of a message repeats its usage
        self._latest = ""
        self._stderr = ""

    def feed_errors(self, lines: bytes) -> None:
        self._stderr = (self._stderr + lines[-2000:].decode(errors="replace"))[-2000:]

    def feed(self, lines: bytes) -> None:
        for event in _events(lines):
            match event:
                case {"type": "system", "subtype": "init", "model": str(model)}:
                    self._model, self.concluded = model, False
                case {"type": "system", "subtype": "api_retry", "error_status": 401}:
                    self.hopeless = True  # it would retry for three minutes
                case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected"} as info}:
                    self._error, self._resets_at = "usage_limit", _number(info.get("resetsAt"))
                case {"type": "assistant", "message": dict(message)}:
                    self._count(message)
                    self._error = str(event.get("error") or "") or self._error
                    if not event.get("parent_tool_use_id"):
                        self._said = next((_text(block, "text") for block in _blocks(event)), "") or self._said
                case {"type": "stream_event", "event": {"type": "message_start", "message": dict(message)}}:
                    self._count(message)
                case {"type": "stream_event", "event": {"type": "message_delta", "usage": dict(usage)}}:
                    key = _text(event, "api_message_id") or self._latest
                    output = _tokens(usage, "", "output_tokens", "", "").output
                    self._open[key] = msgspec.structs.replace(self._open.get(key, Tokens()), output=output)
                case {"type": "result"}:
                    self._result, self.concluded = event, True

    def message(self) -> str:
        return _text(self._result, "result") or self._said

    def spend(self) -> Spend:
        streamed = sum(self._open.values(), self._settled)
        cost = _number(self._result.get("total_cost_usd"))
        if cost is None or (not cost and streamed.total):
            estimate = prices.estimate(self._model, streamed)
            return Spend(estimate, estimate is not None, streamed if streamed.total else None, self._model)
        # `usage` leaves out subagents and compaction; `modelUsage` does not.
        by_model = [usage for usage in _object(self._result, "modelUsage").values() if isinstance(usage, dict)]
        keys = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
        return Spend(cost, False, sum((_tokens(usage, *keys) for usage in by_model), Tokens()), self._model)

    def result(self, exit_code: int | None) -> WorkerResult:
        message = self.message()
        end, words = self._ending(exit_code, self._stderr)
        labelled = answers.labelled(message) if end is WorkerEnd.FINISHED else {}
        claim, claim_text = answers.claim(message)
        return WorkerResult(
            end,
            exit_code,
            spend=self.spend(),
            action=labelled.get("ACTION", ""),
            delta=labelled.get("DELTA", ""),
            verdict=answers.verdict(message),
            claim=claim,
            claim_text=claim_text,
            words=words,
            resets_at=self._resets_at if end is WorkerEnd.LIMITED else None,
        )

    def _ending(self, exit_code: int | None, stderr: str) -> tuple[WorkerEnd, str]:
        result = self._result
        if result and not result.get("is_error"):
            return WorkerEnd.FINISHED if exit_code in (0, None) else WorkerEnd.CRASHED, ""
        words = one_line(_text(result, "result") or str(result.get("errors") or "") or stderr[-600:] or self._said, 600)
        status = _number(result.get("api_error_status"))
        if self.hopeless:
            return WorkerEnd.UNUSABLE, f"Claude Code's login was refused (HTTP 401). {_LOGIN}"
        if self._error == "authentication_failed" or status == 401:
            return WorkerEnd.UNUSABLE, f"Claude Code is not logged in: {words}. {_LOGIN}"
        if self._error == "billing_error":
            return WorkerEnd.UNUSABLE, f"Claude Code cannot be billed: {words}. Add credit, then run again."
        if not result and exit_code in CANNOT_START:
            return WorkerEnd.UNUSABLE, f"Claude Code could not start: {words}. {Claude.install_hint}"
        if result.get("subtype") == "error_max_budget_usd":
            return WorkerEnd.OVER_BUDGET, "it reached the cost cap"
        if result.get("api_error") == "usage_limit_reached" or status == 429:
            return WorkerEnd.LIMITED, words
        if result.get("terminal_reason") == "api_error" and (status is None or status >= 500):
            return WorkerEnd.OUTAGE, words
        return WorkerEnd.CRASHED, words or "it gave no result"

    def _count(self, message: Json) -> None:
        self._latest = _text(message, "id")
        if self._latest not in self._open:
            keys = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
            self._open[self._latest] = _tokens(_object(message, "usage"), *keys)
        if len(self._open) > 64:  # keeps memory flat; so old a message has no more blocks to come
            self._settled += self._open.pop(next(iter(self._open)))


def _events(lines: bytes) -> Iterator[Json]:
    for line in lines.split(b"\n"):
        if not line.startswith(b"{"):
            continue
        try:
            try:
                yield msgspec.json.decode(line)
            except (msgspec.DecodeError, UnicodeError):  # half a character must not cost the whole event
                yield json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            continue


def _activity(event: Json) -> Iterator[Activity]:
    at = _time(_text(event, "timestamp"))
    if event.get("subtype") == "api_retry":
        why = f"HTTP {event['error_status']}" if event.get("error_status") else "no connection"
        yield Activity(Verb.FAILED, f"{why}, retry {event.get('attempt')} of {event.get('max_retries')}", at)
    for block in _blocks(event):
        match event.get("type"), block.get("type"):
            case "assistant", "text":
                yield from (Activity(Verb.SAID, line, at) for line in _text(block, "text").split("\n") if line.strip())
            case "assistant", "tool_use":
                yield _tool_use(_text(block, "name"), _object(block, "input"), at)
            case "user", "tool_result" if block.get("is_error"):
                first, *rest = _text(block, "content").strip().split("\n")  # the exit code, and a runner's total
                yield Activity(Verb.FAILED, one_line(": ".join([first, *rest[-1:]])) or "the tool failed", at)


def _tool_use(name: str, given: Json, at: float | None) -> Activity:
    if name not in _TOOLS:
        return Activity(Verb.USED, one_line(f"{name} {_text(given, 'description') or _text(given, 'url')}"), at)
    verb, key = _TOOLS[name]
    text = one_line(_text(given, key), 500)
    if verb is Verb.EDITED:
        added = (_text(given, "new_string") or _text(given, "content")).splitlines()
        text += f"  +{len(added)} -{len(_text(given, 'old_string').splitlines())}"
    return Activity(verb, text, at)


def _blocks(event: Json) -> list[Json]:
    content = _object(event, "message").get("content")
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _object(parent: Json, key: str) -> Json:
    return value if isinstance(value := parent.get(key), dict) else {}


def _text(parent: Json, key: str) -> str:
    return value if isinstance(value := parent.get(key), str) else ""


def _number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e15 and math.isfinite(value) else None


def _tokens(usage: Json, *keys: str) -> Tokens:
    return Tokens(*(int(_number(usage.get(key)) or 0) for key in keys))


def _time(stamp: str) -> float | None:
    try:
        return datetime.fromisoformat(stamp).timestamp()
    except ValueError:
        return None
