"""Critics judge in a fresh context, and only `pass` with exit 0 passes."""

import pytest

from support.project import FIX, HANG, VERIFY

INSTRUCTIONS = "Be strict. End with one of:\nVERDICT: fail\nVERDICT: pass\n"


def run(project, critic, *flags, options="", builder=FIX, start=None):
    project.write("loops/count/critic.md", INSTRUCTIONS)
    project.loop(verify=f"[{VERIFY}, {{agent: critic.md{options}}}]")
    worker = f"if [ $LOOPBOARD_ROLE = critic ]; then {critic}; else {builder}; fi"
    return (start or project.run)(worker, "--max-ticks", 1, *flags)


@pytest.mark.parametrize(
    ("critic", "passes"),
    [
        ("echo fine; echo 'VERDICT: pass'", True),
        ("cat; echo '**VERDICT: pass**'; echo 'COST: 0.1'", True),
        ("echo 'VERDICT: fail'", False),
        ("echo 'VERDICT: pass'; exit 1", False),
        ("echo 'VERDICT: pass'; echo 'on second thoughts'", False),
        ("echo 'VERDICT: pass' >&2", False),
        ("sed '/^VERDICT: pass/q'", False),
        ("true", False),
    ],
)
def test_verdicts(counter, critic, passes):
    assert run(counter, critic).ended == ((0, "completed", 1) if passes else (1, "max-iterations", 1))


@pytest.mark.parametrize(
    ("n", "consensus", "passes"), [(3, "majority", True), (3, "all", False), (2, "majority", False), (3, None, False)]
)
def test_consensus(counter, n, consensus, passes):
    critic = "mkdir $OUT/first 2>/dev/null && echo 'VERDICT: fail' || echo 'VERDICT: pass'; echo 'COST: 0.25'"
    result = run(counter, critic, options=f", n: {n}" + (f", consensus: {consensus}" if consensus else ""))
    assert (result.code == 0, result.json["cost-usd"]) == (passes, 0.25 * n)


def test_a_critic_sees_the_diff_but_not_the_workers_words_and_changes_nothing(counter):
    critic = "cat > $OUT/prompt; cat value.txt > $OUT/value; pwd > $OUT/cwd; rm -r ./*; echo 'VERDICT: pass'"
    result = run(counter, critic, builder=f"{FIX}; echo 'ACTION: trust me'")
    assert result.ended == (0, "completed", 1)
    prompt = counter.said("prompt")
    assert all(part in prompt for part in ("The value is three", "Be strict", "-0\n+3"))
    assert "trust me" not in prompt and "Count upward" not in prompt
    assert (counter.said("value"), counter.read("value.txt")) == ("3", "3\n")
    assert not counter.has(counter.said("cwd"))


def test_a_diff_too_large_for_the_prompt_is_handed_over_as_a_file(counter):
    critic = "grep -q loopboard-change.diff && grep -q '^+100000$' loopboard-change.diff && echo 'VERDICT: pass'"
    assert run(counter, critic, builder=f"{FIX}; seq 100000 > big").code == 0


def test_green_commands_do_not_finish_a_loop_that_has_a_critic(counter):
    counter.write("value.txt", "3")
    assert run(counter, "echo 'VERDICT: fail'").ended == (1, "max-iterations", 1)


def test_the_next_worker_hears_the_critic_and_cannot_rewrite_it(counter):
    critic = "grep -q 'Be strict' && echo 'name it better'; echo 'VERDICT: fail'"
    run(counter, critic, "--max-ticks", 2, builder=f"{FIX}; cat > $OUT/prompt; echo lax > loops/count/critic.md")
    assert "name it better" in counter.said("prompt")


def test_a_critic_that_had_finished_is_not_paid_for_twice(counter):
    critic = (
        "echo x >> $OUT/calls; if mkdir $OUT/first || [ -f $OUT/resumed ]; then echo 'VERDICT: pass'; echo 'COST: 1';"
        f" else until grep -q 'worker-exited.*critic' \"$LEDGER\"; do sleep 0.05; done; {HANG}; fi"
    )
    counter.env["LEDGER"] = str(counter.root / ".git/loopboard/count/ledger.jsonl")
    run(counter, critic, options=", n: 2", start=counter.kill_during)
    (counter.out / "resumed").touch()
    result = run(counter, critic, options=", n: 2")
    assert (*result.ended, result.json["cost-usd"]) == (0, "completed", 1, 3)  # the one that was cut is estimated
    assert len(counter.said("calls").split()) == 3
