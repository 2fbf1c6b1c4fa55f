"""Who pays for Claude Code. Its settings files can name a key or a cloud, and they win over the environment."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from loopboard.core.agents import homes
from loopboard.core.agents.events import Json, child, text

KEYS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": "Amazon Bedrock",
    "CLAUDE_CODE_USE_VERTEX": "Google Vertex AI",
    "CLAUDE_CODE_USE_FOUNDRY": "Microsoft Foundry",
}
_MANAGED = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"


def other_payer(env: Mapping[str, str], *, withhold_key: bool) -> str | None:
    """None if it is the login or a key in the environment. `PWD` is where the worker starts. No helper is run."""
    variables = {name: (value, "") for name, value in env.items() if not (withhold_key and name in KEYS)}
    helper = ""
    for path, settings in _settings(env):
        variables |= {name: (str(value), f" in {path}") for name, value in child(settings, "env").items()}
        helper = f" in {path}" if text(settings, "apiKeyHelper") else helper
    for name, cloud in _CLOUDS.items():
        value, place = variables.get(name, ("", ""))
        if value.strip().lower() in ("1", "true", "yes", "on"):
            return f"your {cloud} account, which {name}{place} selects"
    stays = "; --withhold-key does not reach it" if withhold_key else ""
    for name in KEYS:
        value, place = variables.get(name, ("", ""))
        if value:
            return f"the API key that {name}{place} sets, not a subscription{stays}" if place else None
    return f"the API key from the apiKeyHelper{helper}, not a subscription{stays}" if helper else None


def _settings(env: Mapping[str, str]) -> Iterator[tuple[Path, Json]]:
    """The weakest first."""
    project = Path(env.get("PWD") or ".", ".claude")
    own = homes.claude(env) / "settings.json"
    for path in (
        own,
        project / "settings.json",
        project / "settings.local.json",
        Path(_MANAGED, "managed-settings.json"),
    ):
        with suppress(OSError, ValueError, RecursionError):  # Claude Code skips such a file too
            if path.is_file() and isinstance(settings := json.loads(path.read_bytes()), dict):
                yield path, settings
