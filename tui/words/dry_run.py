"""The JSON of `--dry-run`. The command writes it and the board reads it; its keys are public."""

import json
from typing import Any, Self

import msgspec


class ContractRow(msgspec.Struct, frozen=True):
    label: str
    text: str


class DryRun(msgspec.Struct, frozen=True):
    mission: str
    format: str | None
    units: list[dict[str, Any]]
    warnings: tuple[str, ...]
    name: str
    target: str
    assets: tuple[str, ...]
    agent: str | None
    contract: list[ContractRow]
    notes: list[str]
    outline: list[str]

    def to_json(self) -> object:
        return msgspec.to_builtins(self)

    @classmethod
    def from_output(cls, stdout: str) -> Self | None:
        # Not msgspec's decoder, which refuses the stand-ins for bytes of a path that are not UTF-8.
        last = stdout.strip().rpartition("\n")[2]
        return msgspec.convert(json.loads(last), cls) if last else None
