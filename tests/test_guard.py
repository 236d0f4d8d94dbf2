"""What every server does for every route: limits on connections, metrics, turns and budgets."""

import asyncio
import socket
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace

import httpx
from fastapi import Request

from sealcast.support import budgets, connections, guard, turns
from sealcast.support.budgets import Budget, BudgetSpent, Storage, current_visitor
from sealcast.support.guard import METRICS_TOKEN_VARIABLE, Guard, Route
from sealcast.support.problems import Problem, refusing_app
from sealcast.support.service import serving
from sealcast.support.times import DAY
from sealcast.support.turns import Turns, Weight
from tests.support.relayer import Api, refusal


def echo_app():
    app = refusing_app()

    @app.api_route("/{path:path}", methods=["GET", "POST", "PUT"])
    async def echo(request: Request):
        return {"body": (await request.body()).decode()}

    return app


@contextmanager
def served(app):
    with serving(app) as url, Api(url) as api:
        yield api


def connect(api):
    return socket.create_connection((api.base_url.host, api.base_url.port), timeout=60)


def everything_from(connection):
    """Returns once the server has closed it."""
    received = b""
    with suppress(ConnectionResetError):
        while chunk := connection.recv(65_536):
            received += chunk
    return received


def test_a_route_reads_its_body_as_usual_up_to_the_limit():
    with served(echo_app()) as api:
        for send in (api.post, api.put):
            assert send("/", content="text").json() == {"body": "text"}
            assert refusal(send("/", content=bytes(guard.MAX_BODY_BYTES + 1))) == (413, "too-large")


def test_one_check_stands_before_every_route():
    def admit(request):
        if "cookie" not in request.headers:
            raise Problem("not-allowed", "sign in first")

    routes = [Route("/v1/", echo_app(), takes_entries=True, any_origin=True), Route("/", echo_app())]
    with served(Guard(routes, admit=admit)) as api:
        for path in ("/v1/commits", "/rounds/1"):
            assert refusal(api.get(path)) == refusal(api.post(path)) == (403, "not-allowed")
            assert api.get(path, headers={"cookie": "a=b"}).status_code == 200


def test_connections_that_say_nothing_or_too_little_are_closed(monkeypatch):
    monkeypatch.setattr(connections, "HEAD_SECONDS", 0.3)
    monkeypatch.setattr(connections, "SWEEP_SECONDS", 0.05)
    monkeypatch.setattr(guard, "BODY_SECONDS", 0.05)
    half_a_body = b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\nhalf"
    with served(echo_app()) as api, ExitStack() as stack:
        silent, slow_head, slow_body = (stack.enter_context(connect(api)) for _ in range(3))
        slow_head.sendall(b"GET / HTTP/1.1\r\nHo")
        slow_body.sendall(half_a_body)

        assert everything_from(silent) == everything_from(slow_head) == b""
        assert everything_from(slow_body).startswith(b"HTTP/1.1 408")


def test_a_full_server_drops_its_longest_silent_connection_for_a_newcomer(monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 8)
    monkeypatch.setattr(connections, "HEAD_SECONDS", 600)
    with served(echo_app()) as api, ExitStack() as stack:
        silent = [stack.enter_context(connect(api)) for _ in range(20)]
        assert api.get("/").status_code == 200
        assert [everything_from(each) for each in silent[:12]] == [b""] * 12


