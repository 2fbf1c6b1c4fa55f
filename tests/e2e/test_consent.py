"""Held commands, with real pushes to a bare repository beside the project."""

import time

import psutil
import pytest

from support.project import FIX, HANG, until

COMMIT = f"{FIX}; git commit -qam three"
TOLD = "2> $OUT/told; echo $? > $OUT/code"


@pytest.fixture
def pushing(counter):
    counter.sh("git init -q --bare $OUT/remote.git && git remote add origin $OUT/remote.git && git push -q origin main")
    return counter


def pushed(project):
    return project.sh("git -C $OUT/remote.git log -1 --format=%s main") == "three"


def gate(project):
    return project.reaches("awaiting-approval")["gates"][0]


def stub(project, name, script):
    """A program of the test's own, on the PATH."""
    (project.out / "bin").mkdir(exist_ok=True)
    (project.out / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
    (project.out / "bin" / name).chmod(0o755)
    project.env["PATH"] += f":{project.out / 'bin'}"


def test_an_approved_push_goes_on_and_its_wait_costs_no_time(pushing):
    process = pushing.start(f"{COMMIT}; git push origin main", "--wait", "--tick-timeout", "3s", "--idle-timeout", "3s")
    asked, since = gate(pushing), time.monotonic()
    assert (asked["kind"], "`git push origin main`" in asked["question"], pushed(pushing)) == ("consent", True, False)
    assert "+3" in pushing.cli("diff", "--gate", asked["id"]).out
    until(lambda: time.monotonic() - since > 3.5, "the tick's time to have passed")
    pushing.cli("approve")
    assert pushing.finish(process).ended == (0, "completed", 1) and pushed(pushing)
    assert pushing.events("worker-exited")[0]["result"]["seconds"] < 3


def test_a_rejected_push_tells_the_worker_why(pushing):
    process = pushing.start(f"{COMMIT}; git push origin main {TOLD}", "--wait")
    gate(pushing)
    pushing.cli("reject", "--note", "Not on a Friday")
    assert pushing.finish(process).ended == (0, "completed", 1) and not pushed(pushing)
    assert "Not on a Friday" in pushing.said("told") and pushing.said("code") == "1"


def test_asking_git_how_to_push_is_not_held(pushing):
    assert pushing.run(f"git push -h > $OUT/told 2>&1; {FIX}").ended == (0, "completed", 1)
    assert "usage: git push" in pushing.said("told")


SPELLINGS = [
    "git -C . -c a.b=c --no-pager push origin main",
    "env git push --no-verify origin HEAD:main",
    "$GIT push --no-verify origin main",
    "$GIT push $OUT/remote.git main",
    "git -c alias.up='push origin main' up",
    "git -c alias.up='!git push origin main' up",
    "bash -c 'PATH=$BARE; bash -c \"git push origin main\"'",
    'python -c \'import subprocess; subprocess.run(["git", "push", "origin", "main"])\'',
    "git send-pack $OUT/remote.git main",
    "git clone -q . $TMPDIR/copy && git -C $TMPDIR/copy push $OUT/remote.git main",
    "$GIT push second main",
]


def test_every_ordinary_spelling_of_a_push_is_held_once_each(pushing):
    pushing.env |= {"GIT": pushing.sh("which git"), "BARE": pushing.env["PATH"]}
    pushing.sh("git remote add second /nowhere && git remote set-url --push second file://$OUT/remote.git")
    process = pushing.start("; ".join([COMMIT, *SPELLINGS]), "--wait")
    for number in range(1, len(SPELLINGS) + 1):
        until(lambda wanted=f"g{number}": gate(pushing)["id"] == wanted, SPELLINGS[number - 1])
        assert not pushed(pushing)
        pushing.cli("reject")
    assert pushing.finish(process).ended == (0, "completed", 1) and not pushed(pushing)


@pytest.mark.parametrize("address", ["origin", "host:$OUT/remote.git", "ssh://me@host:22$OUT/remote.git"])
def test_a_push_by_gits_full_path_reaches_its_remote_after_a_yes(pushing, address):
    stub(pushing, "ssh", 'for last; do :; done; exec sh -c "git ${last#git-}"')
    process = pushing.start(f"{COMMIT}; {pushing.sh('which git')} push {address} main", "--wait")
    assert "`git push " in gate(pushing)["question"]
    pushing.cli("approve")
    assert pushing.finish(process).code == 0 and pushed(pushing)


def test_a_yes_covers_one_command_and_listed_commands_are_held_too(counter):
    stub(counter, "gh", 'echo "gh $*" >> $OUT/ran')
    stub(counter, "deploy", 'echo "deploy $*" >> $OUT/ran')
    counter.write("loopboard.yaml", "hold: [deploy production]")
    worker = f"gh pr view; deploy staging; deploy -y production; deploy -y production; gh -R a/b pr merge 7; {FIX}"
    process = counter.start(worker, "--wait")
    for number, answer in enumerate(("approve", "reject", "approve"), 1):
        until(lambda wanted=f"g{number}": gate(counter)["id"] == wanted)
        counter.cli(answer)
    assert counter.finish(process).code == 0
    assert counter.said("ran").split("\n") == [
        "gh pr view",
        "deploy staging",
        "deploy -y production",
        "gh -R a/b pr merge 7",
    ]


def answer_each(project, process, answer):
    """Returns the commands that were asked about."""
    asked = []

    def is_over():
        for each in (each for loop in project.loops() for each in loop["gates"]):
            asked.append(each["question"].split("`")[1])
            project.cli(answer, "--gate", each["id"])
        return process.poll() is not None

    until(is_over, seconds=90)
    assert project.finish(process).code == 0
    return asked


def test_what_cannot_be_taken_back_is_held_by_default_and_no_hold_frees_only_what_it_names(counter):
    for name in ("npm", "npx", "terraform", "psql", "gh"):
        stub(counter, name, f'echo "{name} $*" >> $OUT/ran')
    free = ["npm test", "npm publish --dry-run", "psql -h localhost -f a.sql", "terraform apply -auto-approve"]
    held = ["npm publish", "npx vercel --prod", "psql -f a.sql", "terraform destroy", "gh pr merge 1"]
    held.append("npx prisma db push")
    counter.write(".env.local", "\ufeffexport DATABASE_URL='mysql://db.invalid/a'\r\n")
    worker = "; ".join(
        ["export PGHOST=db.invalid; mkdir api; cd api", *free, *held, "cd ..; ! command -v kubectl && " + FIX]
    )
    process = counter.start(worker, "--wait", "--no-hold", "terraform apply", "--no-hold", "gh")
    assert answer_each(counter, process, "reject") == held and counter.said("ran").split("\n") == free


def test_a_python_tool_is_held_as_a_module_and_in_an_activated_virtualenv(counter):
    counter.write("twine.py", "import sys; print(sys.prefix, *sys.argv[1:])")
    counter.write(".gitignore", ".venv")
    counter.commit().sh("python -m venv --without-pip .venv && ln -s $(type -P true) .venv/bin/twine")
    held = ["python -m twine upload a", "twine upload b", "python3 -m twine upload c"]
    worker = f"{held[0]}; . .venv/bin/activate; {held[1]}; {held[2]}; python -m twine check a > $OUT/ran; {FIX}"
    assert answer_each(counter, counter.start(worker, "--wait"), "reject") == held
    assert counter.said("ran") == f"{counter.tree()}/.venv check a"


def test_a_program_that_the_worker_installs_is_held_too(counter):
    stub(counter, "cargo", ":")
    worker = "cp $OUT/bin/cargo $OUT/bin/twine; until [[ $(type -P twine) = */shims/* ]]; do sleep 0.05; done"
    process = counter.start(f"{worker}; twine upload dist; {FIX}", "--wait")
    assert answer_each(counter, process, "approve") == ["twine upload dist"]


def test_a_version_manager_may_hand_a_call_back_to_the_path(counter):
    stub(counter, "gem", 'exec gem "$@"')
    (counter.out / "system").mkdir()
    (counter.out / "system/gem").write_text('#!/bin/sh\necho "$*" >> $OUT/ran\n')
    (counter.out / "system/gem").chmod(0o755)
    counter.env["PATH"] += f":{counter.out / 'system'}"
    assert counter.run(f"gem list 'a *'; gem help push; {FIX}").code == 0
    assert counter.said("ran") == "list a *\nhelp push"


def test_other_git_commands_and_pushes_between_scratch_repositories_are_not_held(pushing):
    scratch = "cd $TMPDIR; git init -q --bare b.git; git init -q a; cd a; git commit -qm push --allow-empty"
    worker = f"set -e; {COMMIT}; git fetch; git stash push; git remote -v > $OUT/v; {scratch}; git push ../b.git main"
    assert pushing.run(worker).ended == (0, "completed", 1)
    assert "loopboard::" not in pushing.said("v") and pushing.sh("git -C $TMPDIR/b.git log --format=%s main") == "push"


def test_it_fails_closed_when_the_runner_dies_and_the_gate_outlives_it(pushing):
    worker = f"cat > $OUT/prompt; {COMMIT}; git push origin main"
    process = pushing.start(worker, "--wait")
    gate(pushing)
    keeper = psutil.Process(pushing.events("process-started")[-1]["pid"])
    process.kill()
    keeper.wait(20)
    assert pushing.run(worker).ended == (3, "awaiting-approval", 1) and not pushed(pushing)
    pushing.cli("approve")
    assert pushing.run(worker).ended == (0, "completed", 2) and pushed(pushing)
    assert "approved `git push origin main`" in pushing.said("prompt")


def test_a_run_that_does_not_wait_leaves_with_the_gate_open(pushing):
    result = pushing.run(f"{COMMIT}; git push origin main")
    assert (result.code, result.json["gates"][0]["kind"], result.json["units"][0]["attempts"]) == (3, "consent", 0)
    assert not pushed(pushing)


def test_a_gate_goes_with_a_command_that_was_ended(pushing):
    process = pushing.start(f"{COMMIT}; git push origin main & echo $! > $OUT/push; wait; {HANG}", "--wait")
    gate(pushing)
    psutil.Process(pushing.pid("push")).kill()
    until(lambda: not pushing.status()["gates"])
    assert pushing.cli("approve").code == 2
    pushing.cli("abort")
    assert pushing.finish(process).code == 130 and not pushed(pushing)


def test_the_agent_stands_still_while_its_command_waits(pushing):
    agent = "import os, subprocess; open(os.environ['OUT'] + '/pid', 'w').write(str(os.getpid())); "
    agent += "subprocess.run('git push origin main', shell=True)"
    process = pushing.start(f'{COMMIT}; python -c "{agent}"', "--wait")
    gate(pushing)
    assert psutil.Process(pushing.pid()).status() == psutil.STATUS_STOPPED
    pushing.cli("approve")
    assert pushing.finish(process).code == 0 and pushed(pushing)


def test_a_critic_is_refused_without_a_question(pushing):
    pushing.write("loops/count/critic.md", "Judge.")
    pushing.loop(verify="{agent: critic.md}")
    critic = f"git -c user.name=x commit -qam three; git push $OUT/remote.git HEAD:main {TOLD}; echo VERDICT: pass"
    assert pushing.run(f"if [ $LOOPBOARD_ROLE = build ]; then {FIX}; else {critic}; fi").code == 0
    assert "is not for a critic worker" in pushing.said("told") and not pushed(pushing)


def test_a_command_that_cannot_be_held_is_refused(counter):
    counter.write("loopboard.yaml", "max-ticks: 3\nhold: [./deploy.sh]")
    result = counter.run(FIX)
    assert result.code == 2 and "loopboard.yaml:2: `./deploy.sh` cannot be held" in result.err
