"""Secrets stay out of what is stored, sent and committed. Every secret here is made up."""

import json
from pathlib import Path

import pytest

from support.plans import BUILD, gates, prd, statuses
from support.project import STEP

PASSWORD, LATER = "kq7Zt-made-up-91", "vX40p-made-up-27"
TOKEN = "ghp_" + "madeUp0123" * 3 + "madeUp"
PROMPT = "cat > $OUT/prompt-$LOOPBOARD_TICK"


@pytest.fixture
def shop(project):
    project.write(".gitignore", ".env\n")
    project.write("api/.env", f'export DB_PASSWORD="{PASSWORD}"  # production\n')
    return prd(project, "a").commit()


def build(project, worker, *flags):
    return project.run(worker, *flags, source="prd.json")


def stored(project):
    """The ledger, the logs and the gates' diffs. The copy of .env that an undo needs is among the assets."""
    home = Path(project.status()["ledger"]).parent
    files = [home / "ledger.jsonl", *home.glob("ticks/*/*"), *home.glob("gates/*")]
    return "".join(file.read_text(errors="replace") for file in files if file.is_file())


def test_secrets_in_files_and_tokens_reach_no_log_prompt_notification_or_commit_message(shop):
    shop.write("loopboard.yaml", "notify: cat >> $OUT/told\n")
    prd(shop, "a", a={"title": f"Stop using {PASSWORD}", "suggested_tests": ["cat api/.env; test -f made-a"]}).commit()
    adds = f"echo 'NEW_TOKEN={LATER}' >> '{shop.root}/api/.env'"
    says = f"echo 'LESSON: {LATER} and {TOKEN} fail'; echo 'ACTION: tried {TOKEN}'"
    shop.write("../worker", f"{PROMPT}; if [ $LOOPBOARD_TICK = 1 ]; then {adds}; echo > x; else {BUILD}; fi; {says}")
    result = build(shop, f"bash {shop.root.parent}/worker")
    assert statuses(result) == {"a": "proven"} and "DB_PASSWORD" in shop.said("prompt-2")
    exits = (stored(shop), shop.said("prompt-1"), shop.said("prompt-2"), shop.said("told"), shop.sh("git log -1"))
    exits += (shop.cli("report", "--markdown").out,)
    assert [secret for secret in (PASSWORD, LATER, TOKEN) if secret in "".join(exits)] == []


def test_a_note_reaches_the_worker_whole_and_is_not_in_the_ledger(counter):
    worker = f"{PROMPT}; {STEP}"
    assert counter.run(worker, "--check-in", 1).code == 3
    counter.cli("steer", f"Log in with {PASSWORD}", API_TOKEN=PASSWORD)  # which the runner does not have
    counter.cli("approve", "--note", f"Or with {TOKEN}")
    printed = counter.run(worker, "--check-in", 1).err + counter.cli("log").out
    assert f"Log in with {PASSWORD}" in counter.said("prompt-2") and f"Or with {TOKEN}" in counter.said("prompt-2")
    assert "Log in with" in printed and not any(secret in stored(counter) + printed for secret in (PASSWORD, TOKEN))


def test_a_check_that_holds_a_token_still_runs_as_written_after_a_resume(counter):
    command = (f"[ $LOOPBOARD_TICK = 1 ] || echo {TOKEN} > value.txt", "--check-in", 1, "--goal", f"Write {TOKEN}")
    command += ("--verify", f"grep -q {TOKEN} value.txt")
    assert counter.run(*command, source=None).code == 3
    counter.cli("approve")
    assert counter.run(*command, source=None).ended == (0, "completed", 2) and TOKEN not in stored(counter)


def test_a_goal_a_check_and_a_workers_own_env_file_leak_into_no_name_or_report(shop):
    shop.write("../worker", f"echo 'NEW_SECRET={LATER}' | tee .env > fixture.txt; echo 'CAVEAT: I set {LATER}'")
    flags = ("--goal", f"Use {PASSWORD}", "--verify", f"test -f fixture.txt # {PASSWORD}", "--commit")
    result = shop.run(f"bash {shop.root.parent}/worker", *flags, source=None)
    assert result.code == 0 and LATER in shop.sh("git show HEAD:fixture.txt")  # it may be test data
    exits = (stored(shop), result.out, shop.cli("status", "--json").out, shop.cli("report", "--markdown").out)
    assert [secret for secret in (PASSWORD, LATER) if secret.lower() in "".join(exits).lower()] == []


WRITES = "grep PASSWORD api/.env > config.sh"


@pytest.mark.parametrize(
    "leak",
    [
        WRITES,
        f"{WRITES}; git add config.sh; git commit -qm config",
        f"{WRITES}; git add config.sh; git commit -qm config; git rm -q config.sh; git commit -qm tidy",
    ],
)
def test_a_commit_with_a_secret_of_the_users_fails_the_attempt(shop, leak):
    result = build(shop, f"{PROMPT}; {BUILD}; if [ $LOOPBOARD_TICK = 1 ]; then {leak}; else rm -f config.sh; fi")
    assert (result.ended, statuses(result)) == ((0, "completed", 2), {"a": "proven"})
    assert (
        "DB_PASSWORD in api/.env (config.sh:1)" in shop.said("prompt-2") and "config.sh:1" in result.json["warnings"][0]
    )
    assert PASSWORD not in shop.sh("git log -p --branches")


