"""Listening for HTTP."""

import ipaddress
import os
import signal
import socket
import ssl
import threading
from collections.abc import Callable

import uvicorn

from thermafield.core.errors import InputError
from thermafield.service.config import Config
from thermafield.service.service import Service
from thermafield.service.web.app import make_app


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(
            f"Cannot listen on {host}, port {port}: {reason}.", "Choose another --host or --port."
        ) from None
    # asyncio does this only for sockets that it made. Without it each answer waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(config: Config, host: str, port: int) -> str:
    """Where a person opens the dashboard."""
    name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return (config.address or f"{'https' if config.https else 'http'}://{name}:{port}").rstrip("/")


def make_server(service: Service) -> uvicorn.Server:
    https = service.config.https
    settings = uvicorn.Config(
        make_app(service),
        # An access log would record the token in a weather station's path.
        access_log=False,
        log_config=None,
        log_level="error",
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=5,
        ssl_certfile=https and https.certificate,
        ssl_keyfile=https and https.key,
    )
    try:
        settings.load()
    except ssl.SSLError:
        raise InputError("The certificate or the key for HTTPS cannot be read.", "They must be PEM files.") from None
    return uvicorn.Server(settings)


def serve_until_told(server: uvicorn.Server, listener: socket.socket, ready: Callable[[], None]) -> None:
    """Returns after Ctrl-C or SIGTERM, so that the caller can stop in good order."""
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    ready()
    server.run([listener])
