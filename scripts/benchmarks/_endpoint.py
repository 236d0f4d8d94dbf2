"""A chat endpoint on loopback that answers any number of requests at once, each after the same delay.

It prints its URL. `GET /counts` gives the requests since the last such call, and the most at once.
"""

import asyncio
import json
import socket
import sys
import zlib

import uvicorn


class Endpoint:
    def __init__(self, seconds):
        self.seconds, self.requests, self.in_flight, self.most = seconds, 0, 0, 0

    async def __call__(self, scope, receive, send):
        body, message = b"", {"more_body": True}
        while message.get("more_body"):
            message = await receive()
            body += message.get("body", b"")
        if scope["method"] == "GET":
            reply, self.requests, self.most = {"requests": self.requests, "most_at_once": self.most}, 0, 0
        else:
            reply = await self.complete(json.loads(body))
        headers = [(b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": json.dumps(reply).encode()})

    async def complete(self, request):
        self.requests, self.in_flight = self.requests + 1, self.in_flight + 1
        self.most = max(self.most, self.in_flight)
        await asyncio.sleep(self.seconds)
        self.in_flight -= 1
        probability = zlib.crc32(request["messages"][-1]["content"].encode()) % 100 / 100
        answer = json.dumps({"reasoning": "A reason of a few sentences. " * 10, "probability": probability})
        return {
            "id": "1",
            "object": "chat.completion",
            "created": 0,
            "model": request["model"],
            "choices": [
                {"index": 0, "message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
            ],
            "usage": {"prompt_tokens": 500, "completion_tokens": 80, "total_tokens": 580},
        }


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    config = uvicorn.Config(Endpoint(float(sys.argv[1])), lifespan="off", log_level="error")
    uvicorn.Server(config).run([listener])
