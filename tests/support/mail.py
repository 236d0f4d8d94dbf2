"""Servers on loopback that keep the mail and the webhooks that they are sent."""

import json
import threading
from contextlib import contextmanager
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler
from socketserver import StreamRequestHandler, ThreadingTCPServer


class _Smtp(StreamRequestHandler):
    def handle(self):
        recipients = []
        self.wfile.write(b"220 here\r\n")
        for line in self.rfile:
            if (verb := line[:4].upper()) == b"RCPT":
                recipients.append(line.decode().partition("<")[2].partition(">")[0])
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                mail = message_from_bytes(
                    b"".join(iter(self.rfile.readline, b".\r\n")), policy=policy.default
                )
                self.server.received += [
                    (to, mail["subject"], mail.get_body().get_content()) for to in recipients
                ]
            self.wfile.write(b"221 bye\r\n" if verb == b"QUIT" else b"250 ok\r\n")


class _Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        posted = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not self.server.is_down:
            self.server.received.append(("channel", posted["title"], posted["message"]))
        self.send_response(500 if self.server.is_down else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def inbox(kind):
    """`received` has each message's recipient, title and text."""
    with ThreadingTCPServer(("127.0.0.1", 0), {"mail": _Smtp, "webhook": _Webhook}[kind]) as server:
        server.received, server.is_down, server.port = [], False, server.server_address[1]
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
