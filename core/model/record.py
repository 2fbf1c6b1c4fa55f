"""The base of what the ledger stores. Add fields with defaults; never rename or remove one."""

from msgspec import Struct


class Record(Struct, frozen=True, rename="kebab"):
    """A stored value."""
