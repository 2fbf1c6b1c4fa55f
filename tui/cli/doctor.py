"""`loopboard doctor`."""

from dataclasses import asdict

import click

from loopboard.tui.cli.output import say, say_json
from loopboard.tui.cli.project import current_project
from loopboard.tui.words import Tone

_TONES = {"ok": Tone.PASSED, "absent": Tone.MUTED, "warning": Tone.WARNING, "failed": Tone.FAILED}


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def doctor(as_json: bool) -> int:
    """Check this machine and suggest fixes.

    It asks each agent for its version only, so it spends no tokens and cannot tell whether a login works. The exit
    code is 1 if something that every run needs is missing, and 0 otherwise.
    """
    from loopboard.core.doctor import Health, examine  # late, since `--help` imports every command

    findings = examine(current_project())
    failed = [finding.name for finding in findings if finding.health is Health.FAILED]
    if as_json:
        say_json({"ok": not failed, "findings": [asdict(finding) for finding in findings]})
        return int(bool(failed))
    for finding in findings:
        say(f"{finding.health:<8} {finding.name:<12} {finding.detail}", _TONES[finding.health])
        for line in filter(None, (finding.billing and f"Billed to {finding.billing}.", finding.remedy)):
            say(f"{'':<22}{line}")
    doubts = ", ".join(finding.name for finding in findings if finding.health is Health.WARNING)
    fine = f"Runs can start, but check: {doubts}." if doubts else "Nothing essential is missing."
    say(f"\nFix this first: {', '.join(failed)}." if failed else f"\n{fine}")
    return int(bool(failed))
