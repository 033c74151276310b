"""Start and stop the service."""

import logging
import os
import signal
import socket
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

import uvicorn

from vantage3d.errors import Unavailable
from vantage3d.grounder import Grounder
from vantage3d.malloc import calm_collector, tune_malloc
from vantage3d.server import logs, sandbox
from vantage3d.server.connections import ImpatientProtocol
from vantage3d.server.service import Service
from vantage3d.settings import Settings

log = logging.getLogger(__name__)

AppFactory = Callable[[Service], Callable[..., Any]]
"""Makes the ASGI application."""

_KEEP_ALIVE_S = 75
"""Longer than the 60 s for which proxies reuse an idle connection, so that they never write to one as it closes."""


def serve(settings: Settings, create_app: AppFactory) -> None:
    """Warm up, listen, and on SIGTERM or SIGINT finish what was accepted."""
    logs.configure(settings.log_level)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", str(settings.threads))  # or each child would take every core
    sandbox.start_early()
    tune_malloc()
    calm_collector()
    with Grounder(settings) as grounder, closing(Service(grounder)) as service:
        server = create_server(service, create_app)
        for number in (signal.SIGTERM, signal.SIGINT):
            # uvicorn takes these over while it runs, and raises them again afterwards: a clean stop must exit with 0.
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        with _listen(settings) as listener:
            host = f"[{settings.host}]" if ":" in settings.host else settings.host
            log.info("Serving on http://%s:%d", host, listener.getsockname()[1])
            grounder.runtime.start_workers()
            server.run([listener])


def create_server(service: Service, create_app: AppFactory) -> uvicorn.Server:
    service.warm_up()
    config = uvicorn.Config(
        create_app(service),
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        http=partial(ImpatientProtocol, is_crowded=service.uploads.is_full),  # type: ignore[arg-type]
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE_S,
    )
    return uvicorn.Server(config)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise Unavailable(f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}.") from error
