"""Decides which waiting request a web thread takes next, and when.

Threads that compute at once share one interpreter and queue for its locks, so each costs more.
Requests therefore take turns, from separate lines so that a rush of submissions holds up no reader.
"""

import logging
import threading
import time
from collections import deque
from itertools import cycle
from typing import NamedTuple

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

logger = logging.getLogger(__name__)

TURNS = ("pages", "writes", "pages", "writes", "pages", "polls")
"""An empty line is passed over."""
POLLS_YIELD_S = 0.5
"""A run's page is waiting anyway, so for this long its poll lets everyone else go first."""


def line_for(request: HTTPRequestParser) -> str:
    # A request that could not be parsed has no command.
    if getattr(request, "command", "GET") not in ("GET", "HEAD"):
        return "writes"
    return "polls" if "HX_REQUEST" in request.headers else "pages"


class _Waiting(NamedTuple):
    channel: HTTPChannel
    since: float


class Dispatcher:
    """Takes the place of waitress's own. A request that outlasts `turn_s` goes on in company."""

    def __init__(self, threads: int, turn_s: float) -> None:
        self._turn_s = turn_s
        self._lines: dict[str, deque[_Waiting]] = {name: deque() for name in TURNS}
        self._order = cycle(TURNS)
        self._changed = threading.Condition()
        self._in_turn: threading.Thread | None = None
        self._turn_ends = 0.0
        self._is_open = True
        for number in range(threads):
            threading.Thread(target=self._serve, name=f"web-{number}", daemon=True).start()

    def add_task(self, channel: HTTPChannel) -> None:
        with self._changed:
            self._lines[line_for(channel.requests[0])].append(_Waiting(channel, time.monotonic()))
            self._changed.notify()

    def waiting(self) -> int:
        return sum(map(len, self._lines.values()))

    def shutdown(self) -> None:
        with self._changed:
            self._is_open = False
            self._changed.notify_all()

    def _serve(self) -> None:
        while (channel := self._take_turn()) is not None:
            try:
                channel.service()
            except BaseException:
                logger.exception("A request could not be served")
            with self._changed:
                if self._in_turn is threading.current_thread():
                    self._turn_ends = 0.0

    def _take_turn(self) -> HTTPChannel | None:
        with self._changed:
            while self._is_open:
                if not self.waiting():
                    self._changed.wait()
                elif (left_s := self._turn_ends - time.monotonic()) > 0:
                    self._changed.wait(left_s)
                else:
                    channel = self._next_line().popleft().channel
                    self._in_turn = threading.current_thread()
                    self._turn_ends = time.monotonic() + self._turn_s
                    if self.waiting():  # Another thread must watch for this turn's end.
                        self._changed.notify()
                    return channel
        return None

    def _next_line(self) -> deque[_Waiting]:
        ready = {name for name, line in self._lines.items() if line}
        polls = self._lines["polls"]
        if polls and len(ready) > 1 and time.monotonic() - polls[0].since < POLLS_YIELD_S:
            ready.remove("polls")
        return self._lines[next(name for name in self._order if name in ready)]
