"""A scripted stand-in for an OpenAI-compatible chat endpoint, on loopback."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """An exact HTTP response. With `drip`, the body comes a byte at a time, that many seconds apart."""

    status: int
    body: bytes | str | dict = b""
    headers: dict = field(default_factory=dict)
    drip: float = 0


def completion(message, **usage):
    finish = "tool_calls" if message.get("tool_calls") else "stop"
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    usage = {"prompt_tokens": 100, "completion_tokens": 20, **usage}
    return Raw(200, {"object": "chat.completion", "choices": [choice], "usage": usage})


def tool_call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return completion(
        {"content": None, "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}
    )


def error(status, message):
    return Raw(status, {"error": {"message": message}}, {"Retry-After": "0"})


class ChatServer:
    """Answers with each step in turn, and repeats the last.

    A step is text, a dict (sent as JSON text), a Raw, or a function from the request's body to one of those.
    """

    def __init__(self, *steps):
        self.steps = steps
        self.requests = []
        self.headers = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.chat = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request, headers):
        with self._lock:
            step = self.steps[min(len(self.requests), len(self.steps) - 1)]
            self.requests.append(request)
            self.headers.append(headers)
        if callable(step):
            step = step(request)
        if isinstance(step, Raw):
            return step
        return completion({"content": step if isinstance(step, str) else json.dumps(step)})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] == ("/v1/responses" if "input" in request else "/v1/chat/completions"):
            response = self.server.chat.answer(request, dict(self.headers))
        else:
            response = error(404, "no such route")
        body = json.dumps(response.body) if isinstance(response.body, dict) else response.body
        body = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": "application/json", "Content-Length": len(body), **response.headers}
        try:
            self.send_response(response.status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            for piece in [bytes([byte]) for byte in body] if response.drip else [body]:
                self.wfile.write(piece)
                time.sleep(response.drip)
        except ConnectionError:
            pass  # The client gave up, which is what some tests want.

    def log_message(self, *_):
        pass
