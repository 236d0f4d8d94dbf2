"""Starts the reminders."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sealcast.league.access.gate import Gate
from sealcast.league.members import database_for
from sealcast.league.parts.host import Host
from sealcast.league.reminders.schedule import Reminders
from sealcast.operator.daemon import Operator
from sealcast.relayer.queue import Queue
from sealcast.support.database import open_database
from sealcast.support.service import repeating

_LOOK_EVERY = 15


@contextmanager
def reminders_part(
    host: Host, operator: Operator, queue: Queue, gate: Gate | None, url: str, clock: Callable[[], float]
) -> Iterator[Reminders]:
    with open_database(database_for(host.data, "reminders")) as database:
        reminders = Reminders(host.config.reminders, database, operator, queue, gate, url, clock)
        stopping = threading.Event()
        with repeating(lambda: reminders.send_due(stopping.is_set), _LOOK_EVERY, "reminders"):
            try:
                yield reminders
            finally:
                stopping.set()