def test_a_secret_that_stays_in_the_work_blocks_the_unit(shop):
    result = build(shop, f"{BUILD}; [ $LOOPBOARD_TICK != 1 ] || {WRITES}", "--max-attempts", 2, "--lanes", 2)
    assert statuses(result) == {"a": "blocked"} and PASSWORD not in shop.sh("git log -p --branches")


def test_a_workers_commit_message_with_a_secret_is_replaced(shop):
    result = build(shop, f'{BUILD}; git add -A; git commit -qm "Works with $(cat api/.env)"')
    assert result.ended == (0, "completed", 1) and PASSWORD not in shop.sh("git log --branches")
    assert shop.sh("git ls-files made-a")


def test_defaults_and_what_the_repository_holds_already_are_no_alarm(shop):
    shop.write("compose.yaml", f"password: {PASSWORD}\nname: shopfront\n")
    shop.write(".env", "PGPASSWORD=postgres\nSECRET_KEY=change-me-please\nADMIN_PASSWORD=shopfront\n")
    prd(shop, "a", a={"title": "Move shopfront to postgres"}).commit()
    result = build(shop, f"{PROMPT}; {BUILD}; cat .env api/.env > notes.txt; echo {TOKEN} > fixture.txt")
    assert result.ended == (0, "completed", 1) and "Move shopfront to postgres" in shop.said("prompt-1")
    assert shop.sh("git ls-files notes.txt fixture.txt").split() == ["fixture.txt", "notes.txt"]


@pytest.fixture
def hosted(shop):
    """A remote that is a folder, and a `gh` that only keeps what it is given."""
    shop.sh("git init -q --bare $OUT/remote.git && git remote add origin $OUT/remote.git && git push -q origin main")
    (shop.out / "bin").mkdir()
    keeps = 'for each; do echo "$each"; [ -f "${each#*=}" ] && cat "${each#*=}"; done >> $OUT/gh'
    (shop.out / "bin/gh").write_text(f"#!/bin/sh\n{keeps}; echo https://example.com/pull/1\n")
    (shop.out / "bin/gh").chmod(0o755)
    shop.env["PATH"] += f":{shop.out / 'bin'}"
    return shop


def on_the_remote(project):
    return project.sh("git -C $OUT/remote.git log -p --all")


def test_the_gate_before_a_push_lists_the_users_commits_and_each_token(hosted):
    hosted.sh("echo dear > letter.md; git add letter.md; git commit -qm 'My resignation'")
    worker = f"{BUILD}; echo {TOKEN} > t; git add t; git commit -qm try; git rm -q t; git commit -qm tidy"
    worker += f"; echo 'CAVEAT: it needs {PASSWORD}'"
    question = build(hosted, worker, "--worktree", "--merge", "pr").json["gates"][0]["question"]
    assert "also push 1 unpushed commit of yours and 1 text in the shape of a token." in question.partition("\n")[0]
    assert "My resignation" in question and " t:1: starts with `ghp_`" in question and "tidy" not in question
    hosted.cli("approve")
    assert build(hosted, worker, "--worktree", "--merge", "pr").code == 0 and "resignation" in on_the_remote(hosted)
    assert "it needs" in hosted.said("gh") and PASSWORD not in hosted.said("gh")


@pytest.mark.parametrize("drafts, is_asked", [(1, False), (2, True)])
def test_one_commit_of_the_plan_alone_is_pushed_with_its_work(hosted, drafts, is_asked):
    for _ in range(drafts):
        hosted.sh("echo >> prd.json; git commit -qam Plan")
    question = build(hosted, BUILD, "--worktree", "--merge", "pr").json["gates"][0]["question"]
    assert ("unpushed commit" in question) == is_asked


def test_a_workers_own_push_shows_the_same(hosted):
    hosted.sh("git commit -qm 'My resignation' --allow-empty")
    process = hosted.start(
        f"{BUILD}; {WRITES}; git add -A; git commit -qm all; git push origin main", "--wait", source="prd.json"
    )
    question = hosted.reaches("awaiting-approval")["gates"][0]["question"]
    assert "My resignation" in question and "config.sh:1: DB_PASSWORD in api/.env" in question
    hosted.cli("abort")
    assert hosted.finish(process).code == 130 and PASSWORD not in on_the_remote(hosted)


def test_a_model_without_a_price_is_bounded_by_a_check_in(counter):
    usage = {"input_tokens": 400_000_000, "cached_input_tokens": 0, "output_tokens": 0}
    (counter.out / "bin").mkdir()
    (counter.out / "bin/codex").write_text(
        f"#!/bin/sh\n{STEP}\necho '{json.dumps({'type': 'turn.completed', 'usage': usage})}'\n"
    )
    (counter.out / "bin/codex").chmod(0o755)
    counter.env["PATH"] += f":{counter.out / 'bin'}"
    command = ("run", "loops/count/LOOP.md", "--json", "--agent", "codex", "--model", "next-years-model")
    for ticks in (1, 2):
        result = counter.cli(*command)
        assert (result.ended, gates(result)) == ((3, "awaiting-approval", ticks), [("check-in", "count")])
        assert result.json["cost-usd"] is None and "400,000,000 tokens" in result.json["gates"][0]["question"]
        counter.cli("approve")
    assert counter.cli(*command).ended == (0, "completed", 3)
