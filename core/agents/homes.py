"""Where each CLI keeps its login, sessions and caches, which it must be able to write inside a sandbox."""

from collections.abc import Mapping
from pathlib import Path


def own_files(agent: str, env: Mapping[str, str]) -> tuple[list[Path], list[Path]]:
    """Its folders, and the settings in them. Those stay read-only, since a hook there would later run outside."""
    home = Path(env.get("HOME") or "/nonexistent")
    if agent == "opencode":
        places = {"DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache", "CONFIG": ".config"}
        folders = [Path(env.get(f"XDG_{name}_HOME") or home / usual, "opencode") for name, usual in places.items()]
        return folders, [folders[-1] / name for name in ("opencode.json", "opencode.jsonc", "plugin", "plugins")]
    known = {
        "claude": (
            env.get("CLAUDE_CONFIG_DIR") or home / ".claude",
            ("settings.json", "CLAUDE.md", "hooks", "plugins"),
        ),
        "codex": (env.get("CODEX_HOME") or home / ".codex", ("config.toml", "AGENTS.md", "hooks.json")),
        "gemini": (Path(env.get("GEMINI_CLI_HOME") or home, ".gemini"), ("settings.json", "GEMINI.md", "extensions")),
    }
    if agent not in known:
        return [], []
    folder, settings = known[agent]
    return [Path(folder)], [Path(folder, name) for name in settings]
