"""A small process that owns a private fleet, and removes it when its parent goes, however it goes.

It reads the folder and the commands as a line of JSON, and then waits for the end of its input.
"""

import json
import os
import shutil
import signal
import sys
import threading
from contextlib import suppress

from scaudit_fleet.workers.supervisor import Service, set_process_option, stop, supervise

_PR_SET_CHILD_SUBREAPER = 36
# A worker is replaced three times before its delay passes this.
_LONGEST_DELAY = 2


def keep(folder: str, commands: dict[str, list[str]]) -> None:
    # The workers' own children then fall to this process, which can wait for their end.
    set_process_option(_PR_SET_CHILD_SUBREAPER, 1)
    over, services = threading.Event(), [Service(*each) for each in commands.items()]
    signal.signal(signal.SIGTERM, lambda *_: over.set())

    def wait_for_parent() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        over.set()

    try:
        for each in services:
            each.start()
        threading.Thread(target=wait_for_parent, daemon=True).start()
        for each in supervise(services, over):
            # The server keeps no file, so with it the job is gone. A worker can be replaced.
            if each is services[0] or each.delay > _LONGEST_DELAY:
                break
            each.revive()
    finally:
        # Nothing here is worth a graceful end: the client has left.
        stop(services, 0)
        with suppress(ChildProcessError):
            while True:
                os.wait()
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    keep(**json.loads(sys.stdin.readline()))
