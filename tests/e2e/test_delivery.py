"""The user works in their checkout while the loop works in its own tree, and each gets the other's changes."""

import pytest

from support.checkout import COUNTED, PAUSE, asked, calls, meanwhile, repository
from support.plans import BUILD, by_unit, gates, passes, prd, statuses
from support.project import FIX, HANG, STEP

PRD = {"source": "prd.json"}
LINES = "".join(f"line {number}\n" for number in range(12))
LOG = "git log --format=%s main"
EVERYTHING = "git log -p --branches"


@pytest.fixture
def shop(project):
    project.write(".gitignore", "*.db\n.env\ndist/\nnode_modules/\n")
    project.write("notes.txt", LINES)
    return prd(project, "A", "B", A={"dependsOn": []}, B={"dependsOn": ["A"]}).commit()


def during_a(shop, work, mine, *flags):
    worker = by_unit(A=f"{work}; {BUILD}; {PAUSE}", B=f"cp notes.txt $OUT/saw; {BUILD}")
    return meanwhile(shop, shop.start(worker, *flags, **PRD), mine)


def again(shop, *flags):
    return shop.run(COUNTED, *flags, **PRD)


@pytest.mark.parametrize("stages", [":", "git add notes.txt"])
@pytest.mark.parametrize("flags", [(), ("--lanes", 2)])
def test_a_save_is_merged_with_the_work_and_enters_no_commit(shop, stages, flags):
    result = during_a(
        shop, "sed -i 's/line 1$/built/' notes.txt", f"echo mine >> notes.txt; {stages}; touch new", *flags
    )
    assert (result.code, shop.sh(LOG)) == (0, "B: Story B\nA: Story A\nstart"), result.err
    assert shop.read("notes.txt") == LINES.replace("line 1\n", "built\n") + "mine\n" == shop.said("saw") + "\n"
    assert shop.sh("git status -s") == f"{' M' if stages == ':' else 'M '} notes.txt\n?? new"
    assert "+mine" not in shop.sh(EVERYTHING) + shop.cli("diff", "--run").out


@pytest.mark.parametrize("pauses_in", ["the check", "the proof"])
def test_a_save_during_a_check_or_the_proof_stays(shop, pauses_in):
    when = "[ -f made-A ]" if pauses_in == "the check" else "[ -f tests/a.sh -a ! -f made-A ]"
    shop.write("suite.sh", f"if {when}; then {PAUSE}; fi; for t in tests/*.sh; do sh $t || exit; done")
    shop.write("tests/old.sh", "true")
    worker = f"echo 'test -f made-A' > tests/a.sh; sed -i 's/line 1$/built/' notes.txt; {BUILD}"
    runner = prd(shop, "A", checks=False).commit().start(worker, "--verify", "bash suite.sh", **PRD)
    assert statuses(meanwhile(shop, runner, "echo mine >> notes.txt")) == {"A": "proven"}
    assert shop.sh("git diff -U0 | tail -n +6") == "+mine"


def test_a_commit_of_the_users_comes_first_once_the_merged_result_has_passed(shop):
    check = "ls mine made-A > /dev/null 2>&1 && git log -1 --format=%s >> $OUT/together; true"
    result = during_a(shop, ":", "touch mine; git add mine; git commit -qm mine", "--verify", check)
    assert (result.code, shop.sh(f"{LOG}; git status -s")) == (0, "B: Story B\nA: Story A\nmine\nstart"), result.err
    assert shop.said("together").startswith("A: Story A")
    assert shop.sh("git rev-parse --short=7 HEAD~1") in shop.cli("report").out


def test_saves_during_the_check_of_a_merged_result_do_not_hold_it_up(shop):
    shop.sh("pwd > $OUT/checkout")
    saves = '[ ! -f mine ] || echo saved | tee -a "$(cat $OUT/checkout)/draft" >> $OUT/saves'
    result = during_a(shop, ":", "touch mine; git add mine; git commit -qm mine", "--verify", saves)
    assert (result.code, shop.sh(LOG)) == (0, "B: Story B\nA: Story A\nmine\nstart"), result.err
    assert shop.read("draft") == shop.said("saves") + "\n"


