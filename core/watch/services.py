"""The logs of a run's services."""

from collections.abc import Iterator
from pathlib import Path

from loopboard.core.model.options import Service
from loopboard.core.store.home import service_log
from loopboard.core.store.loop import Loop


def service_logs(loop: Loop) -> Iterator[tuple[int, Service, Path]]:
    """Each one that has been started, with its lane."""
    contract = loop.run.contract
    for lane in range(1 + (contract.lanes.count if contract.lanes else 0)):
        for number, service in enumerate(contract.chosen.services, 1):
            if (path := loop.home.log(service_log(lane, number))).exists():
                yield lane, service, path
