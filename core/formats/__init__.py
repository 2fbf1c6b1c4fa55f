"""The kinds of file that a loop can come from. A new one is a module and a line in this table."""

from loopboard.core.formats.loop_md import LoopMd
from loopboard.core.formats.source import Format

FORMATS: dict[str, Format] = {"loop": LoopMd()}
