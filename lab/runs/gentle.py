"""A run computes on a thread that gives way to the site, and is recorded from an ordinary one.

A starved thread that held SQLite's write lock would keep every learner's answer waiting.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from django.db import close_old_connections, connection

from lab.runs.kinds import HANDLERS, Progress
from lab.runs.lanes import Lane
from lab.runs.models import Result, Run

Written = TypeVar("Written")

LOOK_EVERY_S = 0.2
NICENESS: dict[str, int] = {Lane.SHORT: 5, Lane.LONG: 19}

_computing = threading.local()


class _Relay:
    def __init__(self) -> None:
        self.fraction = 0.0
        self.stop: Exception | None = None
        self.writes: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()

    def __call__(self, fraction: float) -> None:
        if self.stop:
            raise self.stop
        self.fraction = fraction

    def write_next(self) -> None:
        with suppress(Empty):
            if asked := self.writes.get(timeout=LOOK_EVERY_S):
                write, outcome = asked
                try:
                    outcome.set_result(write())
                except Exception as error:
                    outcome.set_exception(error)


def gently(run: Run, progress: Progress) -> Result | None:
    relay = _Relay()
    work = _thread(run.lane).submit(_handle, run, relay)
    work.add_done_callback(lambda _: relay.writes.put(None))
    while True:
        relay.write_next()
        if work.done():
            return work.result()
        if not relay.stop:
            try:
                progress(relay.fraction)
            except Exception as error:
                relay.stop = error


def promptly(write: Callable[[], Written]) -> Written:
    """Hands a handler's write to the ordinary thread, unless a transaction has begun on this."""
    relay: _Relay | None = getattr(_computing, "relay", None)
    if relay is None or connection.in_atomic_block:
        return write()
    outcome: Future[Written] = Future()
    relay.writes.put((write, outcome))
    return outcome.result()


def _handle(run: Run, relay: _Relay) -> Result | None:
    close_old_connections()
    _computing.relay = relay
    return HANDLERS[run.kind](run, relay)


@cache
def _thread(lane: str) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "gentle", _give_way, (lane,))


def _give_way(lane: str) -> None:
    if hasattr(os, "nice"):
        os.nice(NICENESS[lane])  # On Linux, this thread alone; elsewhere, the process.
    if lane == Lane.LONG and hasattr(os, "SCHED_IDLE"):
        with suppress(OSError):  # A thread that is merely nice still finishes its time slice.
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
