"""The loop's own tree: what it is given, what a worker cannot reach from it, and which code its checks test."""

import socket
import subprocess
import sys

import pytest

from support.checkout import COUNTED, PAUSE, asked, attempts, calls, hook, meanwhile, repository, script
from support.plans import BUILD, by_unit, passes, prd, statuses
from support.project import FIX, HANG, STEP, until

PRD = {"source": "prd.json"}
PLACES = pytest.mark.parametrize("flags", [(), ("--worktree",), ("--lanes", 2)], ids=["default", "worktree", "lanes"])


@pytest.fixture
def shop(project):
    project.write(".gitignore", ".env\n*.db\nnode_modules/\ndist/\n__pycache__\n")
    project.write("notes.txt", "monday\n")
    return prd(project, "A", A={"dependsOn": []}).commit()


def is_built(result):
    return set(statuses(result).values()) <= {"proven", "done"}


def test_the_work_is_done_elsewhere_and_the_report_names_the_checkout(shop):
    result = shop.run(f"pwd > $OUT/where; ls '{shop.root}' > $OUT/theirs; {BUILD}", **PRD)
    assert shop.said("where") == str(shop.tree()) and str(shop.tree()) in result.err
    assert (result.code, result.json["artifacts"]) == (0, str(shop.root))
    assert shop.sh("git status -s; git log --format=%s; git branch") == "A: Story A\nstart\n* main"
    assert shop.cli("status", "--json", cwd=shop.tree()).json["loops"][0]["name"] == "prd"


def test_a_file_that_was_only_touched_is_not_read_at_every_look(shop):
    shop.write(".gitattributes", "notes.txt filter=counted\n")
    shop.commit()
    shop.sh("git config filter.counted.clean 'pwd >> $OUT/read; cat'")
    shop.sh("touch -t 202001010000 notes.txt; touch -t 202101010000 .git/index")
    index = (shop.root / ".git/index").read_bytes()
    worker = f"grep -cx '{shop.root}' $OUT/read >> $OUT/counts; date +%N > value.txt"
    shop.run(worker, "--goal", "Pass", "--verify", "false", "--max-ticks", 2, source=None)
    first, second = shop.said("counts").split()
    assert first == second != "0"
    assert (shop.root / ".git/index").read_bytes() == index


@PLACES
def test_a_worker_cannot_change_the_users_stash_settings_hooks_or_ignored_files(shop, flags):
    shop.sh("echo rows > local.db; echo KEY=1 > .env; echo more >> notes.txt; git stash -q")
    hook(shop, "pre-commit", "echo ran >> $OUT/hook")
    state = "git stash list; cat .git/config .git/hooks/pre-commit local.db .env"
    before = shop.sh(state)
    mess = "git stash pop; git stash clear; git config core.hooksPath /dev/null; rm .git/hooks/*; git clean -qfdx"
    result = shop.run(f"{mess}; git gc -q --prune=now; {BUILD}", "--verify", "test -f .env", *flags, **PRD)
    assert is_built(result) and shop.sh(state) == before, result.err
    assert shop.said("hook") == "ran"


def test_nor_their_global_settings_or_hooks_that_are_named_by_a_full_path(shop):
    hook(shop, "pre-commit", "true")
    shop.sh('git config core.hooksPath "$PWD/.git/hooks"')
    state = "git config --global --list; ls .git/hooks/pre-commit"
    before = shop.sh(state)
    mess = 'git config --global user.name Worker; rm "$(git rev-parse --git-path hooks)/pre-commit"'
    assert shop.run(f"{mess}; git config --global user.name > $OUT/saw; {BUILD}", **PRD).code == 0
    assert (shop.sh(state), shop.said("saw")) == (before, "Worker")


def test_the_tree_has_the_users_name_remotes_tags_and_excludes(shop):
    shop.sh("printf '[user]\\nname = At Work\\n' > $OUT/work; git tag v1; git remote add origin ../remote")
    shop.sh(
        'git config --global "includeIf.gitdir:$PWD/.path" $OUT/work; mkdir ../remote; echo scratch > .git/info/exclude'
    )
    worker = f"{{ git describe --tags; git remote get-url origin; }} > $OUT/saw; touch scratch; {BUILD}"
    assert shop.run(worker, **PRD).code == 0
    assert shop.said("saw").split("\n") == ["v1", str(shop.root.parent / "remote")]
    assert shop.sh("git show --format=%an --name-only").split() == ["At", "Work", "made-A", "prd.json"]


