"""Where each CLI keeps its login, sessions and caches, which it must be able to write inside a sandbox."""

from collections.abc import Mapping
from pathlib import Path


def claude(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or _home(env) / ".claude")


def codex(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or _home(env) / ".codex")


def gemini(env: Mapping[str, str]) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or _home(env), ".gemini")


def own_files(agent: str, env: Mapping[str, str]) -> tuple[list[Path], list[Path]]:
    """Its folders, and the settings in them. Those stay read-only, since a hook there would later run outside."""
    places = {"DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache", "CONFIG": ".config"}
    opencode = [Path(env.get(f"XDG_{name}_HOME") or _home(env) / usual, "opencode") for name, usual in places.items()]
    copilot = Path(env.get("COPILOT_HOME") or _home(env) / ".copilot")
    known = {
        "claude": ([claude(env)], ("settings.json", "CLAUDE.md", "hooks", "plugins")),
        "codex": ([codex(env)], ("config.toml", "AGENTS.md", "hooks.json")),
        "gemini": ([gemini(env)], ("settings.json", "GEMINI.md", "extensions")),
        "copilot": ([copilot], ("settings.json", "mcp-config.json", "hooks", "copilot-instructions.md")),
        "qwen": ([_home(env) / ".qwen"], ("settings.json", "QWEN.md", "extensions")),
        "opencode": (opencode, ("opencode.json", "opencode.jsonc", "plugin", "plugins")),
    }
    folders, settings = known.get(agent, ([], ()))
    return folders, [folders[-1] / name for name in settings]


def _home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or "/nonexistent")
