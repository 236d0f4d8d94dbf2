"""A JSON-RPC proxy on loopback that can lie, refuse, stall and count."""

import json
import threading
from collections import Counter
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from sealcast.chain.rpc import Rpc, RpcError


class Refusal(Exception):
    """Raised by a hook. With no `code` the body is plain text, as from a gateway."""

    def __init__(self, message, code=None, status=200):
        self.message, self.code, self.status = message, code, status


class LyingNode:
    """`hooks[method](params, honest)` answers in the node's place; `honest(*params)` asks the real one."""

    def __init__(self, upstream):
        self.upstream, self.hooks, self.calls, self.log_ranges = upstream, {}, Counter(), []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.node, self._server.daemon_threads = self, True
        self._server.handle_error = lambda *_: None  # A client that timed out has hung up.
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.rpc = Rpc(self.url, attempts=1)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.rpc.close()
        self._server.shutdown()
        self._server.server_close()

    def reset(self):
        self.hooks.clear()
        self.calls.clear()
        self.log_ranges.clear()

    def rewrite_logs(self, change):
        """`change` takes the list of logs in each honest answer, and returns the one to serve."""
        self.hooks["eth_getLogs"] = lambda params, honest: change(honest(*params))

    def serve_logs(self, logs):
        """Answers from these `Log`s alone, in their order, whatever the chain holds."""

        def answer(params, _):
            first, last = block_range(params)
            asked = [
                log for log in logs if log.address == params[0]["address"] and first <= log.block <= last
            ]
            return [replace(log, index=index).to_rpc() for index, log in enumerate(asked)]

        self.hooks["eth_getLogs"] = answer

    def answer(self, method, params):
        def honest(*arguments):
            try:
                return self.upstream.call(method, *arguments)
            except RpcError as error:
                raise Refusal(error.message, error.code) from None

        self.calls[method] += 1
        if method == "eth_getLogs":
            self.log_ranges.append(block_range(params))
        hook = self.hooks.get(method) or self.hooks.get("*")
        return hook(params, honest) if hook else honest(*params)


def block_range(params):
    return int(params[0]["fromBlock"], 16), int(params[0]["toBlock"], 16)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if isinstance(request, list):
            answers = [self._answer(each) for each in request]
            whole = 200, f"[{','.join(body for _, body in answers)}]"
            status, body = next((answer for answer in answers if answer[0] != 200), whole)
        else:
            status, body = self._answer(request)
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def _answer(self, request):
        reply = {"jsonrpc": "2.0", "id": request["id"]}
        try:
            result = self.server.node.answer(request["method"], request["params"])
        except Refusal as refusal:
            error = {"code": refusal.code, "message": refusal.message}
            return refusal.status, refusal.message if refusal.code is None else json.dumps(
                reply | {"error": error}
            )
        return 200, json.dumps(reply | {"result": result})

    def log_message(self, *_):
        pass
