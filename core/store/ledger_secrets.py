"""Keeping secrets out of the ledger.

In what a worker or a program said, a secret is masked for good. Elsewhere the run needs the text exactly as it was: in
the user's note, a command of the plan, or a file's name. There the ledger has a placeholder, and the value is in a
private file beside it.
"""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from loopboard.core.model import secrets
from loopboard.core.model.commands import Command
from loopboard.core.model.events import Event

E = TypeVar("E", bound=Event)
_PLACEHOLDER = re.compile(rb"\*{8}#[0-9a-f]{8}")
# The fields that are only ever read by people and models, with all that they hold.
_PROSE = frozenset(
    {
        *("action", "delta", "words", "claim_text", "subject", "lessons", "caveats", "statement"),
        *("text", "reason", "remark", "remarks", "failure", "summary", "question", "questions", "errors", "how"),
        *("failures", "doubts", "adds"),
    }
)
_PLACES = ("name", "ledger", "log", "artifacts", "plan", "pull-requests")  # in a report; a script goes on with these


class _Kept(msgspec.Struct, rename="kebab"):
    value: str
    from_user: bool = False  # it is in a note that is meant for workers


class LedgerSecrets:
    def __init__(self, ledger: Path) -> None:
        self._file = ledger.with_name("secrets.json")
        self._kept: dict[str, _Kept] = {}  # by placeholder

    @property
    def from_user(self) -> set[str]:
        return {kept.value for kept in self._kept.values() if kept.from_user}

    def hidden(self, event: E, line: bytes, known: Collection[str]) -> E:
        """`line` is the event in JSON, where nearly every event is quickly seen to hold no secret."""
        wanted = [*known, *(kept.value for kept in self._kept.values())]
        if not (secrets.shaped(line.decode()) or any(_in_json(value)[: secrets.SHORTEST] in line for value in wanted)):
            return event
        self._load()
        before = msgspec.json.encode(self._kept)
        hidden: E = self._hide(event, wanted, is_prose=False, from_user=False)
        if (now := msgspec.json.encode(self._kept)) != before:
            self._save(now)
        return hidden

    def restored(self, line: bytes) -> bytes:
        """If the file has been deleted, the placeholders stay."""
        if b"********#" not in line:
            return line
        if any(found.decode() not in self._kept for found in _PLACEHOLDER.findall(line)):
            self._load()

        def value(found: re.Match[bytes]) -> bytes:
            kept = self._kept.get(found[0].decode())
            return _in_json(kept.value) if kept else found[0]

        return _PLACEHOLDER.sub(value, line)

    def for_others(self, report: dict[str, Any]) -> dict[str, Any]:
        """A report with the placeholders again, since it may end up in a CI log."""
        self._load()
        known = [kept.value for kept in self._kept.values()]
        texts = {key: part for key, part in report.items() if key not in _PLACES}
        return report | self._hide(texts, known, is_prose=True, from_user=False) if known else report

    def _hide(self, value: Any, known: list[str], *, is_prose: bool, from_user: bool) -> Any:
        def inner(part: Any, name: str = "") -> Any:
            said = from_user or isinstance(value, Command)
            return self._hide(part, known, is_prose=(is_prose or name in _PROSE) and not said, from_user=said)

        if isinstance(value, msgspec.Struct):
            fields = msgspec.structs.asdict(value)
            return msgspec.structs.replace(value, **{name: inner(part, name) for name, part in fields.items()})
        if isinstance(value, tuple | list):
            return tuple(map(inner, value))
        if isinstance(value, dict):
            return {inner(key): inner(part) for key, part in value.items()}
        if type(value) is not str:  # an enum's value is no text
            return value
        for secret in secrets.found_in(value, known):
            if secret in value:
                value = value.replace(secret, self._stand_in(secret, is_prose=is_prose, from_user=from_user))
        return secrets.mask(value, known) if is_prose else value

    def _stand_in(self, secret: str, *, is_prose: bool, from_user: bool) -> str:
        """A value that is kept has its placeholder in prose too, since a note is quoted in later events."""
        placeholder = next((name for name, kept in self._kept.items() if kept.value == secret), None)
        if is_prose:
            return placeholder or secrets.MASK
        placeholder = placeholder or f"{secrets.MASK}#{os.urandom(4).hex()}"
        self._kept.setdefault(placeholder, _Kept(secret)).from_user |= from_user
        return placeholder

    def _load(self) -> None:
        with suppress(OSError, msgspec.DecodeError):
            self._kept |= msgspec.json.decode(self._file.read_bytes(), type=dict[str, _Kept])

    def _save(self, content: bytes) -> None:
        """It is on the disk before the line that needs it."""
        draft = self._file.with_suffix(".draft")
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._file)


def _in_json(text: str) -> bytes:
    return msgspec.json.encode(text.encode(errors="replace").decode())[1:-1]