def test_a_save_that_mends_a_red_merged_result_lets_it_through(shop):
    shop.sh("pwd > $OUT/checkout")
    mends = '[ ! -f mine ] || [ -f mended ] || { touch "$(cat $OUT/checkout)/mended"; false; }'
    result = during_a(shop, ":", "touch mine; git add mine; git commit -qm mine", "--verify", mends)
    assert (result.code, shop.events("delivery-held")) == (0, []), result.err


def test_a_rename_by_the_user_is_followed(shop):
    result = during_a(shop, "echo built >> notes.txt", "git mv notes.txt diary.txt; git commit -qm moved")
    assert (result.code, shop.sh("git status -s; tail -1 diary.txt; ls notes.txt 2> /dev/null; true")) == (0, "built")


@pytest.mark.parametrize(
    ("mine", "why", "remedy"),
    [
        ("echo mine >> notes.txt", "conflicts with your changes to notes.txt", "git stash -q"),
        ("echo mine >> notes.txt; git commit -qam mine", "conflicts", "git revert --no-edit HEAD"),
        ("echo mine >> notes.txt; git commit -qam mine", "conflicts", "git merge -X ours loopboard/prd"),
        ("touch bad; git add bad; git commit -qm mine", "on the merged result", "git rm -q bad; git commit -qm good"),
        ("echo mine > made-A", "made-A", "rm made-A"),
        ("git bisect start", "bisect is under way", "git bisect reset"),
    ],
)
def test_work_that_cannot_be_delivered_waits_on_a_branch_while_the_run_goes_on(shop, mine, why, remedy):
    flags = ("--verify", "test ! -f bad")
    state = "git status; git log main; cat notes.txt made-A; true"
    result = during_a(shop, "echo built >> notes.txt", f"{mine}; {{ {state}; }} > $OUT/was 2>&1", *flags)
    assert why in asked(result, "merge") and statuses(result) == {"A": "proven", "B": "proven"}
    assert shop.sh(f"{{ {state}; }} 2>&1") == shop.said("was")
    assert shop.sh("git log --format=%s -2 loopboard/prd") == "B: Story B\nA: Story A"
    shop.cli("approve")
    assert "Not done" in asked(again(shop, *flags), "merge")
    shop.sh(remedy)
    shop.cli("approve")
    assert (again(shop, *flags).code, passes(shop), calls(shop)) == (0, [True, True], [])
    assert shop.sh("git status -s; git branch; ls made-*") == "* main\nmade-A\nmade-B"


def test_rejected_work_stays_on_its_branch_and_the_next_run_asks_again(shop):
    asked(during_a(shop, "echo built >> notes.txt", "echo mine >> notes.txt"), "merge")
    shop.sh("git checkout -q notes.txt")
    shop.cli("reject")
    result = again(shop)
    assert (result.code, shop.sh(LOG)) == (0, "start") and "loopboard/prd" in result.json["summary"]
    shop.sh("echo mine >> notes.txt")
    assert gates(again(shop)) == [("merge", "B")] and not calls(shop)
    assert again(shop, "--fresh", "--no-commit").code == 0 and calls(shop) == ["A", "B"]


def test_units_go_to_the_runs_branch_while_the_user_is_on_another(shop):
    result = during_a(shop, ":", "git switch -qc wip; echo wip >> notes.txt; git commit -qam wip")
    assert (result.code, shop.sh(LOG)) == (0, "B: Story B\nA: Story A\nstart")
    assert shop.sh("git status -sb; git log --format=%s; ls") == "## wip\nwip\nstart\nnotes.txt\nprd.json"


