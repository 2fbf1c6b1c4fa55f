"""The manual names what the code offers."""

import re
import subprocess
from pathlib import Path

import click
import pytest

from loopboard.core import formats
from loopboard.core.formats.settings import KEYS, Settings, read_settings
from loopboard.core.model.facts import GateKind
from loopboard.tui.cli.main import MODULES, cli
from support import conda

DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = DOCS / "reference"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]
STARTERS = [
    parameter for name in ("plan", "run", "accept", "review") for parameter in cli.get_command(None, name).params
]


def name_of(page):
    return str(page.relative_to(DOCS.parent))


def test_every_command_and_every_option_of_run_is_in_the_manual():
    page = (REFERENCE / "commands.md").read_text()
    options = [name for parameter in STARTERS for name in parameter.opts if name[0] == "-"]
    assert [name for name in [*MODULES, *options] if not re.search(rf"[` ]{name}[` ]", page)] == []


def test_every_option_on_that_page_exists():
    commands = [cli.get_command(None, name) for name in MODULES]
    options = [p for command in commands for p in command.params if isinstance(p, click.Option)]
    offered = {"--help", *(name for option in options for name in option.opts + option.secondary_opts)}
    assert set(re.findall(r"--[a-z][a-z-]+", (REFERENCE / "commands.md").read_text())) <= offered


def test_the_example_loop_is_valid(tmp_path):
    folder = tmp_path / "fix-regressions"
    folder.mkdir()
    (folder / "critic.md").write_text("Be strict.")
    (folder / "LOOP.md").write_text(re.search(r"```yaml\n(.*?)```", (REFERENCE / "until.md").read_text(), re.S)[1])
    assert formats.reader("loop").read([folder / "LOOP.md"], tmp_path).warnings == ()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_settings_on_each_page_are_valid(page, tmp_path, monkeypatch):
    monkeypatch.setenv("LOOPBOARD_HOME", str(tmp_path / "none"))
    for example in re.findall(r"```yaml\n(?!---)(.*?)```", page.read_text(), re.S):
        (tmp_path / "loopboard.yaml").write_text(example)
        assert read_settings(tmp_path) != Settings()


@pytest.mark.tools
def test_the_workflows_pass_actionlint():
    lint = [conda.program("actionlint", "actionlint=1.7.12"), "-oneline", DOCS / "nightly.yml", DOCS / "prove.yml"]
    done = subprocess.run(lint, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("page", [*PAGES, DOCS.parent / "tui/cli/skill.md"], ids=name_of)
def test_the_commands_on_each_page_exist_with_their_options(page):
    for name, rest in re.findall(r"(?m)(?:^|`|&& |^  )loopboard ([a-z]+)((?: [^\n`#|>&]*)?)", code_on(page)):
        offered = {each for p in cli.get_command(None, name).params for each in p.opts + p.secondary_opts}
        assert set(re.findall(r"(?<= )--[a-z-]+", rest)) <= offered, f"loopboard {name}{rest}"


@pytest.mark.parametrize("page", [*PAGES, DOCS.parent / "CHANGELOG.md"], ids=name_of)
def test_the_links_on_each_page_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        titles = re.findall(r"(?m)^#+ (.*)", target.read_text())
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_index_lists_every_page():
    listed = {DOCS / file for file in re.findall(r"\]\(([^)#]+)", (DOCS / "README.md").read_text())}
    assert set(DOCS.rglob("*.md")) - listed == {DOCS / "README.md"}


def test_the_guide_to_gates_has_a_section_for_every_kind():
    headings = " ".join(re.findall(r"(?m)^## .*", (DOCS / "guides/gates.md").read_text()))
    assert set(re.findall("`(.*?)`", headings)) == {kind.value for kind in GateKind}


@pytest.mark.parametrize("name", ["nightly", "prove"])
def test_the_guide_to_ci_quotes_the_workflow(name):
    command = re.search(r"run: (loopboard .*)", (DOCS / f"{name}.yml").read_text())[1]
    assert f"\n{command}\n" in (DOCS / f"guides/{name}-ci.md").read_text()


def test_the_messages_under_troubleshooting_are_in_the_code():
    """The page writes the part of a message that varies as an ellipsis."""
    code = "".join(file.read_text() for folder in ("core", "tui") for file in (DOCS.parent / folder).rglob("*.py"))
    cells = re.findall(r"(?m)^\| (`[^|]*`) \|", (DOCS / "guides/troubleshooting.md").read_text())
    parts = [part.strip() for cell in cells for quote in re.findall("`(.*?)`", cell) for part in quote.split("…")]
    assert parts and [part for part in parts if part not in code] == []


def test_every_setting_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    assert [key for key in KEYS if not re.search(rf"--{key}\b|`{key}[`:]|\n{key}:", manual)] == []


def code_on(page):
    return "\n".join(re.findall(r"(?s)```.*?```|`[^`\n]+`", page.read_text()))


def test_every_option_of_run_is_a_setting_or_says_why_not():
    options = [name[2:] for p in STARTERS for name in p.opts + p.secondary_opts if name[0] == "-"]
    only_plan = ("file", "issue", "label", "out", "no-build", "yes")
    assert set(options) - set(KEYS) == {"goal", "name", "fresh", "dry-run", "open-pr", *only_plan}
