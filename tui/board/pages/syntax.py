"""Syntax colours for one line of code. A diff shows pieces of a file, so each line is read by itself."""

from functools import lru_cache
from pathlib import PurePosixPath

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename

from loopboard.core.model.text import plain
from loopboard.tui.board.rows import Row
from loopboard.tui.board.styles import Styler
from loopboard.tui.words import Tone

_LONGEST = 400  # characters; a lexer can take very long over minified code
_MEANINGS = (
    (token.Comment, Tone.MUTED),
    (token.Keyword, "keyword"),
    (token.Operator.Word, "keyword"),
    (token.String, "string"),
    (token.Number, "number"),
    (token.Name.Function, "name"),
    (token.Name.Class, "name"),
    (token.Name.Builtin, "name"),
    (token.Name.Decorator, "name"),
    (token.Name.Tag, "name"),
    (token.Generic.Heading, "name"),
    (token.Generic.Subheading, "name"),
)


def coloured(styler: Styler, code: str, path: str, tone: str) -> Row:
    file, code = PurePosixPath(path), plain(code).replace("\n", " ").expandtabs(4)
    lexer = _lexer(f"any{file.suffix}" if file.suffix else file.name)
    if lexer is None or len(code) > _LONGEST:
        return styler.text(code, tone)
    row: Row = []
    for kind, text in lexer.get_tokens(code):
        row += styler.text(
            text.rstrip("\n"), next((meaning for family, meaning in _MEANINGS if kind[: len(family)] == family), tone)
        )
    return row


@lru_cache(maxsize=64)
def _lexer(name: str) -> Lexer | None:
    kind = find_lexer_class_for_filename(name)
    return kind(stripnl=False) if kind else None