def test_metrics_are_for_this_machine_or_else_for_the_token(monkeypatch):
    monkeypatch.delenv(METRICS_TOKEN_VARIABLE, raising=False)
    app = Guard([Route("/metrics", echo_app(), is_metrics=True)])

    async def from_elsewhere(**headers):
        transport = httpx.ASGITransport(app, client=("192.0.2.7", 1))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return (await client.get("/metrics", headers=headers)).status_code

    with served(app) as api, connect(api) as bare_proxy:
        assert api.get("/metrics").status_code == 200
        assert asyncio.run(from_elsewhere()) == 403
        for proxied in ({"x-forwarded-for": "127.0.0.1"}, {"host": "league.example"}):
            assert refusal(api.get("/metrics", headers=proxied)) == (403, "not-allowed")
        bare_proxy.sendall(b"GET /metrics HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")
        assert everything_from(bare_proxy).startswith(b"HTTP/1.1 403")

        monkeypatch.setenv(METRICS_TOKEN_VARIABLE, "secret")
        assert asyncio.run(from_elsewhere(authorization="Bearer secret")) == 200
        assert asyncio.run(from_elsewhere(authorization="Bearer guess")) == 403
        assert api.get("/metrics").status_code == 403


class Machine:
    """The clocks of `turns`. Time passes only by `work` and `rest`."""

    def __init__(self, monkeypatch):
        self.now = self.cpu = 0.0
        clocks = SimpleNamespace(monotonic=lambda: self.now, process_time=lambda: self.cpu)
        monkeypatch.setattr(turns, "time", clocks)

    def work(self, seconds):
        self.now, self.cpu = self.now + seconds, self.cpu + seconds

    async def rest(self, seconds):
        self.now += seconds
        await asyncio.sleep(0.11)  # A line looks at its clock this often.


def test_a_line_rests_after_its_work_and_longer_while_the_league_is_pressed(monkeypatch):
    machine = Machine(monkeypatch)

    async def rests_taken(is_pressed):
        lines = Turns(lambda: is_pressed)
        first = await lines.take("greedy", Weight.PAGE)
        machine.work(0.2)
        first.end()
        second, rests = asyncio.create_task(lines.take("greedy", Weight.PAGE)), 0
        (await lines.take("agent", Weight.LIGHT)).end()  # Another line goes on meanwhile.
        await machine.rest(0)
        while not second.done():
            await machine.rest(0.5)
            rests += 1
        return rests

    assert asyncio.run(rests_taken(is_pressed=False)) == 1
    assert asyncio.run(rests_taken(is_pressed=True)) == 3


def test_a_newcomer_goes_before_a_visitor_who_has_used_much(monkeypatch):
    machine = Machine(monkeypatch)

    async def order_of_turns():
        lines, order = Turns(lambda: False), []

        async def visit(who):
            (await lines.take(who, Weight.BULK)).end()
            order.append(who)

        first = await lines.take("greedy", Weight.BULK)
        machine.work(1)
        first.end()
        visits = asyncio.gather(*map(visit, ("greedy", "greedy", "newcomer")))
        await machine.rest(0)
        await machine.rest(10)
        await visits
        return order

    assert asyncio.run(order_of_turns()) == ["newcomer", "greedy", "greedy"]


def granted(budget, visitor, amount):
    token = current_visitor.set(visitor)
    try:
        budget.spend(amount)
    except BudgetSpent:
        return False
    finally:
        current_visitor.reset(token)
    return True


def test_a_budget_is_a_total_keeps_half_for_the_modest_and_is_renewed_each_day():
    now = [10.5 * DAY]
    budget = Budget(1000, "calls", lambda: now[0])
    assert sum(granted(budget, "greedy", 1) for _ in range(1000)) == 500
    assert sum(granted(budget, f"modest {number}", 2) for number in range(1000)) == 250
    assert granted(budget, None, 10**6), "the league's own work"
    assert "used up today's calls" in budget.problem()

    now[0] = 11 * DAY
    assert granted(budget, "greedy", 1) and not budget.problem()


def test_nothing_is_stored_for_visitors_on_a_nearly_full_disk(tmp_path, monkeypatch):
    storage = Storage(1000, "room", 1, tmp_path)
    monkeypatch.setattr(budgets, "LEAST_FREE_BYTES", 0)
    assert granted(storage, "anybody", 1)
    monkeypatch.setattr(budgets, "LEAST_FREE_BYTES", 10**18)
    assert not granted(storage, "anybody", 1) and "nearly full" in storage.problem()
