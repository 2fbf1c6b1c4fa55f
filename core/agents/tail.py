"""The end of a text that may grow without bound."""

MESSAGE = 2**18  # characters that are kept of a final message: a reviewer's findings are read from it
ERRORS = 2**14


class Tail:
    def __init__(self, most: int) -> None:
        self._most = most
        self._pieces: list[str] = []
        self._length = 0

    def add(self, text: str) -> None:
        self._pieces.append(text[-self._most :])
        self._length += len(self._pieces[-1]) + 1  # so that empty pieces cannot pile up either
        if self._length > 2 * self._most:
            self._pieces, self._length = [str(self)], self._most

    def clear(self) -> None:
        self._pieces, self._length = [], 0

    def __str__(self) -> str:
        return "".join(self._pieces)[-self._most :]


def last_lines(text: str, most: int) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()][-most:]
