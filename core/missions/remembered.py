"""What the loop adds to every prompt, a project's own too: the plan's context, and what it remembers."""

import hashlib
import re
from collections.abc import Sequence

from loopboard.core.missions import prompts
from loopboard.core.model.facts import Job, WorkerEnd
from loopboard.core.model.memory import Memo, MemoKind
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.model.text import fenced

MOST_FROM_THE_USER, MOST_LESSONS = 24_000, 6_000  # characters; the newest are kept
_LAST_SECTION = re.compile(r"^## (?:Rules|Your answer)$", re.M)
_UNREAD = (
    "Another worker has had this job, and its answer could not be read. Only lines in exactly the form that is asked "
    "for above are read."
)
_UNCITED = (
    "Another worker has had this job, and its answer cited no line that exists. Give your evidence as `path:line`, "
    "with the path from the project's root."
)


def completed(state: LoopState, tick: Tick, job: Job) -> str:
    results = (worker.result for worker in tick.answers_in(job.seat))
    earlier = [result for result in results if result and result.end is WorkerEnd.FINISHED]
    prompt = _with_memory(state, job, job.prompt)
    if not earlier:
        return prompt
    why = _UNCITED if earlier[-1].passes_without_evidence else _UNREAD
    return f"{prompt.rstrip()}\n\n{prompts.section('This is a second try', why)}"


def question(state: LoopState, tick: Tick, job: Job) -> str:
    """A hash of all that a judge's verdict depends on. Empty for a job whose answer is not reused."""
    if not (job.question and tick.seen):
        return ""
    asked = f"{tick.seen.after.tree}\n{_with_memory(state, job, job.question)}"
    return hashlib.sha256(asked.encode(errors="replace")).hexdigest()[:32]


def _with_memory(state: LoopState, job: Job, prompt: str) -> str:
    """Lessons reach only those who build, since a builder must not brief whoever judges it."""
    lessons = [memo for memo in state.memory if memo.kind is MemoKind.LESSON] * job.role.writes
    said = [memo for memo in state.memory if memo.kind is not MemoKind.LESSON and not _holds(prompt, memo)]
    context = state.run.contract.plan.context
    parts = {
        prompts.CONTEXT: prompts.section(
            "What the plan says around its tasks", context and fenced(context, "markdown")
        ),
        prompts.MEMORY: prompts.section("What the user has said and decided", _newest(said, MOST_FROM_THE_USER))
        + prompts.section("Lessons of earlier workers, which may be wrong", _newest(lessons, MOST_LESSONS)),
    }
    # A project's own prompt may have no place for them.
    added = "".join(text for place, text in parts.items() if place not in prompt)
    if last := [*_LAST_SECTION.finditer(prompt)]:
        prompt = prompt[: last[-1].start()] + added + prompt[last[-1].start() :]
    elif added:
        prompt = f"{prompt.rstrip()}\n\n{added}"
    return re.sub("|".join(parts), lambda place: parts[place[0]], prompt)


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
