"""Looking around: the real app under Textual's pilot, on loops made of events."""

import asyncio
import json
import threading
import weakref

import pytest
from msgspec import structs

from loopboard.core.model import events as ev
from loopboard.core.model.contract import Unit
from loopboard.core.model.facts import GateKind, Role, WorkerEnd, WorkerResult
from loopboard.core.store import inbox
from loopboard.core.store.loop import Loop
from loopboard.core.watch import slices
from loopboard.tui.board.alerts import Alerts
from loopboard.tui.board.keys import KEYS, Keymap
from loopboard.tui.board.pages.blocks import LogCache
from loopboard.tui.words import Tone
from loopboard.tui.words.progress import narrate
from support import scenes


def prefer(stage, name, text):
    file = stage.project.root.parent / "config/loopboard" / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def test_the_chain_is_walked_folded_and_filtered(stage, sit):
    scenes.running(stage)

    async def script(seat):
        await seat.press("j")
        await seat.shows("No tick yet · 02-03 Paging", "check    npm test", "S skip")
        await seat.press("j", "enter")
        await seat.shows("Phase 03: frontend ▸", "3 units pending", without=["Edit in place"])
        await seat.press("slash", *"edit", "enter")
        await seat.shows("/edit", "Edit in place", without=["Scaffold"])
        await seat.press("escape", "escape", "left")
        await seat.shows("Scaffold", "Tick 6", "1) 429 after 100 requests")
        await seat.press("right")
        await seat.shows("Tick 7", without=["esc back"])

    sit(script)


def test_the_mouse_chooses_loops_ticks_and_pages(stage, sit):
    scenes.several(stage)

    async def script(seat):
        await seat.click("phases")
        await seat.click("Wrote five routes")
        await seat.click("Checks")
        await seat.shows("Tick 4", "6 failing")
        await seat.click("a approve")
        await seat.shows("Approve merge · api-spec", "src/limit.ts", "+2 −1")

    sit(script)


def test_of_several_gates_the_one_on_screen_is_answered(stage, sit):
    loop = stage.loop("phases", scenes.plan(), alive=False)
    loop.gate(GateKind.CHECKPOINT, "01-01", "First?").gate(GateKind.CHECKPOINT, "01-02", "Second?", "g2")
    here = structs.replace(Loop(loop.home).run.contract, root=str(stage.project.root), worktree=None)
    loop.add(ev.ContractAmended(here, "a project that has been moved takes no answer"), ev.RunnerLeft())

    async def script(seat):
        await seat.shows("(1/2) First?")
        await seat.press("g")
        await seat.shows("(2/2) Second?")
        await seat.press("r", *"not", "backspace", "enter")
        await seat.shows("1 waiting for you", "First?")

    sit(script)
    [command] = inbox.waiting(loop.home)
    assert (command.request.gate, command.request.approved, command.request.note) == ("g2", False, "no")


def test_a_large_log_opens_at_either_end_and_is_searched_and_copied(stage, sit, monkeypatch):
    loop = stage.loop("big", scenes.goal("Flood"), agent="command")
    loop.begin("goal")
    lines = [f"line {number} {'x' * 40}" for number in range(300_000)]
    lines[1000] = lines[200_000] = "the Needle 바늘"
    loop.log("ticks/1/build", "\n".join(lines))
    read, real = set(), slices.read
    monkeypatch.setattr(slices, "read", lambda path, index: read.add(index) or real(path, index))

    async def script(seat):
        await seat.shows("line 299999 ")
        await seat.press("home")
        await seat.shows("line 0 ", "end follows")
        assert len(read) < 6
        await seat.press("end", "Y")
        assert seat.app.clipboard.endswith(lines[-1])
        await seat.press("slash", *"needle", "enter")
        await seat.shows("the Needle 바늘", "line 200001 ")
        await seat.press("n")
        await seat.shows("line 1001 ")
        await seat.press("N")
        await seat.shows("line 200001 ")
        await seat.press("slash", *"zz", "enter")
        await seat.shows("does not have: zz")
        await seat.press("end")
        with loop.home.log("ticks/1/build").open("a") as log:
            log.write("\nfresh words\n")
        await seat.shows("fresh words")

    sit(script)


def test_activity_is_found_behind_megabytes_of_bookkeeping_and_a_huge_line(stage, sit):
    loop = stage.loop("big", scenes.goal("Flood"))
    loop.begin("goal")
    noise = json.dumps({"type": "stream_event", "event": {"type": "ping", "pad": "x" * 200}}) + "\n"
    loop.log("ticks/1/build", scenes.stream(scenes.NOW, "early words") + noise * 20_000 + "y" * 9_000_000)
    sit(lambda seat: seat.shows("early words"))


