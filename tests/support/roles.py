"""A scripted agent that does something else for each role, and keeps what it was told."""

_KEEP = (
    'who=${LOOPBOARD_PERSONA:-$LOOPBOARD_ROLE}; cat > "$OUT/prompt-$who"; '
    'echo "$LOOPBOARD_TICK $who" >> "$OUT/who"; echo "COST: 0.01"; '
)


def agent(**scripts):
    """By role or persona, with `_` for `-`. A persona with no script of its own gets that of `review`."""
    cases = "".join(f"{who.replace('_', '-')}) {script};; " for who, script in scripts.items() if who != "review")
    return f"{_KEEP}case $who in {cases}*) {scripts.get('review', 'exit 9')};; esac"


def start(project, *args, **scripts):
    return project.spawn(*args, "--json", "--agent-cmd", agent(**scripts))


def run(project, *args, **scripts):
    return project.finish(start(project, *args, **scripts))


def heard(project):
    """Who has worked, as `tick name`. Those of one tick are sorted, since they run side by side."""
    path = project.out / "who"
    return (
        sorted(path.read_text().split("\n")[:-1], key=lambda line: (int(line.split()[0]), line))
        if path.exists()
        else []
    )


def statuses(report):
    return {unit["id"]: unit["status"] for unit in report["units"]}