@pytest.mark.parametrize("flags", [(), ("--worktree",)])
def test_a_commit_that_the_user_has_dropped_does_not_come_back(shop, flags):
    shop.sh("touch private; git add private; git commit -qm private")
    result = during_a(shop, ":", "git reset -q --hard HEAD~1", *flags)
    if flags:
        assert "private" not in asked(result, "merge")
        shop.cli("approve")
        result = again(shop, *flags)
    assert (result.code, shop.sh(LOG), shop.has("private")) == (0, "B: Story B\nA: Story A\nstart", False)


@pytest.mark.parametrize(
    ("work", "committed", "left"),
    [
        ("echo built >> notes.txt", LINES + "built\n", LINES + "mine\nbuilt\n"),
        ("git stash -q; sed -i 1d notes.txt", LINES[7:], LINES[7:] + "mine\n"),
        ("git checkout -q .; git clean -qf", LINES, LINES + "mine\n"),
        ("sed -i 's/^mine/mines/' notes.txt; echo more >> idea.txt", LINES, LINES + "mine\n"),
        ("echo built >> notes.txt; git add -A; git commit -qm all", LINES + "built\n", LINES + "mine\nbuilt\n"),
    ],
)
def test_a_worker_neither_commits_nor_takes_away_the_lines_that_it_was_given(shop, work, committed, left):
    worker = by_unit(A=f"{BUILD}; {PAUSE}", B=f"{work}; {BUILD}")
    result = meanwhile(shop, shop.start(worker, **PRD), "echo mine >> notes.txt; echo mine > idea.txt")
    assert (result.code, shop.sh("git show HEAD:notes.txt") + "\n", shop.read("notes.txt")) == (0, committed, left)
    assert shop.read("idea.txt").startswith("mine\n") and "+mine" not in shop.sh(EVERYTHING)


def test_a_file_that_a_worker_moves_takes_none_of_the_users_lines_into_a_commit(shop):
    worker = by_unit(A=f"{BUILD}; {PAUSE}", B=f"git mv notes.txt diary.txt; mv idea.txt plan.txt; {BUILD}")
    result = meanwhile(shop, shop.start(worker, **PRD), "echo mine | tee -a notes.txt idea.txt")
    assert "notes.txt" in asked(result, "merge") and "+mine" not in shop.sh(EVERYTHING)
    assert shop.sh("git show loopboard/prd:diary.txt") + "\n" == LINES


def test_the_first_commit_of_a_repository_has_none_of_the_users_lines(project):
    prd(project, "A").sh("git init -q; echo mine > idea.txt")
    assert project.run(f"echo built >> idea.txt; {BUILD}; git add -A; git commit -qm all", **PRD).code == 0
    assert project.read("idea.txt") == "mine\nbuilt\n" and "+mine" not in project.sh(EVERYTHING)


def test_files_are_as_the_user_has_them_where_git_would_write_them_otherwise(shop):
    shop.write("app", "#!/bin/sh\ntrue\n")
    prd(shop, "A").commit().sh("git config core.autocrlf true; git config core.fileMode false; chmod +x app")
    result = shop.run(f"echo true >> app; ./app && {BUILD}", **PRD)
    assert result.code == 0 and shop.sh("./app && grep -c true app") == "2", result.err


def test_an_ignored_file_that_the_user_commits_is_worked_on_like_any_other(shop):
    worker = by_unit(A=f"{BUILD}; {PAUSE}", B=f"echo built >> a.db; {BUILD}")
    assert (
        meanwhile(shop, shop.start(worker, **PRD), "echo rows > a.db; git add -f a.db; git commit -qm rows").code == 0
    )
    assert shop.sh("git status -s; git show HEAD:a.db") == "rows\nbuilt"


def test_nothing_is_delivered_to_a_checkout_with_conflicts(shop):
    shop.sh("echo one >> notes.txt; git stash -q; echo two >> notes.txt; git commit -qam two")
    assert "conflicts in notes.txt" in asked(during_a(shop, ":", "! git stash pop"), "merge")
    assert shop.sh("git status -s") == "UU notes.txt"