def test_one_worker_of_several_can_be_shown_alone(stage, sit):
    scenes.crowded(stage)

    async def script(seat):
        await seat.shows("▸ security", "▸ coherence", "tick 7 03-01")
        await seat.press("w", "w")
        await seat.shows("▸ security", without=["▸ coherence"])

    sit(script)


def test_a_chain_of_5000_units_and_50_loops(stage, sit):
    for number in range(49):
        stage.loop(f"loop-{number:02}", scenes.goal("Pass"), began=scenes.NOW - 9000 - number)
    stage.loop("long", scenes.plan({f"Phase {p}": [f"Task {p}.{n}" for n in range(50)] for p in range(100)}))

    async def script(seat):
        await seat.press("end")
        await seat.shows("0/5000", "Task 99.49")
        await seat.press("shift+tab", "end")
        await seat.shows("▸ loop-48")
        await seat.press("slash", *"p-07", "enter")
        await seat.shows("▸ loop-07", without=["loop-48"])

    sit(script)


@pytest.mark.parametrize("scene", ["several", "empty"])
def test_no_key_crashes_the_board_in_a_side_panel(stage, sit, scene):
    scenes.SCENES[scene](stage)
    harmless = [key for key in KEYS if key.id not in ("close", "pause", "resume", "open")]

    async def script(seat):
        for _ in range(len(seat.board.loops.loops) or 1):
            for key in harmless:
                await seat.board.run_action(f"press({seat.board._keys.index(key.keys.split()[0])})")
                if seat.app.screen is not seat.board:
                    await seat.press("escape")
            seat.board.selection.queries.clear()
            await seat.press("n")
        await seat.shows("? help")

    sit(script, size=(30, 14))


def test_keys_can_be_rebound_and_mistakes_are_named(stage, sit):
    scenes.running(stage)
    prefer(stage, "board.toml", '[keys]\nabort = ["X", "ctrl+x"]\nsteer = "x"\nfly = "f"\n')

    async def script(seat):
        await seat.shows("X abort", "x steer", "`fly`")
        await seat.press("x")
        await seat.shows("Steer phases")
        await seat.press("escape", "question_mark")
        await seat.shows("X ctrl+x")

    sit(script)
    assert Keymap({"abort": 3, "steer": ["a,b"], "pause": ","}).problems[1].startswith("`steer`")


def test_a_theme_of_ones_own_is_picked_in_the_palette_and_remembered(stage, sit):
    scenes.finished(stage)
    settings = prefer(stage, "board.toml", '# mine\n[keys]\nzoom = "Z"\n')
    prefer(stage, "themes/paper.toml", 'base = "light"\n[colours]\npassed = "#010203"\n')
    prefer(stage, "themes/broken.toml", '[colours]\npassed = "verdant"\n')

    async def script(seat):
        await seat.press("colon", *"broken", "enter")
        await seat.shows("`passed`")
        await seat.press("colon", *"theme p", "down", "up", "enter")
        await seat.shows("Theme: paper")
        assert "#010203" in seat.app.export_screenshot()
        await seat.press("colon", *"broken", "enter")
        await seat.shows("`passed`")
        await seat.press("colon", *"paper", "enter")

    sit(script)
    assert settings.read_text() == 'theme = "paper"\n# mine\n[keys]\nzoom = "Z"\n'


def test_odd_text_in_a_plan_and_a_gate_stays_text(stage, sit):
    odd = "[/] [b]한글\x1b[31m\x1b]0;x\x07\t$(x)\u202e"
    loop = stage.loop("odd", scenes.plan({odd: [odd * 9, odd]})).tick("01-01", odd, 20, 0.1, failing=1)
    loop.gate(GateKind.QUESTION, "01-02", odd)

    async def script(seat):
        for keys in ([], ["j"], ["4"], ["a"]):
            await seat.press(*keys)
            await seat.shows("[/] [b]한글")
            assert "".join(seat.lines).isprintable()

    sit(script, size=(61, 30))


def test_without_file_events_it_polls_and_says_so(stage, sit, monkeypatch):
    def no_watches(*folders, **options):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr("watchfiles.awatch", no_watches)
    loop = stage.loop("quiet", scenes.goal("Pass"))

    async def script(seat):
        await seat.shows("polls instead")
        loop.tick("goal", "Moved unheard", 20, 0.1)
        await seat.shows("Moved unheard")

    sit(script)


def test_a_new_run_takes_the_place_of_one_that_has_ended(stage, sit):
    scenes.finished(stage)

    async def script(seat):
        await seat.shows("completed")
        stage.loop("fresh", scenes.goal("A new goal"))
        await seat.shows("A new goal", "running")

    sit(script, size=(36, 30))


