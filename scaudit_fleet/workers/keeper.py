"""A small process that owns a private fleet, and removes it when its parent goes, however it goes.

It reads the folder and the commands as a line of JSON, and then waits for the end of its input.
"""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36


def keep(folder: str, commands: list[list[str]]) -> None:
    if sys.platform == "linux":
        # The workers' own children then fall to this process, which can wait for their end.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())

    def wait_for_parent() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        stop.set()

    threading.Thread(target=wait_for_parent, daemon=True).start()
    children: list[subprocess.Popen[bytes]] = []
    try:
        for command in commands:
            children.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0))
        while not stop.wait(0.2) and all(child.poll() is None for child in children):
            pass
    finally:
        # Nothing here is worth a graceful end: the server keeps no file, and the client has left.
        for child in children:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        with suppress(ChildProcessError):
            while True:
                os.wait()
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    keep(**json.loads(sys.stdin.readline()))
