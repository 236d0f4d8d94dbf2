"""Runs every command once, on the released leagues, and keeps what each one prints or serves."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import httpx

import sealcast as api
from tests.compat.world import (
    ADDRESSES,
    HOUR,
    deadline,
    eventually,
    get,
    read_json,
    sealcast,
    service,
    started,
    with_key,
)

# What a round carries for the client's own use.
_PLUMBING = {"observation", "of", "served"}


@dataclass
class Tour:
    # Each of these three holds pairs of a name and a JSON document.
    printed: list = field(default_factory=list)
    served: list = field(default_factory=list)
    tool_results: list = field(default_factory=list)
    tools: list = field(default_factory=list)
    openapi: dict = field(default_factory=dict)
    metrics: str = ""
    attributes: list = field(default_factory=list)

    def run(self, command, *words, **options):
        """Flags that change the document's shape go in `command`, which names it."""
        document = sealcast(*command.split(), *words, **options)
        self.printed.append((command, document))
        return document

    def fetch(self, server, url, route, status=200, **parts):
        reply = get(url.rstrip("/") + route.format(**parts))
        assert reply.status_code == status, f"{route}: {reply.status_code} {reply.text[:500]}"
        self.served.append((f"{server} {route}", reply.json()))
        return reply.json()

    def look_at(self, name, result):
        public = {each for each in dir(result) if not each.startswith("_")} - _PLUMBING
        self.attributes += [f"{name}.{each}" for each in public]


def take_tour(world):
    tour = Tour()
    _files(tour)
    _paper(tour)
    _local_leagues(tour)
    with world.relayer("--database", "relayer.sqlite") as ready:
        tour.printed.append(("relayer", ready))
        url = ready["relayer"]
        eventually(
            lambda: get(f"{url}/v1/rounds/4/entries/{ADDRESSES['cy']}").json()["status"] == "committed"
        )
        _agents(tour, world, url)
        _mcp(tour, world, url)
        _rounds(tour, world)
        _scored(tour, world, url)
        _relayer(tour, url)
    _readers(tour, world)
    _dashboard(tour, world)
    _operator(tour, world)
    return tour


def _files(tour):
    demo = "demo.json.gz"
    tour.run("leaderboard", demo)
    tour.run("leaderboard --agent random", demo)
    tour.run("verify", demo)
    tour.run("verify", "signed.json")
    tour.run("export", demo, "--out", "demo.json", "--csv", "demo.csv", "--sign", key="operator")
    tour.run("score", "demo.csv")
    tour.run("score --agent random", "demo.csv")
    tour.run("compare", "skilled-1", "noisy-1", "demo.csv")
    tour.run("compare", "skilled-1", "noisy-1", "--bundle", "demo.json")
    tour.run("power", "--alpha", 0.02)
    tour.run("report", "bundle.json", "--runs", "paper/runs", "--out", "new-site")
    for path in sorted(Path("new-site/data").iterdir()):
        tour.served.append((f"site data/{path.name}", read_json(path)))
    altered = read_json("bundle.json")
    altered["anchor"]["time"] += 1
    Path("altered.json").write_text(json.dumps(altered))
    tour.run("verify", "altered.json", exits=1)


def _paper(tour):
    tour.run("paper rank", "paper/trades.csv")
    tour.run("paper books", "demo.json")
    tour.run("paper books --agent skilled-1", "demo.json")
    tour.run("paper run", "paper/spec.toml", "--out", "new-runs")
    tour.run("paper verify", "paper/runs", "--run-code")
    tour.run("paper board", "paper/runs")


def _local_leagues(tour):
    tour.run("demo", "--rounds", 3, "--markets", 2, "--agents", 6, "--out", "demo")
    head = {"forecast_due_date": "2026-03-01", "question_set": "2026-03-01-llm.json"}
    market = {"id": "0x" + "01" * 32, "source": "polymarket"}
    asked = {
        "question": "Q?",
        "freeze_datetime": "2026-02-19T00:00:00+00:00",
        "freeze_datetime_value": "0.25",
    }
    resolved = {"resolution_date": "2026-04-01", "resolved": True, "resolved_to": 1.0}
    Path("sets").mkdir()
    for kind, row in (("questions", asked), ("resolutions", resolved)):
        Path(f"sets/{kind}.json").write_text(json.dumps(head | {kind: [market | row]}))
    shutil.copy("docs/agents_1.py", "released_trend.py")
    tour.run("replay", "sets", "--agent", "released_trend:forecast", "--out", "replay")

    with service("dev", "--markets", 2) as ready:
        tour.printed.append(("dev", ready))
        sealcast("agent", "commit", 0.5, 0.5, "--relayer", ready["relayer"], key="di")
        tour.run("dev next", "--rpc", ready["rpc"])
    with service("dev", "chain", "--port", 0, "--beacon-port", 0) as ready:
        tour.printed.append(("dev chain", ready))


