"""A run that the user works beside, and a scripted Claude Code that says which files it writes."""

import json

from support.plans import BUILD
from support.project import until

PAUSE = "echo x > $OUT/in; until [ -e $OUT/go ]; do sleep 0.02; done"
COUNTED = f"echo $LOOPBOARD_UNIT >> $OUT/calls; {BUILD}"


def meanwhile(project, runner, command):
    """Run the user's command while the worker is at its PAUSE, and return how the run ends."""
    project.said("in")
    project.sh(command)
    (project.out / "go").touch()
    return project.finish(runner)


def calls(project):
    path = project.out / "calls"
    return path.read_text().split() if path.exists() else []


def asked(result, kind="environment"):
    """The question of the one gate that the run waits at."""
    assert result.code == 3 and [gate["kind"] for gate in result.json["gates"]] == [kind], result.err
    return result.json["gates"][0]["question"]


def attempts(result):
    return [unit["attempts"] for unit in result.json["units"]]


def script(project, path, text):
    project.write(path, f"#!/bin/bash\n{text}\n")
    (project.root / path).chmod(0o755)
    return project.root / path


def hook(project, name, text):
    script(project, f".git/hooks/{name}", text)


def repository(project, name, **files):
    """Another one, outside the project."""
    written = "".join(f"echo {text} > {path}; " for path, text in files.items())
    project.sh(f"git init -q $OUT/{name}; cd $OUT/{name}; {written} git add -A; git commit -qm start")
    project.sh("git config --global protocol.file.allow always")
    return project.out / name


def _event(kind, block):
    return f"echo '{json.dumps({'type': kind, 'message': {'id': 'm', 'content': [block]}})}'"


def writes(path, command):
    call = {"type": "tool_use", "id": "w", "name": "Write", "input": {"file_path": str(path)}}
    return f"{_event('assistant', call)}; {command}"


def runs(command):
    call = {"type": "tool_use", "id": "b", "name": "Bash", "input": {"command": "x"}}
    return f"{_event('assistant', call)}; {command}; {_event('user', {'type': 'tool_result', 'tool_use_id': 'b'})}"


def claude(project, *steps):
    """Returns the arguments that run a prd.json with it."""
    result = {"type": "result", "subtype": "success", "is_error": False, "result": "Done.", "total_cost_usd": 0.01}
    program = script(project, "../bin/claude", "\n".join(("cat > /dev/null", *steps, f"echo '{json.dumps(result)}'")))
    project.env["PATH"] += f":{program.parent}"
    return "run", "prd.json", "--json", "--agent", "claude"


def at_gate(project):
    return until(lambda: project.loops() and project.status()["gates"], "a gate")[0]
