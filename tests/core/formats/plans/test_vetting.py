import subprocess
from pathlib import Path

import pytest

from loopboard.core.formats.plans.vetting import Candidate, Vetting


def vet(text, declared=True):
    warnings = []
    vetting = Vetting(Path("plan.md"), Path("/srv/shop"), warnings, ("frontend/a.ts",))
    checks = vetting.checks([Candidate(text, 7, declared)])
    return (checks[0] if checks else None), warnings


@pytest.mark.parametrize(
    "command",
    [
        "npm test 2>&1 | tail -5",
        "grep -q 'a || true' notes.txt",
        "grep -q passes prd.json && ! grep -q the file",
        'test -f a || { echo "no a"; exit 1; }',
        'test -f a || (echo "no a" && exit 1)',
        'for f in a b; do grep -q old "$f" && { echo bad; exit 1; }; done; echo OK',
        "grep -q x f && exit 1 || echo clean",
        "set -e\nmake\necho done",
        "grep -q x f; test $? -eq 1",
        'pytest -k "a and not b" tests/',
        '[ "$(jq -r ".a | length" f)" = "1" ]',
        "python - <<'EOF'\nassert 1 # it's fine\nEOF",
        "cd frontend && CI=1 npm test",
        "go test ./...",
        "ruff check .",
        "sort <in >out",
        "curl -f http://localhost:3000/home/feed/1",
    ],
)
def test_a_sound_command_is_used_as_written(command):
    check, warnings = vet(command)
    assert (check.command, check.line, warnings) == (command, 7, [])


@pytest.mark.parametrize(
    ("written", "used"),
    [
        ("npm test || true", "npm test"),
        ("npm test; echo done", "npm test"),
        ('grep -q a f || echo "FAIL: no a"', "grep -q a f"),
        ('npm test || echo "no tests yet"', "npm test"),
        ("make || (echo oops)", "make"),
        ('test -f a && echo OK || echo "FAIL"', "test -f a && echo OK"),
        ("cd /Users/kim/code/app && npm test || :", "npm test"),
        ('cd "C:\\Users\\kim\\my app" && npm test', "npm test"),
        ("cd /Users/kim/app/frontend && npm test", "cd frontend && npm test"),
        ("cd /home/kim-x/shop/api && pytest", "cd api && pytest"),
        ("cd /home/kim-x/app || exit 1\npytest", "pytest"),
        ("cd /Users/kim/app && test -f /Users/kim/app/a.py", "test -f ./a.py"),
        ("make # it's first\nmake test", "make && make test"),
        ("npm test | head -20", "npm test | sed -n 1,20p"),
    ],
)
def test_a_command_is_fixed_with_a_warning(written, used):
    check, [warning] = vet(written)
    assert check.command == used
    assert warning.startswith("plan.md:7: ")


@pytest.mark.parametrize(
    "written",
    [
        "MISSING - wave 0 must write the test",
        "pytest <test file>",
        "echo manual",
        "grep -r TODO src || echo clean",
        "grep -q old f && echo FAIL || echo OK",
        "grep -c old f || true",
        'tsc | grep -i menu || echo "No menu errors"',
        "if test -f a; then echo yes; else echo no; fi",
        "npm start &",
        "python /Users/kim/tools/check.py",
        "git log -1 --pretty=%B | grep -q feat",
        "npm test passes",
        "Run the tests",
        "make sure it builds",
        "npm run build (no errors)",
        "grep 'never closed",
    ],
)
def test_a_command_that_proves_nothing_is_a_warning(written):
    check, [warning] = vet(written)
    assert check is None
    assert "not used" in warning


@pytest.mark.parametrize("text", ["`npm test` passes", "auth.test.ts rejects bad tokens", "everything builds"])
def test_prose_where_prose_is_normal_is_passed_over(text):
    assert vet(text, declared=False) == (None, [])


def test_a_fixed_head_passes_and_fails_with_its_command():
    for command, passes in (("seq 200000 | head -1", True), ("seq 200000 | head -c 1", True), ("false | head", False)):
        ran = subprocess.run(["bash", "-o", "pipefail", "-c", vet(command)[0].command], capture_output=True)
        assert (ran.returncode == 0) is passes


def test_a_check_that_needs_an_environment_says_so():
    assert vet("npx playwright test")[0].end_to_end
    assert not vet("test -f playwright.config.ts && npm test")[0].end_to_end
