"""A relay to a port of this machine, which can be cut for a while."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Link(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target, self.is_cut = ("127.0.0.1", port), False
        self.url = f"redis://127.0.0.1:{self.server_address[1]}/0"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @contextmanager
    def cut(self):
        self.is_cut = True
        try:
            yield
        finally:
            self.is_cut = False


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(self.server.target) as target:
            other = {target: self.request, self.request: target}
            while not self.server.is_cut:
                for end in select.select(list(other), [], [], 0.05)[0]:
                    if not (data := end.recv(1 << 16)):
                        return
                    other[end].sendall(data)