@pytest.mark.parametrize("flags", [(), ("--worktree",)])
def test_the_work_survives_the_users_gc(shop, flags):
    runner = shop.start(f"{BUILD}; git add -A; git commit -qm mine; {PAUSE}", *flags, **PRD)
    prunes = "git reflog expire --expire=now --all; git gc -q --prune=now"
    assert is_built(meanwhile(shop, runner, f"git commit -q --amend -m again; {prunes}"))
    assert "made-A" in shop.sh(f"{prunes}; git fsck --no-progress; git log --branches --name-only")


@pytest.mark.parametrize("flags", [(), ("--worktree",)])
@pytest.mark.parametrize("loss", ["rm -rf ~/.local/share/loopboard", "loopboard run --goal x --name other"])
def test_a_tree_that_is_gone_or_has_been_used_is_made_again_with_its_open_work(shop, flags, loss):
    worker = f"if [ -f half ]; then {BUILD}; else touch half; fi"
    asked(shop.run(worker, "--check-in", 1, *flags, **PRD), "check-in")
    shop.sh(loss + (" --verify 'test -f y' --agent-cmd 'touch y'" if "run" in loss else ""))
    shop.cli("approve")
    result = shop.run(worker, "--check-in", 1, *flags, **PRD)
    assert (statuses(result), attempts(result)) == ({"A": "proven"}, [2]), result.err
    assert shop.sh("git log -1 --branches --name-only --format=").split() == ["half", "made-A", "prd.json"]


def test_a_worker_that_deletes_the_trees_repository_loses_nothing(counter):
    assert counter.run(f"rm -rf .git; git init -q; {FIX}").ended == (0, "completed", 1)
    assert counter.sh("git status -s value.txt; git log --format=%s") == " M value.txt\nstart"


def test_clean_removes_the_tree(counter):
    counter.run(FIX)
    tree = counter.tree()
    assert "removed the loop's tree" in counter.cli("clean").out and not tree.parent.exists()


def test_ignored_files_follow_the_checkout_and_an_earlier_runs_do_not_stay(shop):
    shop.sh("mkdir -p node_modules/pad tmp; echo 1 > node_modules/pad/index.js; echo old > a.db")
    looks = "{ cat node_modules/pad/* *.db; ls -d tmp; } | tr '\\n' ' ' > $OUT/saw"
    shop.run(f"{looks}; echo patched > node_modules/pad/index.js; {BUILD}", **PRD)
    assert (shop.said("saw"), shop.read("node_modules/pad/index.js")) == ("1 old tmp", "1\n")
    prd(shop, "B").commit().sh("rm a.db; echo new > b.db")
    shop.run(f"{looks}; {BUILD}", **PRD)
    assert shop.said("saw") == "1 new tmp"


@PLACES
def test_a_workspace_link_leads_to_the_trees_own_package(shop, flags):
    shop.write("packages/lib/value", "0\n")
    shop.commit().sh(
        'mkdir -p node_modules/@x; ln -s ../packages/lib node_modules/a; ln -s "$PWD/packages/lib" node_modules/@x/b'
    )
    check = "grep -q 1 node_modules/a/value && grep -q 1 node_modules/@x/b/value"
    result = shop.run(f"echo 1 > packages/lib/value; {BUILD}", "--verify", check, *flags, **PRD)
    assert (is_built(result), attempts(result)) == (True, [1]), result.err


def test_other_links_into_the_checkout_lead_to_the_tree(shop):
    """An untracked one, a program as `npm link` installs it, and a package as `flit install --symlink` does."""
    script(shop, "lib/cart.py", "exit 1")
    shop.commit().sh(
        'ln -s "$PWD/lib" linked; mkdir ../bin; ln -s "$PWD/lib/cart.py" ../bin/cart; '
        'python -m venv --without-pip .venv; ln -s "$PWD/lib/cart.py" .venv/lib/*/site-packages'
    )
    shop.env["PATH"] += f":{shop.root.parent / 'bin'}"
    check = "linked/cart.py && cart && .venv/bin/python -c 'import cart'"
    result = shop.run(f"sed -i /exit/d lib/cart.py; {BUILD}", "--verify", check, "--max-attempts", 1, **PRD)
    assert is_built(result), result.err


