"""The errors that users are meant to see."""


class BadInput(Exception):
    """A mistake that the user can fix. It names the place, the cause and the remedy."""

    def __init__(self, cause: str, remedy: str = "", *, file: object = None, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedy = remedy
        self.file = None if file is None else str(file)
        self.line = line

    def __str__(self) -> str:
        place = "" if self.file is None else f"{self.file}: " if self.line is None else f"{self.file}:{self.line}: "
        return f"{place}{self.cause}" + (f"\n  {self.remedy}" if self.remedy else "")


class GitFailed(BadInput):
    """Its cause quotes git."""
