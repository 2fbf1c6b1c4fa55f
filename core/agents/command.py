"""`--agent-cmd`: any shell command as the agent. Its stdout, less any copy of the prompt, is its final message."""

from collections.abc import Mapping

from loopboard.core.agents.agent import Call, Launch, Reading
from loopboard.core.model import answers
from loopboard.core.model.activity import Activity, Verb
from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.facts import CANNOT_START, Claim, Spend, WorkerEnd, WorkerResult
from loopboard.core.model.text import one_line

_ENDING = 8192  # characters of stdout that are kept for the verdict and the last words


class ShellCommand:
    program: str | None = None
    install_hint = "Check the command given to --agent-cmd."

    def choose(self, named: AgentChoice, env: Mapping[str, str], *, withhold_key: bool) -> AgentChoice:
        return AgentChoice(named.name, named.command, named.model, permissions="whatever the command allows")

    def launch(self, call: Call) -> Launch:
        choice = call.choice
        return Launch(["bash", "-c", choice.command or ""], {"LOOPBOARD_MODEL": choice.model} if choice.model else {})

    def stream(self, reading: Reading) -> "CommandStream":
        return CommandStream(reading.prompt)

    def activity(self, lines: bytes) -> list[Activity]:
        return [Activity(Verb.SAID, line) for line in lines.decode(errors="replace").split("\n")[:-1]]


class CommandStream:
    concluded = False
    hopeless = False

    def __init__(self, prompt: str) -> None:
        self._prompt = [line.strip() for line in prompt.split("\n") if line.strip()]
        self._echoed = 0  # how many lines of the prompt have just been repeated
        self._labelled: dict[str, str] = {}
        self._ending = ""
        self._claim: tuple[Claim | None, str] = (None, "")
        self._stderr = ""

    def feed_errors(self, lines: bytes) -> None:
        self._stderr = (self._stderr + lines[-2000:].decode(errors="replace"))[-2000:]

    def feed(self, lines: bytes) -> None:
        text = self._without_echo(lines.decode(errors="replace"))
        if any(label in text for label in answers.LABELS):
            self._labelled.update(answers.labelled(text))
        self._ending = (self._ending + text)[-_ENDING:]
        if "RESULT" in text or self._claim[0]:  # its free text may go on in the next chunk
            claims = (answers.claim(self._ending), answers.claim(text) if "RESULT" in text else (None, ""))
            self._claim = next((claim for claim in claims if claim[0]), self._claim)

    def message(self) -> str:
        return self._ending

    def spend(self) -> Spend:
        return Spend(answers.amount(self._labelled.get("COST", "")))

    def result(self, exit_code: int | None) -> WorkerResult:
        words = (self._stderr.strip() or self._ending.strip())[-1000:]
        end = WorkerEnd.FINISHED if exit_code == 0 else WorkerEnd.CRASHED
        if exit_code in CANNOT_START:
            end = WorkerEnd.UNUSABLE
            words = (
                f"the agent could not start (exit {exit_code}): {one_line(words[-300:])}. {ShellCommand.install_hint}"
            )
        return WorkerResult(
            end,
            exit_code,
            spend=self.spend(),
            action=self._labelled.get("ACTION", ""),
            delta=self._labelled.get("DELTA", ""),
            claim=self._claim[0],
            claim_text=self._claim[1],
            verdict=answers.verdict(self._ending),
            words="" if end is WorkerEnd.FINISHED else words,
        )

    def _without_echo(self, text: str) -> str:
        """A copy starts at the prompt's first line, and lasts while the lines keep to the prompt's order.

        Dropping every line that also stands in the prompt would drop a real verdict that a critic's file quotes.
        """
        if not self._prompt or (not self._echoed and self._prompt[0] not in text):
            return text
        kept = []
        for line in text.split("\n")[:-1]:
            expected = self._prompt[self._echoed]
            if line.rstrip().endswith(expected):  # the copy may be quoted or numbered
                self._echoed = (self._echoed + 1) % len(self._prompt)
            elif self._echoed == len(self._prompt) - 1 and line.startswith(expected):
                self._echoed = 0
                kept.append(line.removeprefix(expected))  # the copy lost its last line end
            elif any(character.isalpha() for character in line) or not self._echoed:
                self._echoed = 0
                kept.append(line)
        return "".join(f"{line}\n" for line in kept)
