"""Opens the socket that a server listens on."""

import os
import socket

from grader.core.errors import InputError


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise InputError(f"cannot listen on {host}, port {port}: {reason}") from None