def test_a_delivery_keeps_what_a_diff_does_not_show(shop):
    """A mode, line ends that git would now convert, lines that a filter hides, and the bit that hides an edit."""
    shop.sh("tee run.sh book hidden < notes.txt | sed 's/$/\\r/' > dos.txt")
    shop.commit().write(".gitattributes", "* text=auto\nbook filter=strip\n")
    shop.sh("git config filter.strip.clean 'grep -v output'; git add .gitattributes; git commit -qm attributes")
    shop.sh("echo output >> book; git add book; git update-index --assume-unchanged hidden")
    mine = "chmod +x run.sh; printf 'mine\\r\\n' >> dos.txt"
    result = during_a(shop, "sed -i 1d run.sh dos.txt book hidden; chmod +x dos.txt", mine)
    assert (result.code, shop.sh("git diff --numstat")) == (0, "1\t0\tdos.txt\n0\t0\trun.sh"), result.err
    assert shop.sh("git ls-tree HEAD dos.txt").startswith("100755") and shop.sh("git ls-files -v hidden") == "h hidden"
    assert shop.read("book") == LINES[7:] + "output\n"


def test_a_commit_that_would_replace_the_users_lines_is_held(shop):
    worker = by_unit(A=f"{BUILD}; {PAUSE}", B=f"echo rewritten > notes.txt; {BUILD}")
    result = meanwhile(shop, shop.start(worker, **PRD), "echo mine >> notes.txt")
    assert "notes.txt" in asked(result, "merge") and shop.read("notes.txt") == LINES + "mine\n"


@pytest.mark.parametrize("kept", ["tracked", "untracked", "ignored"])
def test_a_task_that_is_added_next_to_a_mark_is_asked_about(project, kept):
    project.write("todo.md", "- [ ] Add a\n")
    project.sh(
        "git init -q; "
        + {"tracked": "git add .", "untracked": ":", "ignored": "echo todo.md > .git/info/exclude"}[kept]
    )
    project.sh("git commit -qm start --allow-empty")
    worker = f"touch $LOOPBOARD_TICK; {PAUSE}"
    result = meanwhile(project, project.start(worker, source="todo.md"), "echo '- [ ] Add b' >> todo.md")
    assert asked(result, "plan-changed") and project.read("todo.md") == "- [x] Add a\n- [ ] Add b\n"
    project.cli("approve")
    assert project.run(worker, source="todo.md").ended == (0, "completed", 2)
    assert project.read("todo.md") == "- [x] Add a\n- [x] Add b\n"


def test_an_uncommitted_edit_to_a_protected_file_stays_and_decides_nothing(counter):
    result = meanwhile(counter, counter.start(f"{PAUSE}; {STEP}"), "echo true > tests/check.sh")
    assert (result.ended, counter.read("tests/check.sh")) == ((0, "completed", 3), "true\n")
    assert "count once you commit them" in result.err


def test_a_file_that_the_user_ignores_is_committed_only_with_their_yes(shop):
    shop.sh("echo mine > local.db")
    result = again(
        shop, "--agent-cmd", f": > .gitignore; echo theirs >> local.db; git add -A; git commit -qm all; {BUILD}"
    )
    assert result.code == 0 and shop.read("local.db").startswith("mine\n"), result.err
    assert "local.db" not in shop.sh("git log --name-only")


@pytest.mark.parametrize("ending", ["limit", "abort", "abort after a crash"])
@pytest.mark.parametrize("flags", [(), ("--commit",)])
def test_a_goals_changes_are_uncommitted_edits_however_it_ends(counter, ending, flags):
    if ending == "limit":
        counter.run(STEP, "--max-ticks", 1, *flags)
    elif ending == "abort":
        counter.start(f"{STEP}; {HANG}", *flags)
        counter.pid()
    else:
        counter.kill_during(f"{STEP}; {HANG}", *flags)
    counter.cli("abort")
    assert counter.sh("git status -s value.txt; cat value.txt") == " M value.txt\n1"
    assert counter.run(STEP, *flags).ended == (0, "completed", 2) and counter.read("value.txt") == "3\n"
    assert counter.sh("git status -s value.txt") == ("" if flags else " M value.txt")


