"""ralphify and ralph-tui, from their makers' packages. They run with no network, and with the fake `claude` alone."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

_TOOLS = Path(__file__).parents[2] / ".tools"
_RALPHIFY, _RALPH_TUI, _BUN = "0.3.0", "0.11.0", "1.5.0"


def available():
    """Without bubblewrap their network could not be taken away."""
    return bool(shutil.which("bwrap")) and not os.environ.get("NO_RIVALS")


def offline(*argv):
    return [shutil.which("bwrap"), "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", *map(str, argv)]


@cache
def ralphify():
    folder, uv = _TOOLS / f"ralphify-{_RALPHIFY}", _TOOLS / "uv/bin/uv"
    if not (folder / "bin/ralph").exists():
        subprocess.run([uv, "venv", "-q", "--allow-existing", folder], check=True)
        subprocess.run(
            [uv, "pip", "install", "-q", "--compile-bytecode", "--python", folder, f"ralphify=={_RALPHIFY}"], check=True
        )
    return [folder / "bin/ralph"]


@cache
def ralph_tui():
    folder = _TOOLS / f"ralph-tui-{_RALPH_TUI}"
    if not (cli := folder / "node_modules/ralph-tui/dist/cli.js").exists():
        packages = [f"ralph-tui@{_RALPH_TUI}", f"bun@{_BUN}"]
        npm = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", *packages]
        subprocess.run(npm, check=True, capture_output=True)
    return [min(folder.glob("node_modules/@oven/*/bin/bun"), key=lambda path: len(str(path))), cli]


def configure_ralph_tui(project):
    settings = 'configVersion = "2.1"\nagent = "claude"\ntracker = "json"\niterationDelay = 0\nautoCommit = true\n'
    project.write(".ralph-tui/config.toml", settings)