def _agents(tour, world, url):
    where = ("--relayer", url, *world.node, "--league", 1)
    tour.run("agent init", *where, key="di")
    tour.run("agent register", "Di", key="di")
    tour.run("agent rounds", key="di")
    tour.run("agent commit --dry-run", 0.3, 0.6, key="di")
    tour.run("agent run --dry-run", "released_trend:forecast", key="di")
    tour.run("agent run --once", "models.toml", key="di")
    tour.run("agent commit", 0.3, 0.6, "--no-timelock", "--reasoning", "Why", key="di")


def _mcp(tour, world, url):
    with started("mcp", "--relayer", url, *world.node, "--league", 1, key="ed") as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def ask(method, **params):
            send(id=1, method=method, params=params)
            return json.loads(server.stdout.readline())["result"]

        client = {"name": "compat", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        send(method="notifications/initialized")
        tour.tools = ask("tools/list")["tools"]
        for name, arguments in (
            ("list_rounds", {}),
            ("get_market", {"round_id": 4, "number": 1}),
            ("register_name", {"name": "Ed"}),
            ("seal_forecast", {"round_id": 4, "probabilities": [0.4, "65%"]}),
            ("read_scores", {}),
            ("read_scores", {"address": ADDRESSES["bob"]}),
        ):
            result = ask("tools/call", name=name, arguments=arguments)
            assert not result.get("isError"), result
            tour.tool_results.append((f"{name} result", result["structuredContent"]))


def _rounds(tour, world):
    def both_ways(command, *words):
        for name in (f"{command} --dry-run", command):
            tour.run(name, *words, "--config", "own.toml", key="operator")

    world.chain.travel_to(deadline(3))
    both_ways("round baseline", 4)
    world.chain.travel_to(deadline(3) + HOUR)
    both_ways("round resolve", 4)
    both_ways("round settle", 4)
    with Path("questions.csv").open("a") as questions:
        questions.write("more,Will there be more?,0.5,1h,,,\n")
    both_ways("round open")
    tour.run("round list", "--config", "own.toml", key="operator")
    tour.run("round show", 4, "--config", "own.toml", key="operator")
    tour.run("markets", "listed.toml", key="operator")


def _scored(tour, world, url):
    tour.run("agent reveal", "--round", 4, key="di")
    keeper = (*world.node, "--league", 1, "--drand", world.outside.url)
    tour.run("keeper --once", *keeper, key="operator")
    eventually(lambda: get(f"{url}/v1/rounds/4/entries/{ADDRESSES['di']}").json()["status"] == "scored")
    tour.run("agent status", key="di")

    eventually(lambda: get(f"{url}/v1/rounds/5").is_success)
    with with_key("di"), api.Agent() as agent:
        [round_] = agent.rounds()
        tour.look_at("rounds()[0]", round_)
        tour.attributes += [f"Market[{name!r}]" for name in round_.markets[0]]
        tour.look_at("commit()", agent.commit([0.5], round_, "Why"))
        tour.look_at("status()", agent.status(4))
        tour.look_at("reveal()", agent.reveal(4))
        tour.look_at("record()", agent.record())
    with with_key("bob"), api.Agent(url, league=1, home="bob") as agent:
        tour.look_at("register()", agent.register("Bob"))


def _relayer(tour, url):
    parts = {"id": 4, "agent": ADDRESSES["cy"]}
    for route in (
        "/v1/info",
        "/v1/rounds",
        "/v1/rounds/{id}",
        "/v1/rounds/{id}/entries/{agent}",
        "/v1/rounds/{id}/entries/{agent}/reasoning",
        "/v1/registrations/{agent}",
        "/v1/agents/{agent}",
        "/healthz",
        "/readyz",
    ):
        tour.fetch("relayer", url, route, **parts)
    tour.fetch("relayer", url, "/v1/rounds/99", 404)
    # The bodies that the released client sent. Any request may be repeated.
    [path] = Path("ann/openings").rglob("1-*.json")
    for kind in ("commit", "reveal"):
        reply = httpx.post(f"{url}/v1/{kind}s", json=read_json(path)[kind], trust_env=False)
        assert reply.status_code == 202, reply.text
        tour.served.append((f"relayer POST /v1/{kind}s", reply.json()))
    tour.openapi["relayer"] = get(f"{url}/openapi.json").json()
    tour.metrics += get(f"{url}/metrics").text


def _readers(tour, world):
    chain = (*world.node, "--no-cache", "--league")
    tour.run("verify --round 1 --agent Ann", *chain, 1)
    tour.run("verify --round 1", *chain, 1)
    tour.run("verify --agent Ann", *chain, 1)
    tour.run("verify --audit-prices", *chain, 2, "--archive", "listed-data/archive", *world.polymarket)
    tour.run("reputation", "Ann", *chain, 1)
    tour.run("league list", *world.node)


def _dashboard(tour, world):
    with service(
        "serve", *world.node, "--league", 1, "--no-cache", "--runs", "paper/runs", "--port", 0
    ) as ready:
        tour.printed.append(("serve", ready))
        url = ready["dashboard"].rstrip("/")
        eventually(lambda: get(f"{url}/api/v1/status").json()["state"] == "ready")
        run = tour.fetch("dashboard", url, "/api/v1/paper/runs")["runs"][0]["id"]
        parts = {"agent": "Bob", "rival": "Ann", "id": 1, "run": run}
        for route in (
            "/board",
            "/agents/{agent}",
            "/agents/{agent}/compare/{rival}",
            "/agents/{agent}/entries",
            "/rounds",
            "/rounds/{id}",
            "/rounds/{id}/entries",
            "/rounds/{id}/entries/{agent}",
            "/league",
            "/verification",
            "/bundle",
            "/paper/books",
            "/paper/books/{agent}",
            "/paper/runs/{run}",
            "/status",
        ):
            tour.fetch("dashboard", url, f"/api/v1{route}", **parts)
        tour.fetch("dashboard", url, "/api/v1/rounds/99", 404)
        tour.openapi["dashboard"] = get(f"{url}/openapi.json").json()


def _operator(tour, world):
    tour.run("operator key", "new-key.json")
    for flags in (" --dry-run", ""):
        tour.run(f"league create{flags}", "own.toml", "--name", "Another", key="operator")
        tour.run(f"deploy{flags}", *world.node, "--out", "new-deployment.json", key="relayer")

    # Its stored transaction is stale by now, since the key has been used.
    Path("listed-data/transactions.sqlite").unlink()
    config = Path("listed.toml")
    config.write_text(config.read_text().replace("min_balance = 1", "min_balance = 2_000_000"))
    world.chain.travel_to(deadline(4) + HOUR)
    tour.run("operator run --once", config, key="operator")
    with service("operator", "run", config, "--port", 0, "--interval", 0.2, key="operator") as ready:
        tour.printed.append(("operator run", ready))
        url = ready["url"]
        eventually(lambda: get(f"{url}/healthz").is_success)
        tour.fetch("operator", url, "/healthz")
        for path in Path("listed-data/archive").glob("*/*.json"):
            assert get(f"{url}/{path.parent.name}/{path.name}").content == path.read_bytes()

        # A baseline that is owed and cannot be fetched brings out the last metric.
        world.outside.has_books = False
        world.chain.travel_to(deadline(5))
        eventually(lambda: "baseline_seconds_left" in get(f"{url}/metrics").text)
        tour.metrics += get(f"{url}/metrics").text  # now, since it goes again once the baseline is posted
        world.outside.has_books = True
        eventually(lambda: "actions_total{" in get(f"{url}/metrics").text)
        tour.metrics += get(f"{url}/metrics").text
    tour.served += [("webhook", body) for path, body in world.outside.posted if path == "/alerts"]
