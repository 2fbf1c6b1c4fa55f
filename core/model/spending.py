"""What workers have cost, added up by unit and by run. Each worker is counted once, by its latest figure."""

from collections.abc import Iterable
from typing import Any

from msgspec import to_builtins

from loopboard.core.model.facts import Spend, Tokens
from loopboard.core.model.state import USER, Run, Tick, Worker, total_usd
from loopboard.core.model.tick_kind import OF_THE_RUN


def of_ticks(ticks: Iterable[Tick]) -> Spend:
    return total([worker.spend for tick in ticks for worker in tick.workers.values()])


def total(spends: list[Spend]) -> Spend:
    counted = [spend.tokens for spend in spends if spend.tokens]
    return Spend(
        total_usd([spend.usd for spend in spends]),
        any(spend.estimated for spend in spends),
        sum(counted, Tokens()) if counted else None,
    )


def by_unit(run: Run) -> dict[str, Spend]:
    """Without tokens, which an old tick would have to be read back for."""
    ticks: dict[str, list[Tick]] = {}
    for tick in (tick for tick in run.ticks if tick.number and tick.kind not in OF_THE_RUN):
        ticks.setdefault(tick.unit, []).append(tick)
    return {
        unit: Spend(total_usd([tick.cost for tick in its]), any(tick.estimated for tick in its))
        for unit, its in ticks.items()
    }


def by_agent_and_role(run: Run) -> tuple[dict[str, list[Spend]], dict[str, list[Spend]]]:
    agents, roles = dict[str, list[Spend]](), dict[str, list[Spend]]()
    for worker in (worker for tick in run.ticks for worker in _paid(tick)):
        agents.setdefault(worker.agent, []).append(worker.spend)
        roles.setdefault(worker.role, []).append(worker.spend)
    return agents, roles


def as_json(run: Run) -> dict[str, Any]:
    """The final review and its fix are about the whole run, so they count for no unit."""
    spends: dict[str | None, list[Spend]] = {}
    workers = []
    for tick in run.ticks:  # once, since an old tick is read back from the ledger
        unit = None if tick.kind in OF_THE_RUN else tick.unit
        for worker in _paid(tick):
            spends.setdefault(unit, []).append(worker.spend)
            who = {"role": worker.role, "agent": worker.agent, "model": worker.spend.model or worker.model}
            workers.append({"tick": tick.number, "unit": unit, **who, **_json(worker.spend)})
    whole = total([spend for its in spends.values() for spend in its])
    close = {"close": _json(total(spends.pop(None)))} if None in spends else {}
    units = {unit: _json(total(its)) for unit, its in spends.items()}
    return {**_json(whole), "units": units, **close, "workers": workers}


def _paid(tick: Tick) -> list[Worker]:
    return [worker for worker in tick.workers.values() if worker.agent != USER]


def _json(spend: Spend) -> dict[str, Any]:
    return {"cost-usd": spend.usd, "estimated": spend.estimated, "tokens": to_builtins(spend.tokens)}