def test_a_long_question_can_be_read_to_its_end(stage, sit):
    criteria = "\n".join(f"C{number}: criterion {number} holds" for number in range(40))
    stage.loop("spec", scenes.plan()).gate(GateKind.CRITERIA, "01-01", f"Use these?\n{criteria}\r{'x' * 4100} last")

    async def script(seat):
        await seat.press("a")
        await seat.shows("Approve criteria", "more", without=["C39:"])
        await seat.press("pagedown", "pagedown", "pagedown")
        await seat.shows("C39: criterion 39 holds", "xxx")
        await seat.press(*["pagedown"] * 7)
        await seat.shows("x last", "is merged into main")

    sit(script, size=(80, 24))


def test_a_damaged_ledger_is_named_and_the_other_loops_stay(stage, sit):
    scenes.several(stage)

    async def script(seat):
        with stage.project.home("api-spec").ledger.open("a") as ledger:
            ledger.write("nonsense\n" * 2)
        await seat.shows("api-spec: its ledger is damaged", "▸ phases", without=["a approve"])

    sit(script)


def test_the_ledger_page_survives_lines_that_the_state_has_yet_to_read(stage):
    script = stage.loop("quick", scenes.goal("Pass"))
    tick = script.begin("goal", workers=())
    behind = Loop(script.home)
    script.add(
        ev.WorkerStarted(tick, "build", Role.BUILD, "claude", "ticks/1/build", "opus"),
        ev.WorkerExited(tick, "build", WorkerResult(WorkerEnd.FINISHED)),
    )

    def told():
        events = slices.events(script.home.ledger.read_bytes())
        return " ".join(line.text for event in events for line in narrate(event, behind.state))

    assert "worker finished" not in told()
    behind.refresh()
    assert "worker finished" in told()


def test_a_page_that_follows_a_long_run_lets_go_of_old_logs(tmp_path):
    log_cache = LogCache()
    first = weakref.ref(log_cache.log(tmp_path / "0", list))
    for number in range(1, 2000):
        log_cache.log(tmp_path / str(number), list)
    assert first() is None


def test_a_gate_that_opens_again_rings_again(stage, sit):
    stage.loop("phases", scenes.plan()).gate(GateKind.CHECK_IN, "01-01", "Go on?")
    written = []
    alerts = Alerts(written.append)

    async def script(seat):
        for view in (seat.board.view, seat.board.view, None, seat.board.view):
            alerts.update(view)

    sit(script)
    assert written.count("\a") == 2


def test_help_in_a_side_panel_gives_its_width_to_the_words(stage, sit):
    scenes.running(stage)

    async def script(seat):
        await seat.press("question_mark")
        await seat.shows("s Add a note to the next prompt", "a Approve or answer")

    sit(script, size=(36, 30))


def test_a_long_id_gives_way_to_the_title_and_is_whole_on_the_units_page(stage, sit):
    names = {"03-wire-the-billing-api": "Charge cards", "PAYMENTS-BACKEND-0412": "Refund", "a-very-long-slug": "Email"}
    stage.loop("ids", [Unit(name, title, title, (), file="PLAN.md") for name, title in names.items()])

    async def script(seat):
        await seat.shows("○ 03 Charge cards", "○ 0412 Refund", "○ Email")
        await seat.press("j")
        await seat.shows("PAYMENTS-BACKEND-0412")

    sit(script, size=(36, 30))


def test_a_counters_long_label_ends_in_an_ellipsis(stage, sit):
    stage.write(".superloop/verify/ledger.md", scenes.LEDGER + "- directives written so far: 2\n")
    sit(lambda seat: seat.shows("directives wr…"))


def test_a_reviewers_paths_are_shown_without_its_throwaway_checkout(stage, sit):
    checkout = "/var/tmp/loopboard-20260304-140000-3bc723-qbkuu86n/tmpa_1b2"
    steps = ("Read", {"file_path": f"{checkout}/src/limit.ts"}), ("Bash", {"command": f"git -C {checkout} log"})
    stage.loop("review", scenes.plan()).begin("01-01", *steps, workers=[("security", Role.REVIEW)], reads=True)
    sit(lambda seat: seat.shows("read   src/limit.ts", "git -C . log", without=["qbkuu86n"]))


@pytest.mark.parametrize("later", ["", "The editor did not work."])
def test_a_slow_action_removes_its_own_notice_and_no_later_one(stage, sit, later):
    scenes.running(stage)
    may_end, ended = threading.Event(), asyncio.Event()

    async def script(seat):
        seat.board.in_thread(lambda: may_end.wait(30), lambda _: ended.set(), notice="Starting tags…")
        await seat.shows("Starting tags…")
        if later:
            seat.board.tell(later, Tone.FAILED)
        may_end.set()
        await asyncio.wait_for(ended.wait(), 30)
        await seat.pilot.pause()
        assert "Starting tags" not in seat.text and later in seat.text

    sit(script)
