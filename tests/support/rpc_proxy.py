"""A loopback proxy in front of one node, which misbehaves on request."""

import json
import threading
from collections import Counter, deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from sealcast.protocol.primitives import keccak, to_hex

SEND = "eth_sendRawTransaction"


class RpcProxy:
    """`plan(fault, count)` queues faults; `fired` counts those that happened.

    For broadcasts: "swallow" answers with the hash and forwards nothing, "lose reply" forwards and hangs up,
    "underpriced" forwards and reports that error, and "refuse: WORDS" only reports. "429" meets any request.
    `after` is called with each method that has been forwarded, before the reply goes out.
    With `rejects_key` every request gets a JSON-RPC error, and with `stuck_at` that block is the latest.
    `requests` counts calls by method and `posts` counts HTTP requests. A batch over `batch_limit` is refused.
    """

    def __init__(self, node_url):
        self.is_down, self.after = False, lambda method: None
        self.rejects_key, self.stuck_at, self.batch_limit, self.posts = False, None, 1000, 0
        self.fired, self.requests, self.broadcasts = Counter(), Counter(), []
        self._node_url, self._node = node_url, httpx.Client(timeout=120, verify=False, trust_env=False)
        self._for_broadcasts, self._for_any = deque(), deque()
        self._lock = threading.Lock()
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_POST(self):
                answer = proxy._answer_post(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                if answer is None:
                    self.close_connection = True
                    return
                status, body = answer
                head = f"HTTP/1.1 {status} -\r\nRetry-After: 0\r\nContent-Length: {len(body)}\r\n\r\n"
                self.wfile.write(head.encode() + body)

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # A client that is killed resets its connections.
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._node.close()

    def plan(self, fault, count=1):
        (self._for_any if fault == "429" else self._for_broadcasts).extend([fault] * count)

    def calm(self):
        with self._lock:
            self.is_down, self.after = False, lambda method: None
            self._for_any.clear()
            self._for_broadcasts.clear()

    def _answer_post(self, body):
        with self._lock:
            self.posts += 1
        if not isinstance(body, list):
            return self._answer(body)
        if len(body) > self.batch_limit:
            return error_reply("batch too large", -32600)
        replies = []
        for request in body:
            if (answer := self._answer(request)) is None or answer[0] != 200:
                return answer
            replies.append(json.loads(answer[1]) | {"id": request["id"]})
        return 200, json.dumps(replies[::-1]).encode()  # A node may answer a batch in any order.

    def _forward(self, request):
        reply = self._node.post(self._node_url, json=request)
        return reply.status_code, reply.content

    def _answer(self, request):
        method = request["method"]
        with self._lock:
            self.requests[method] += 1
            planned = self._for_any or (self._for_broadcasts if method == SEND else None)
            fault = "outage" if self.is_down else planned.popleft() if planned else ""
            self.fired.update([fault] if fault else [])
        if method == SEND:
            self.broadcasts.append(bytes.fromhex(request["params"][0][2:]))
        if fault == "outage":
            return 502, b"<html>Bad gateway</html>"
        if self.rejects_key:
            return 401, error_reply("API key disabled", -32051)[1]
        if self.stuck_at is not None:
            request["params"] = [hex(self.stuck_at) if p == "latest" else p for p in request["params"]]
        if fault == "429":
            return 429, b""
        if fault == "swallow":
            return result_reply(to_hex(keccak(bytes.fromhex(request["params"][0][2:]))))
        if fault.startswith("refuse: "):
            return error_reply(fault.removeprefix("refuse: "))
        reply = self._forward(request)
        self.after(method)
        if fault == "underpriced":
            return error_reply("replacement transaction underpriced")
        return None if fault == "lose reply" else reply


def result_reply(result):
    return _reply(result=result)


def error_reply(message, code=-32000):
    return _reply(error={"code": code, "message": message})


def _reply(**outcome):
    return 200, json.dumps({"jsonrpc": "2.0", "id": 1, **outcome}).encode()
