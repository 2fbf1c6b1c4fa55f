"""What the loop adds to every prompt, a project's own too: the plan's context, and what it remembers."""

import re
from collections.abc import Sequence

from loopboard.core.missions import prompts
from loopboard.core.model.facts import Job, WorkerEnd
from loopboard.core.model.memory import Memo, MemoKind
from loopboard.core.model.state import LoopState, Tick

MOST_FROM_THE_USER, MOST_LESSONS = 24_000, 6_000  # characters; the newest are kept
_LAST_SECTION = re.compile(r"^## (?:Rules|Your answer)$", re.M)
_UNREAD = (
    "Another worker has had this job, and its answer could not be read. Only lines in exactly the form that is asked "
    "for below are read."
)


def completed(state: LoopState, tick: Tick, job: Job) -> str:
    """Lessons reach only those who build, since a builder must not brief whoever judges it."""
    lessons = [memo for memo in state.memory if memo.kind is MemoKind.LESSON] * job.role.writes
    said = [memo for memo in state.memory if memo.kind is not MemoKind.LESSON and not _holds(job.prompt, memo)]
    context = state.run.contract.plan.context
    earlier = [worker.result.end for worker in tick.answers_in(job.seat) if worker.result]
    sections = {
        "What the plan says around its tasks": context and prompts.fenced(context, "markdown"),
        "What the user has said and decided": _newest(said, MOST_FROM_THE_USER),
        "Lessons of earlier workers, which may be wrong": _newest(lessons, MOST_LESSONS),
        "This is a second try": _UNREAD * (WorkerEnd.FINISHED in earlier),
    }
    added = "".join(prompts.section(title, body) for title, body in sections.items())
    if not (last := [*_LAST_SECTION.finditer(job.prompt)]):
        return f"{job.prompt.rstrip()}\n\n{added}" if added else job.prompt
    return job.prompt[: last[-1].start()] + added + job.prompt[last[-1].start() :]


def _holds(prompt: str, memo: Memo) -> bool:
    """The worker that an answer or a request is meant for is told it anyway."""
    return memo.kind is MemoKind.ANSWER and memo.question in prompt and f"{memo.text}\n" in prompt


def _newest(memos: Sequence[Memo], room: int) -> str:
    kept: list[str] = []
    for memo in reversed(memos):
        if (room := room - len(memo.in_full)) < 0:
            kept.append(f"({len(memos) - len(kept)} older ones are left out.)")
            break
        kept.append(memo.in_full)
    return prompts.bullets(reversed(kept))
