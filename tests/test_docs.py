"""The manual names what the code offers."""

import re
from pathlib import Path

import click

from loopboard.core.formats import FORMATS
from loopboard.core.formats.settings import KEYS, read_settings
from loopboard.tui.cli.main import MODULES, cli

DOCS = Path(__file__).parents[1] / "docs"
STARTERS = [parameter for name in ("run", "accept", "review") for parameter in cli.get_command(None, name).params]


def test_every_command_and_every_option_of_run_is_in_the_manual():
    page = (DOCS / "commands.md").read_text()
    options = [name for parameter in STARTERS for name in parameter.opts if name[0] == "-"]
    assert [name for name in [*MODULES, *options] if not re.search(rf"[` ]{name}[` ]", page)] == []


def test_every_option_on_that_page_exists():
    commands = [cli.get_command(None, name) for name in MODULES]
    options = [p for command in commands for p in command.params if isinstance(p, click.Option)]
    offered = {"--help", *(name for option in options for name in option.opts + option.secondary_opts)}
    assert set(re.findall(r"--[a-z][a-z-]+", (DOCS / "commands.md").read_text())) <= offered


def test_the_example_loop_is_valid(tmp_path):
    folder = tmp_path / "fix-regressions"
    folder.mkdir()
    (folder / "critic.md").write_text("Be strict.")
    (folder / "LOOP.md").write_text(re.search(r"```yaml\n(.*?)```", (DOCS / "until.md").read_text(), re.S)[1])
    assert FORMATS["loop"].read([folder / "LOOP.md"], tmp_path).warnings == ()


def test_the_example_settings_are_valid(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOPBOARD_HOME", str(tmp_path / "none"))
    (tmp_path / "loopboard.yaml").write_text(
        re.search(r"```yaml\n(.*?)```", (DOCS / "settings.md").read_text(), re.S)[1]
    )
    assert read_settings(tmp_path).options.copy == (".env",)


def test_every_option_of_run_is_a_setting_or_says_why_not():
    options = [name[2:] for p in STARTERS for name in p.opts + p.secondary_opts if name[0] == "-"]
    assert set(options) - set(KEYS) == {"goal", "name", "fresh", "dry-run"}
