"""A scripted stand-in for an OpenAI-compatible chat endpoint, on loopback."""

import json
import socket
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


def events(*data, ending="\n\n"):
    """A streamed reply with these events, each of which is a dict or exact text."""
    texts = [each if isinstance(each, str) else json.dumps(each) for each in data]
    body = "".join(f"data: {text}{ending}" for text in texts)
    return Raw(200, f": thinking{ending}{body}", {"Content-Type": "text/event-stream; charset=utf-8"})


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}], "usage": None}


def streamed(document, request):
    """The reply in either format, with its texts three characters at a time."""
    if "output" in document:
        return events(*_response_events(document))
    [choice] = document["choices"]
    chunks = [chunk(**delta) for delta in _deltas(choice["message"])] + [chunk(choice["finish_reason"])]
    if request.get("stream_options", {}).get("include_usage"):
        chunks.append({"choices": [], "usage": document["usage"]})
    return events(*chunks, "[DONE]")


def _pieces(text):
    return [text[start : start + 3] for start in range(0, len(text), 3)]


def _deltas(message):
    for name, value in message.items():
        if name == "tool_calls":
            for index, call in enumerate(value):
                yield {name: [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
                for piece in call["function"]["arguments"]:
                    yield {name: [{"index": index, "id": "", "function": {"arguments": piece}}]}
        elif isinstance(value, str) and name != "role":
            yield from ({"role": "assistant", "content": None, name: piece} for piece in _pieces(value))
        else:
            yield {name: value}


def _response_events(response):
    yield {"type": "response.created", "response": response | {"status": "in_progress", "output": []}}
    for item in response["output"]:
        yield {"type": "response.output_item.added", "item": {"type": item["type"]}}
        for part in item.get("content", ()):
            yield from (
                {"type": "response.output_text.delta", "delta": each} for each in _pieces(part["text"])
            )
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": f"response.{response['status']}", "response": response}


class ChatServer:
    """Answers with each step in turn, and repeats the last.

    A step is text, a dict (sent as JSON text), a Raw, or a function from the request's body to one of those.
    """

    def __init__(self, *steps):
        self.steps = steps
        self.requests = []
        self.headers = []
        self._lock = threading.Lock()
        self.serving = threading.local()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.chat = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def has_caller_gone(self):
        """For a step, of the request that it is answering."""
        try:
            return self.serving.connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b""
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def answer(self, request, headers):
        with self._lock:
            step = self.steps[min(len(self.requests), len(self.steps) - 1)]
            self.requests.append(request)
            self.headers.append(headers)
        if callable(step):
            step = step(request)
        if not isinstance(step, Raw):
            step = completion({"content": step if isinstance(step, str) else json.dumps(step)})
        is_whole = step.status == 200 and isinstance(step.body, dict) and not step.headers
        return streamed(step.body, request) if is_whole and request.get("stream") else step


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024  # Past it, a connection waits a second or more to be tried again.


class _Handler(BaseHTTPRequestHandler):
    def setup(self):
        super().setup()
        self.server.chat.serving.connection = self.connection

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
