"""Runs a command with its standard error on a terminal."""

import errno
import os
import tty
from concurrent.futures import ThreadPoolExecutor

from support import processes


def read_until_closed(terminal):
    output = b""
    try:
        while data := os.read(terminal, 65536):
            output += data
    except OSError as error:
        if error.errno != errno.EIO:  # how a terminal says that its last writer has gone
            raise
    return output


def shown_on_terminal(command, **variables) -> bytes:
    """Return exactly the bytes that the command sent to the terminal."""
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm"} | variables
    screen, device = os.openpty()
    tty.setraw(device)
    with ThreadPoolExecutor() as pool:
        output = pool.submit(read_until_closed, screen)
        try:
            result = processes.run(command, stderr=device, env=environment)
        finally:
            os.close(device)
    os.close(screen)
    assert result.returncode == 0, output.result()
    return output.result()
