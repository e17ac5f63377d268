"""The two long-lived commands: the site with its workers, and workers alone."""

import gc
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from django.conf import settings
from django.db import connection
from waitress import create_server

from lab.hosting import presence
from lab.hosting.dispatch import Dispatcher
from lab.hosting.errors import StartError
from lab.hosting.pruning import prune_hourly
from lab.hosting.shedding import Shedding
from lab.hosting.startup import prepare
from lab.hosting.supervisor import running_workers, supervise
from lab.runs import ahead

WEB_THREADS = 8
TURN_S = {"sqlite": 0.08, "postgresql": 0.02}
"""How long a request runs alone. It spends part of that waiting, if its database is a server."""
MAX_CONNECTIONS = 900  # Browsers keep several each. The usual limit on open files is 1,024.


@presence.using(settings.DATA_DIR)
def serve(listener: socket.socket, lanes: Sequence[str], on_ready: Callable[[], None]) -> None:
    prepare()
    ahead.compute_opening()
    ahead.queue_missing_later()
    prune_hourly()
    web = _start_web(listener)
    with running_workers(lanes) as workers:
        on_ready()
        supervise(workers, keep_going=web.is_alive)
    raise StartError("The web server stopped by itself. The lines above say why.")


@presence.using(settings.DATA_DIR)
def work(lanes: Sequence[str], on_ready: Callable[[], None]) -> None:
    prepare()
    with running_workers(lanes) as workers:
        ahead.queue_missing_later()
        on_ready()
        supervise(workers)


def _start_web(listener: socket.socket) -> threading.Thread:
    from lab.wsgi import application

    gc.freeze()
    # A thread gives up the GIL at each row that it reads, and would wait 5 ms to have it back.
    sys.setswitchinterval(0.001)
    dispatcher = Dispatcher(WEB_THREADS, TURN_S[connection.vendor])
    shedding = Shedding(application)
    shedding.waiting = dispatcher.waiting
    server = create_server(
        shedding,
        sockets=[listener],
        _dispatcher=dispatcher,
        connection_limit=MAX_CONNECTIONS,
        asyncore_use_poll=True,
        # Above the limit, so that a file a little too large gets the page's own message.
        max_request_body_size=2 * settings.MAX_UPLOAD_BYTES,
        ident="Kargah",
        **_proxy_options(),
    )
    thread = threading.Thread(target=server.run, name="web", daemon=True)
    thread.start()
    return thread


def _proxy_options() -> dict[str, Any]:
    """From anyone but the proxy these headers are dropped, so nobody can claim another address."""
    if not settings.TLS_PROXY:
        return {}
    headers = "x-forwarded-for x-forwarded-proto"
    return {"trusted_proxy": settings.TLS_PROXY, "trusted_proxy_headers": headers}
