"""A reverse proxy on this machine. Not every Chromium puts a page's extra headers on its WebSocket, as a proxy does."""

import selectors
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlparse


@contextmanager
def forwarding(url):
    """Give an address that leads to ``url``, and adds X-Forwarded-For to each connection's first request."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                socket.create_connection(("127.0.0.1", urlparse(url).port)) as server,
                selectors.DefaultSelector() as ends,
            ):
                server.sendall(self.request.recv(65536).replace(b"\r\n", b"\r\nX-Forwarded-For: 127.0.0.1\r\n", 1))
                ends.register(self.request, selectors.EVENT_READ, server)
                ends.register(server, selectors.EVENT_READ, self.request)
                while content := (ready := ends.select()[0][0]).fileobj.recv(65536):
                    ready.data.sendall(content)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://localhost:{proxy.server_address[1]}"
        finally:
            proxy.shutdown()