def test_build_output_of_the_users_is_never_taken_for_the_trees(shop):
    shop.write("Makefile", "dist/app: app\n\tmkdir -p dist; cp app dist/app\n")
    shop.write("app", "old\n")
    shop.commit()
    worker = f"[ $LOOPBOARD_TICK != 1 ] || {{ echo broken > app; {PAUSE}; }}; {BUILD}"
    runner = shop.start(worker, "--verify", "make -s && grep -q old dist/app", "--max-attempts", 2, **PRD)
    assert statuses(meanwhile(shop, runner, "make -s; touch -d tomorrow dist/app")) == {"A": "blocked"}


FINDER = """
import importlib.util, sys
MAPPING = {"cart": SOURCE}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name]) if name in MAPPING else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("where", ["../env", ".venv"])
@pytest.mark.parametrize("how", ["path", "finder"])
@pytest.mark.parametrize("is_active", [True, False])
def test_an_editable_install_leads_to_the_tree(shop, where, how, is_active):
    shop.write("src/cart.py", "TOTAL = 1\n")
    env = (shop.commit().root / where).resolve()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", env], check=True)
    [packages] = env.glob("lib/*/site-packages")
    (packages / "__editable___cart.py").write_text(FINDER.replace("SOURCE", repr(str(shop.root / "src/cart.py"))))
    (packages / "cart.pth").write_text(f"{shop.root / 'src'}\n" if how == "path" else "import __editable___cart\n")
    if is_active:
        shop.env |= {"VIRTUAL_ENV": str(env), "PATH": f"{env}/bin:{shop.env['PATH']}"}
    python = "python" if is_active else f"'{env}/bin/python'"
    check = f"{python} -c 'import cart; assert cart.TOTAL == 2'"
    result = shop.run(f"echo 'TOTAL = 2' > src/cart.py; {BUILD}", "--verify", check, **PRD)
    assert (is_built(result), attempts(result)) == (True, [1]), result.err


def test_an_install_in_the_tree_does_not_leave_the_users_environment_pointing_there(shop):
    link = shop.out / "conda/lib/python3/site-packages/cart.pth"
    link.parent.mkdir(parents=True)
    link.write_text(f"{shop.root}/src\n")
    shop.sh("mkdir $OUT/conda/bin; ln -s $(which python) $OUT/conda/bin/python3")
    shop.env["PATH"] = f"{shop.out}/conda/bin:{shop.env['PATH']}"
    assert shop.run(f'echo "$PWD/src" > {link}; {BUILD}', **PRD).code == 0
    assert link.read_text() == f"{shop.root}/src\n"


def test_a_command_that_names_the_checkout_runs_in_the_tree(counter):
    result = counter.run(FIX, "--goal", "Three", "--verify", f"cd '{counter.root}' && sh tests/check.sh", source=None)
    assert result.ended == (0, "completed", 1)


@pytest.mark.parametrize("text", ['cd "ROOT"', 'echo "File $(cat $OUT/root)/app.py, line 1"'])
def test_a_check_that_reaches_into_the_checkout_opens_a_gate(shop, text):
    shop.write("app.py", "")
    shop.write("look.sh", text.replace("ROOT", str(shop.root)))
    (shop.out / "root").write_text(str(shop.root))
    assert "--in-checkout" in asked(shop.commit().run(COUNTED, "--verify", "sh look.sh", **PRD)) and not calls(shop)
    shop.cli("approve")
    assert shop.run(COUNTED, "--verify", "sh look.sh", **PRD).code == 0


@pytest.mark.parametrize(
    "needs",
    ["cat ../lib/value", "sh quiet.sh", "python -c 'import uses'", "test -f linked/value"],
)
def test_a_check_that_needs_a_sibling_is_refused_before_any_worker(shop, needs):
    shop.sh("mkdir ../lib; touch ../lib/value ../lib/shared.py; ln -s ../lib linked")
    shop.write("quiet.sh", "test -f ../lib/value\n")
    shop.write("uses.py", "import os, sys\nsys.path.append(os.path.join('..', 'lib'))\nimport shared\n")
    result = shop.commit().run(COUNTED, "--verify", needs, **PRD)
    assert (result.code, calls(shop)) == (2, []) and "--in-checkout" in result.err
    assert shop.run(COUNTED, "--verify", needs, "--in-checkout", **PRD).code == 0


def test_a_red_check_in_a_project_that_only_mentions_a_sibling_is_work(counter):
    counter.sh("mkdir ../lib; echo 'See ../lib' > README")
    assert counter.commit().run(FIX).code == 0


def test_work_that_passes_only_with_the_users_uncommitted_file_is_not_proven(shop):
    shop.sh("echo true > helper.sh; echo idea > idea.txt")
    result = shop.run(f"echo '. ./helper.sh' > app.sh; {BUILD}", "--verify", "[ ! -f app.sh ] || sh app.sh", **PRD)
    assert statuses(result) == {"A": "done"} and "helper.sh" in result.json["units"][0]["proof"]["doubts"][0]
    assert shop.sh("git status -s") == "?? helper.sh\n?? idea.txt"


SERVER = """
import http.server, sys, app
class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self): self.send_response(200); self.end_headers(); self.wfile.write(app.PAGE)
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Page).serve_forever()
"""


@pytest.fixture
def served(shop):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        shop.port = probe.getsockname()[1]
    shop.write("server.py", SERVER)
    shop.write("app.py", "PAGE = b'shop'\n")
    shop.write("get.sh", f"exec 3<> /dev/tcp/127.0.0.1/{shop.port}; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3\n")
    service = f"{{run: python server.py {shop.port}, ready: bash get.sh}}"
    shop.write("loopboard.yaml", f"verify: bash get.sh | grep -q shop\nservices: [{service}]\n")
    return shop.commit()


@pytest.mark.parametrize("broken", ["PAGE = b'other'", "PAGE = (broken"])
def test_a_service_serves_the_work_and_one_that_the_work_breaks_fails_the_attempt(served, broken):
    worker = (
        f"""cat > $OUT/prompt; [ $LOOPBOARD_TICK = 1 ] && echo "{broken}" > app.py || git checkout app.py; {BUILD}"""
    )
    result = served.run(worker, **PRD)
    assert (result.code, attempts(result)) == (0, [2]), result.err
    assert "(" not in broken or "SyntaxError" in served.said("prompt")


def test_a_service_restarts_for_a_change_to_an_ignored_file(served):
    served.write("app.py", "PAGE = open('.env', 'rb').read()\n")
    served.commit().write(".env", "closed\n")
    result = served.run("echo shop > .env", "--goal", "Open", "--max-ticks", 1, source=None)
    assert (result.code, served.read(".env")) == (0, "shop\n"), result.err


def test_a_port_that_the_users_own_server_has_opens_a_gate(served):
    with subprocess.Popen([sys.executable, "server.py", str(served.port)], cwd=served.root) as server:
        try:
            until(lambda: served.sh("bash get.sh 2> /dev/null; true"), "the user's server")
            assert "another program answers" in asked(served.run(COUNTED, **PRD)) and not calls(served)
        finally:
            server.kill()


def test_work_in_a_folder_of_several_repositories_is_seen_and_undone(project):
    for name in ("api", "web"):
        project.sh(f"mv {repository(project, name, value='0')} {name}")
    prd(project, "A", "B", A={"suggested_tests": ["grep -q 1 api/value"]})
    result = project.run(by_unit(A="echo 1 > api/value", B="echo 1 > web/value"), "--max-attempts", 1, **PRD)
    assert statuses(result) == {"A": "proven", "B": "blocked"} and passes(project) == [True, False]
    assert (project.read("api/value"), project.read("web/value")) == ("1\n", "0\n")


def test_two_loops_cannot_share_the_tree_or_the_checkout(counter):
    counter.start(f"{STEP}; {HANG}")
    counter.pid()
    for flags in ((), ("--in-checkout",)):
        result = counter.run(FIX, "--name", "other", *flags)
        assert result.code == 2 and "already running" in result.err


def test_in_checkout_contradicts_a_worktree(counter):
    result = counter.run(FIX, "--in-checkout", "--worktree")
    assert result.code == 2 and "--in-checkout" in result.err


def test_a_task_that_names_a_file_by_its_full_path_leads_to_the_tree(project):
    prd(project, "A", A={"description": f"Edit {project.root}/app.py"}).commit()
    assert project.run(f"cat > $OUT/prompt; {BUILD}", **PRD).code == 0
    assert f"Edit {project.tree()}/app.py" in project.said("prompt")
