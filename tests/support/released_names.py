"""Every name that users store or write programs against, as the code now has it.

After a release, `python -m support.released_names > tests/fixtures/released-names.txt` adds the new ones.
"""

from dataclasses import fields

from msgspec import inspect

from loopboard.core.doctor import Finding, Health
from loopboard.core.formats import SOURCE_KINDS
from loopboard.core.formats.settings import KEYS, Notify
from loopboard.core.missions import MISSIONS, prompts
from loopboard.core.model.commands import Command
from loopboard.core.model.events import KINDS
from loopboard.core.model.tick_kind import TickKind
from loopboard.tui.board.keys import BY_ID
from loopboard.tui.cli.main import MODULES, cli


def names(short=False):
    """The short list spells out each type only once. Which place that is depends on the order of the events."""
    seen = {} if short else None
    for kind in KINDS:
        yield from _stored("event", inspect.type_info(kind), seen)
    yield from _stored("inbox", inspect.type_info(Command), seen)
    yield from _stored("notify", inspect.type_info(Notify), seen)
    for name, text in prompts.built_in().items():
        yield from (f"prompt {name} {each}".strip() for each in ("", *prompts.placeholders(text)))
    for name in MODULES:
        flags = (flag for each in cli.get_command(None, name).params for flag in each.opts + each.secondary_opts)
        yield from (f"command {name} {flag}".strip() for flag in ("", *flags) if flag[:1] in ("", "-"))
    tables = {"setting": KEYS, "mission": MISSIONS, "format": SOURCE_KINDS, "key": BY_ID, "health": Health}
    yield from (f"{title} {name}" for title, table in tables.items() for name in table)
    yield from (f"purpose {kind.value}".strip() for kind in TickKind)
    yield from (f"doctor {field.name}" for field in fields(Finding))


def _stored(place, kind, seen):
    """By the path to it, since class names may change."""
    if isinstance(kind, inspect.StructType | inspect.EnumType):
        place = f"{place} {kind.tag}" if getattr(kind, "tag", None) else place
        yield place
        if seen is not None and seen.setdefault(kind.cls, place) != place:
            return
    if isinstance(kind, inspect.StructType):
        for field in kind.fields:
            yield f"{place} {field.encode_name}"
            yield from _stored(f"{place} {field.encode_name}", field.type, seen)
    elif isinstance(kind, inspect.EnumType):
        yield from (f"{place} = {member.value}" for member in kind.cls)
    else:
        inner = [*getattr(kind, "types", ()), *(getattr(kind, name, None) for name in ("item_type", "value_type"))]
        for each in filter(None, inner):
            yield from _stored(place, each, seen)


if __name__ == "__main__":
    print("\n".join(dict.fromkeys(names(short=True))))
