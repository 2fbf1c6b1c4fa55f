"""A command's copy of its prompt, which is no part of its answer."""


class Echo:
    def __init__(self, prompt: str) -> None:
        self._prompt = [line.strip() for line in prompt.split("\n") if line.strip()]
        self._echoed = 0  # how many lines of the prompt have just been repeated

    def dropped_from(self, text: str) -> str:
        """A copy starts at the prompt's first line, and lasts while the lines keep to the prompt's order.

        Dropping every line that also stands in the prompt would drop a real verdict that a critic's file quotes.
        """
        if not self._prompt or (not self._echoed and self._prompt[0] not in text):
            return text
        kept = []
        for line in text.split("\n")[:-1]:
            expected = self._prompt[self._echoed]
            if line.rstrip().endswith(expected):  # the copy may be quoted or numbered
                self._echoed = (self._echoed + 1) % len(self._prompt)
            elif self._echoed == len(self._prompt) - 1 and line.startswith(expected):
                self._echoed = 0
                kept.append(line.removeprefix(expected))  # the copy lost its last line end
            elif any(character.isalpha() for character in line) or not self._echoed:
                self._echoed = 0
                kept.append(line)
        return "".join(f"{line}\n" for line in kept)
