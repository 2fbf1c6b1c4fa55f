"""What the readers of the CLIs' event streams share. Each adds its own events, spend and sign of success."""

import time
from abc import ABC, abstractmethod
from typing import ClassVar

from loopboard.core.agents.agent import Reading
from loopboard.core.agents.events import Json, events
from loopboard.core.agents.resets import reset_time
from loopboard.core.agents.service_errors import ENDS, Cause, ServiceError, cause_of
from loopboard.core.agents.tail import ERRORS, MESSAGE, Tail, last_lines
from loopboard.core.agents.writes import WriteLog
from loopboard.core.model import answers
from loopboard.core.model.facts import CANNOT_START, Spend, WorkerEnd, WorkerResult
from loopboard.core.model.text import one_line

_MOST_DENIED = 20


class EventStream(ABC):
    title: str
    login_hint: str
    key_name: str
    install_hint: str
    chatter: ClassVar[tuple[str, ...]] = ()  # how the lines start that it prints on stderr when nothing is wrong

    def __init__(self, reading: Reading) -> None:
        self.concluded = False
        self.session = ""
        self.writes = WriteLog()
        self._reading = reading
        self._stuck: ServiceError | None = None  # what it is still retrying, in vain
        self._said = Tail(MESSAGE)
        self._stderr = Tail(ERRORS)
        self._denied: dict[str, None] = {}

    @abstractmethod
    def _take(self, event: Json) -> None: ...

    @abstractmethod
    def _service_error(self, exit_code: int | None) -> ServiceError | None:
        """What kept it from finishing, or None if it finished."""

    @abstractmethod
    def spend(self) -> Spend: ...

    @property
    def hopeless(self) -> bool:
        return self._stuck is not None and not self.concluded

    def feed(self, lines: bytes) -> None:
        for event in events(lines):
            self._take(event)

    def feed_errors(self, lines: bytes) -> None:
        self._stderr.add(lines[-ERRORS:].decode(errors="replace"))

    def message(self) -> str:
        return str(self._said)

    def result(self, exit_code: int | None) -> WorkerResult:
        service_error = (None if self.concluded else self._stuck) or self._service_error(exit_code)
        end, words = WorkerEnd.FINISHED, ""
        if service_error:
            end, words = ENDS[service_error.cause], service_error.told(self.title, self._how_to_log_in())
        if end is WorkerEnd.CRASHED and exit_code in CANNOT_START and not self.concluded:
            why = self._last_words() or f"it exited {exit_code}"
            end, words = WorkerEnd.UNUSABLE, f"{self.title} could not start: {why}. {self.install_hint}"
        message = self.message()
        labelled = {} if service_error else answers.labelled(message)
        claim, claim_text = answers.claim(message)
        return WorkerResult(
            end,
            exit_code,
            spend=self.spend(),
            action=labelled.get("ACTION", ""),
            delta=labelled.get("DELTA", ""),
            subject=labelled.get("COMMIT", ""),
            verdict=answers.verdict(message),
            claim=claim,
            claim_text=claim_text,
            words=words,
            resets_at=service_error.resets_at if service_error and end is WorkerEnd.LIMITED else None,
            denied=tuple(self._denied),
        )

    def _how_to_log_in(self) -> str:
        other = "drop `withhold-key` to use" if self._reading.choice.withheld else "fix"
        return f"{self.login_hint}, or {other} {self.key_name}."

    def _say(self, message: str) -> None:
        self._said.clear()
        self._said.add(message)

    def _deny(self, tool: str) -> None:
        if tool and len(self._denied) < _MOST_DENIED:
            self._denied[one_line(tool, 80)] = None

    def _error(self, words: str, status: int = 0, *, details: str = "", at: float | None = None) -> ServiceError:
        """An error that the CLI reports as its own. The details help to read it, and are not shown."""
        known = f"{words[:2000]}\n{details[:2000]}"
        cause = cause_of(known, status)
        resets_at = reset_time(known, self._reading.started_at, at or time.time()) if cause is Cause.LIMIT else None
        return ServiceError(
            cause, one_line(words, 600) or (f"HTTP {status}" if status else "it gave no reason"), resets_at
        )

    def _crash(self, exit_code: int | None) -> ServiceError:
        what = f"it exited {exit_code} after its result" if self.concluded else "it gave no result"
        last = self._last_words()
        return ServiceError(Cause.OTHER, f"{what}: {last}" if last else what)

    def _last_words(self) -> str:
        lines = [line for line in last_lines(str(self._stderr), 60) if not line.startswith(("at ", *self.chatter))]
        return one_line(" ".join(lines[-6:])[-500:], 500)
