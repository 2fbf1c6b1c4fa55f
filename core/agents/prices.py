"""What tokens cost. Used only for a worker that has not yet said, or never will say, what it cost."""

from loopboard.core.model.facts import Tokens

# US dollars per million input tokens, as Claude Code 2.1.358 reckons them for each family's current model.
_INPUT_PRICE = {"haiku": 0.1, "sonnet": 2.0, "opus": 4.0}
_OUTPUT, _CACHE_READ, _CACHE_WRITE = 5.0, 0.1, 1.25  # as multiples of it, rounded up


def estimate(model: str | None, tokens: Tokens) -> float | None:
    price = next((price for family, price in _INPUT_PRICE.items() if family in (model or "")), None)
    if price is None or not tokens.total:
        return None
    weighed = (
        tokens.input + _OUTPUT * tokens.output + _CACHE_READ * tokens.cache_read + _CACHE_WRITE * tokens.cache_write
    )
    return round(price * weighed / 1e6, 8)