def goal(project, worker, check):
    return project.run(worker, "--goal", "Pass", "--verify", check, source=None)


def test_a_goal_brings_the_ignored_and_nested_files_that_its_checks_need_and_no_others(shop):
    shop.sh(f"git submodule -q add {repository(shop, 'lib', value='0')} lib; git commit -qm lib")
    shop.sh("git config submodule.recurse true; mkdir dist; echo 0 > dist/app; echo rows > a.db; echo rows > b.db")
    worker = "echo 1 | tee dist/app lib/value dist/new > /dev/null; echo spoilt > a.db; rm b.db; mkdir out"
    check = "grep -q 1 dist/app && grep -q 1 lib/value && test -f dist/new -a -d out"
    result = goal(shop, worker, check)
    assert result.code == 0 and shop.sh(f"{check} && cat a.db b.db") == "rows\nrows", result.err
    assert shop.sh("cat .git/loopboard/*/replaced/*/dist/app") == "0"


def test_a_goal_brings_a_report_a_sample_log_a_link_and_files_outside_a_sparse_checkout(shop):
    shop.sh("printf '*.log\\ncoverage\\n' >> .git/info/exclude; git sparse-checkout set src")
    worker = 'mkdir coverage tests; touch coverage/all tests/a.log tests/new debug.log; ln -s "$PWD/notes.txt" link'
    assert goal(shop, worker, "test -f coverage/all").code == 0
    assert shop.sh("ls coverage/* tests/*").split() == ["coverage/all", "tests/a.log", "tests/new"]
    assert (shop.root / "link").readlink() == shop.root / "notes.txt"
    assert not shop.has("debug.log")


def test_a_needed_change_to_an_ignored_file_waits_if_the_user_has_changed_that_too(shop):
    flags = ("--goal", "Pass", "--verify", "grep -q built .env")
    runner = shop.start(f"echo built > .env; {PAUSE}", *flags, source=None)
    assert ".env" in asked(meanwhile(shop, runner, "echo mine > .env"), "merge")
    shop.sh(f"cat '{shop.tree()}/.env' >> .env")
    shop.cli("approve")
    assert (shop.run("false", *flags, source=None).code, shop.read(".env")) == (0, "mine\nbuilt\n")


@pytest.mark.parametrize("is_needed", [True, False])
def test_a_goal_takes_the_users_uncommitted_work_away_only_if_its_checks_need_that(shop, is_needed):
    shop.sh("echo broken >> notes.txt; echo mine > idea.txt")
    check = "! grep -q broken notes.txt" if is_needed else "test -f done"
    result = goal(shop, "git checkout -q .; git clean -qf; touch done", check)
    assert (result.code, shop.read("idea.txt"), "broken" in shop.read("notes.txt")) == (0, "mine\n", not is_needed)
    assert ("To get that back" in result.err) == is_needed


def test_a_changed_lockfile_is_reported_with_its_install_command(shop):
    shop.write("package.json", "{}")
    worker = "echo {} > package-lock.json; mkdir -p node_modules/pad; touch node_modules/pad/index.js"
    result = goal(shop.commit(), worker, "test -f node_modules/pad/index.js")
    assert "npm ci" in " ".join(result.json["warnings"]) and not shop.has("node_modules")


