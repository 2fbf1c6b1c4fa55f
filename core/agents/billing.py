"""Who pays for a worker. A key is known by its variable's name, and its value goes nowhere."""

from collections.abc import Mapping, Sequence

from msgspec import structs

from loopboard.core.model.contract import AgentChoice

USUAL_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY")


def billed(
    named: AgentChoice,
    env: Mapping[str, str],
    withhold_key: bool,
    *,
    permissions: str,
    keys: Sequence[str],
    login: str,
    by_key: str = "the API key in {}, not a subscription",
) -> AgentChoice:
    """`keys` are in the order in which the CLI prefers them, and `login` pays when it has none."""
    keys = tuple(dict.fromkeys(keys))
    present = [key for key in keys if env.get(key)]
    if not present:
        billing = login
    elif withhold_key:
        billing = f"{login}; {' and '.join(present)} {'is' if len(present) == 1 else 'are'} withheld"
    else:
        billing = by_key.format(present[0])
    # Also those that are not set now: a resumed run may have another environment.
    return structs.replace(named, permissions=permissions, billing=billing, withheld=keys if withhold_key else ())
