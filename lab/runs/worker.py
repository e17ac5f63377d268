"""A worker takes one lane's runs, one at a time, while a second thread keeps watch."""

import logging
import os
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import NoReturn

from django.db import close_old_connections
from django.utils import timezone

from lab.runs.execution import execute, time_out
from lab.runs.gentle import gently
from lab.runs.lanes import dequeue
from lab.runs.models import Run
from lab.runs.recovery import recover

logger = logging.getLogger(__name__)

POLL_S = 0.05
WATCH_EVERY_S = 2.0
RETRY_AFTER_S = 1.0
GRACE = timedelta(seconds=5)


def work(lane: str, name: str) -> NoReturn:
    threading.Thread(target=_repeat, args=[partial(_watch, name)], daemon=True).start()
    _repeat(partial(_take_next, lane, name))


def keep_alive(name: str) -> bool:
    """Vouch for this worker's run. False if it is past its deadline and does not notice."""
    now = timezone.now()
    mine = Run.objects.filter(worker=name, status=Run.Status.RUNNING)
    stuck = mine.filter(deadline_at__lt=now - GRACE)
    if stuck.exists():
        time_out(stuck)
        return False
    if mine.exists():
        mine.update(heartbeat_at=now)
    return True


def _take_next(lane: str, name: str) -> None:
    if run_id := dequeue(lane):
        close_old_connections()
        try:
            execute(run_id, name, gently)
        except Exception:
            # Its ending was not stored. Were this worker to live on, it would vouch for it.
            logger.exception("Run %s could not be recorded, so its worker restarts", run_id)
            os._exit(1)
    else:
        time.sleep(POLL_S)


def _watch(name: str) -> None:
    close_old_connections()
    if not keep_alive(name):
        logger.error("A run would not stop at its deadline, so its worker restarts")
        os._exit(1)
    recover()
    time.sleep(WATCH_EVERY_S)


def _repeat(step: Callable[[], None]) -> NoReturn:
    """Outlasts an outage of the queue or the database, and logs each outage once."""
    failing = False
    while True:
        try:
            step()
            failing = False
        except Exception:
            if not failing:
                logger.exception("The queue or the database does not answer; trying again")
            failing = True
            time.sleep(RETRY_AFTER_S)