def test_a_goal_that_conflicts_is_named_at_an_early_stop_and_merge_delivers_it(counter):
    counter.sh("echo private > idea.txt")
    result = meanwhile(counter, counter.start(f"{STEP}; {PAUSE}", "--max-ticks", 1), "echo 2 > value.txt")
    assert (result.code, counter.read("value.txt")) == (1, "2\n") and "loopboard merge count" in result.err
    assert "private" not in counter.sh(EVERYTHING)
    assert counter.cli("merge").code == 2 and counter.cli("merge", "--yes").code == 1
    counter.sh("git checkout -q value.txt")
    assert counter.cli("merge", "--yes").code == 0 and counter.read("value.txt") == "1\n"
    assert counter.cli("merge", "--yes").code == 1 and counter.sh("git branch") == "* main"


@pytest.mark.parametrize("stops", ["at its limit", "at a gate", "with a live runner"])
def test_merge_takes_the_finished_units_of_a_worktree_and_a_later_run_does_the_rest(shop, stops):
    flags = ("--worktree", "--max-attempts", 1, *(["--max-ticks", 1] if stops == "at its limit" else []))
    worker = by_unit(B=f"test -f $OUT/may && {{ {BUILD}; }}")
    if stops == "with a live runner":
        shop.start(worker, "--wait", *flags, **PRD)
        shop.reaches("awaiting-approval")
    else:
        assert "loopboard merge prd" in shop.run(worker, *flags, **PRD).err
    shop.sh("touch mine; git add mine; git commit -qm mine; touch $OUT/may")
    shown = shop.cli("merge", "--yes")
    assert (shown.code, passes(shop)) == (0, [True, False]) and "made-A +1" in shown.out, shown.err
    assert [gate["kind"] for gate in shop.status()["gates"]] == ([] if stops == "at its limit" else ["blocked"])
    assert shop.cli("merge", "--yes").code == 1
    shop.cli("abort")
    shop.cli("retry", "B")
    assert "1 commit" in asked(shop.run(worker, "--worktree", **PRD), "merge")
    shop.cli("approve")
    assert (shop.run(worker, "--worktree", **PRD).code, passes(shop)) == (0, [True, True])


def test_merge_leaves_work_that_waits_at_a_gate_and_what_was_built_on_it(project):
    project.write("tests/test_b.sh", "false\n")
    free = {"dependsOn": []}
    prd(project, "A", "B", "C", B=free | {"suggested_tests": ["sh tests/test_b.sh"]}, C=free).commit()
    worker = by_unit(B=f"echo true > tests/test_b.sh; {BUILD}")
    assert "loopboard merge prd" in project.run(worker, "--worktree", **PRD).err
    shown = project.cli("merge", "--yes")
    assert (shown.code, passes(project)) == (0, [True, False, False]) and "The work on C stays" in shown.out, shown.err
    assert project.read("tests/test_b.sh") == "false\n" and project.cli("merge", "--yes").code == 1
    assert "loopboard merge" not in project.cli("report").out


def test_merge_offers_nothing_of_a_goal_that_is_not_met(counter):
    result = counter.run(f"{STEP}; git commit -qam half", "--worktree", "--max-ticks", 1)
    assert "loopboard merge" not in result.err and counter.cli("merge", "--yes").code == 1


def test_merge_refuses_finished_units_that_a_later_one_has_broken(project):
    prd(project, "A", "B", "C").commit()
    project.run(by_unit(B=f"rm made-A; {BUILD}"), "--worktree", "--max-ticks", 2, **PRD)
    result = project.cli("merge", "--yes")
    assert (result.code, project.sh(LOG)) == (1, "start") and "made-A" in result.err


def test_work_is_delivered_to_a_repository_with_no_commit_and_to_a_detached_head(project):
    project.counter().sh("git init -q")
    assert project.run(FIX).code == 0 and project.read("value.txt") == "3\n"
    prd(project, "A").commit().sh("git switch -q --detach")
    assert project.run(BUILD, **PRD).code == 0
    assert project.sh(f"git status -s; git log --format=%s; {LOG}") == "A: Story A\nstart\nstart"
