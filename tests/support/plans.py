"""Small plans of each kind, and workers for them."""

import json

from loopboard.core import formats
from loopboard.core.formats.plan_file import PlanFile

PLAN_READERS = {
    name: each.reader for name in formats.SOURCE_KINDS if isinstance(each := formats.reader(name), PlanFile)
}

# Builds the unit by creating a file with its id, which is what `built` checks for.
BUILD = 'u=$LOOPBOARD_UNIT; echo $u >> $OUT/order; echo $LOOPBOARD_TICK > "made-$u"; echo "ACTION: built $u"'


def built(unit):
    return f"test -f made-{unit}"


def by_unit(**scripts):
    cases = "".join(f"{unit.replace('_', '-').removeprefix('u')}) {script};; " for unit, script in scripts.items())
    return f'case "$LOOPBOARD_UNIT" in {cases}*) {BUILD};; esac'


def prd(project, *ids, checks=True, **extra):
    stories = [
        {
            "id": unit,
            "title": f"Story {unit}",
            "acceptanceCriteria": [f"{unit} works"],
            "priority": rank,
            "passes": False,
        }
        | ({"suggested_tests": [built(unit)]} if checks else {})
        | extra.get(unit, {})
        for rank, unit in enumerate(ids, 1)
    ]
    project.write("prd.json", json.dumps({"project": "shop", "userStories": stories}, indent=2) + "\n")
    return project


def passes(project):
    return [story["passes"] for story in json.loads(project.read("prd.json"))["userStories"]]


def gsd(project, unit, check=None, more=""):
    verify = f"<verify><automated>{check}</automated></verify>" if check else ""
    task = f'<task type="auto"><name>Build it</name><action>Build {unit}.</action>{verify}</task>'
    text = f"---\nwave: 1\n---\n<objective>\nPlan {unit}\n</objective>\n\n<tasks>\n{task}\n{more}\n</tasks>\n"
    project.write(f".planning/phases/{unit[:2]}-phase/{unit}-PLAN.md", text)
    return project


EPIC = "docs/epics/epic-01-shop/impl"


def dcness(project, unit, story, scope=""):
    table = f"| REQ | 내용 | 검증 |\n|---|---|---|\n| REQ-1 | {unit} works | `(TEST) {built(unit)}` |\n"
    project.write(f"{EPIC}/{unit}.md", f"---\nstory: {story}\n---\n# Task {unit}\n\n{scope}\n## 수용 기준\n\n{table}")
    return project


def statuses(result):
    return {unit["id"]: unit["status"] for unit in result.json["units"]}


def gates(result):
    return [(gate["kind"], gate["unit"]) for gate in result.json["gates"]]
