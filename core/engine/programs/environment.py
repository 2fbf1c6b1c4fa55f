"""The variables that workers and checks get."""

import os
from pathlib import Path

from loopboard.core.model import crew
from loopboard.core.model.contract import Contract
from loopboard.core.model.notify import TOKEN
from loopboard.core.workspace.environment import clean_environment, in_tree
from loopboard.core.workspace.tree import records_of

_OURS = {
    f"LOOPBOARD_{name}"
    for name in ("RUN", "TICK", "UNIT", "ROLE", "PERSONA", "MODEL", "HOLD", "LANE", "CHECKOUT", "TREE")
}


def environment(contract: Contract) -> dict[str, str]:
    env = {name: value for name, value in clean_environment().items() if name not in _OURS and name != TOKEN}
    target = Path(contract.target)
    usual = [target / ".venv"]
    if contract.is_apart:
        env = in_tree(env, contract.origin, contract.root)
        if (linked := records_of(Path(contract.root)) / "bin").is_dir():
            env["PATH"] = f"{linked}{os.pathsep}{env['PATH']}"
        if (borrowed := records_of(Path(contract.root)) / "venv").is_dir():
            env.pop("VIRTUAL_ENV", None)
            usual.insert(0, borrowed)
    if contract.worktree:
        usual += [target / "venv", *(Path(contract.root, name) for name in (".venv", "venv"))]
    for choice in crew.everyone(contract).values():  # from checks too, or a worker's test could spend it
        env = {name: value for name, value in env.items() if name not in choice.withheld}
    if not env.get("VIRTUAL_ENV") and (venv := next((each for each in usual if (each / "bin").is_dir()), None)):
        env |= {"VIRTUAL_ENV": str(venv), "PATH": f"{venv / 'bin'}{os.pathsep}{env.get('PATH', os.defpath)}"}
    return env | {"PWD": str(target)}
