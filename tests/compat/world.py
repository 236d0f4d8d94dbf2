"""A scratch folder, a local chain and stand-ins for outside services, in which to run `sealcast`."""

import hashlib
import io
import json
import logging
import os
import re
import shutil
import subprocess
import tempfile
import threading
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock
from urllib.parse import parse_qs, urlsplit

import httpx
from eth_account import Account
from eth_utils import keccak
from py_arkworks_bls12381 import G1Point, G2Point, Scalar

from tests.compat.internals import JS_MODULES, ROOT, anvil_path, ctf_bytecode, main
from tests.compat.launcher import launched
from tests.support.waiting import eventually

RELEASED = Path(__file__).parent / "released" / "0.1.0"
RELEASED_0_2 = RELEASED.with_name("0.2.0")
HOUR, DAY = 3600, 86_400
START = 1_767_225_600  # 2026-01-01

# Throw-away keys. Ann's is random, and is in her keystore.
_NAMES = ("operator", "relayer", "bob", "cy", "di", "ed")
KEYS = {name: "0x" + keccak(text=f"compat {name}").hex() for name in _NAMES}
ADDRESSES = {name: Account.from_key(key).address for name, key in KEYS.items()}
PASSWORD = "not a secret"

_HTTP = httpx.Client(trust_env=False, timeout=60, limits=httpx.Limits(max_keepalive_connections=0))

# The beacon of `sealcast dev chain`.
_BEACON_SECRET = Scalar(31_337)
_BEACON_KEY = bytes((G2Point() * _BEACON_SECRET).to_compressed_bytes())
BEACON_HASH = hashlib.sha256(_BEACON_KEY).hexdigest()
_BEACON_GENESIS = 1_692_803_367


def deadline(day):
    """The leagues' rounds close at noon. Days count from 1."""
    return START + (day - 1) * DAY + 12 * HOUR


def read_json(path):
    return json.loads(Path(path).read_bytes())


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def get(url):
    return _HTTP.get(url)


def post(url, document):
    return _HTTP.post(url, json=document).json()


def cheap_keystore(name):
    """One that opens at once, where a real one takes most of a second."""
    return json.dumps(Account.encrypt(KEYS[name], PASSWORD, kdf="pbkdf2", iterations=1))


def board_of(ready):
    """What a dashboard shows, once it has read its source."""
    url = ready["dashboard"].rstrip("/") + "/api/v1/board"
    return eventually(lambda: (reply := get(url)).is_success and reply.json())


@contextmanager
def inside(folder):
    """Works in the folder, cut off from the user's settings and from any `sealcast dev` of theirs."""
    kept = {k: v for k, v in os.environ.items() if k == "SEALCAST_CACHE" or not k.startswith("SEALCAST_")}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        own = {"TMPDIR": scratch, "SEALCAST_HOME": f"{scratch}/home", "SEALCAST_KEYSTORE_PASSWORD": PASSWORD}
        with (
            mock.patch.dict(os.environ, kept | own, clear=True),
            mock.patch.object(tempfile, "tempdir", scratch),
            chdir(folder),
        ):
            yield


def _environment(key, variables):
    return {name: str(value) for name, value in variables.items()} | (
        {"SEALCAST_PRIVATE_KEY": KEYS[key]} if key else {}
    )


def attempt(*words, key=None, **variables):
    """Runs a command in this process, and returns its exit code, stdout and stderr."""
    out, err = io.StringIO(), io.StringIO()
    loggers = map(logging.getLogger, (None, "sealcast", "sealcast.agents"))
    before = [(logger, list(logger.handlers), logger.level, logger.propagate) for logger in loggers]
    try:
        with (
            mock.patch.dict(os.environ, _environment(key, variables)),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            code = main([str(word) for word in words])
    finally:
        # A command sets up logging for its whole process.
        for logger, handlers, level, propagate in before:
            logger.handlers, logger.propagate = handlers, propagate
            logger.setLevel(level)
    return code, out.getvalue(), err.getvalue()


def sealcast(*words, exits=0, **options):
    """Runs a command with --json, and returns its document."""
    code, out, err = attempt(*words, "--json", **options)
    assert code == exits, f"sealcast {' '.join(map(str, words))} exited {code}:\n{err}\n{out[:2000]}"
    return json.loads(out)


def started(*words, key=None, **variables):
    """Runs a command in a process of its own, and yields its stdin and stdout."""
    return launched([str(word) for word in words], os.environ | _environment(key, variables))


@contextmanager
def service(*words, **options):
    """Runs a command that stays up, and yields the line that it prints once ready."""
    with started(*words, "--json", **options) as (_, stdout):
        line = stdout.readline()
        assert line, f"sealcast {words[0]} did not start"
        yield json.loads(line)


def node(script, *words, key=None, **variables):
    """Runs a program that imports the TypeScript client, and returns what it prints."""
    aliases = [f"--alias:{name}={source}" for name, source in JS_MODULES.items()]
    build = [ROOT / "node_modules/.bin/esbuild", script, "--bundle", "--platform=node", "--format=esm"]
    environment = os.environ | _environment(key, variables) | {"NODE_PATH": str(ROOT / "node_modules")}
    subprocess.run(
        [*build, *aliases, "--outfile=built.mjs", "--log-level=error"], env=environment, check=True
    )
    return subprocess.check_output(["node", "built.mjs", *words], env=environment, text=True)


class Chain:
    """Anvil, with a clock that moves only when told to."""

    def __init__(self, url, client):
        self.url, self._client = url, client
        self.call("anvil_setBlockTimestampInterval", 0)
        for address in (ADDRESSES["operator"], ADDRESSES["relayer"]):
            self.call("anvil_setBalance", address, hex(10**24))

    def call(self, method, *params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        reply = self._client.post(self.url, json=request).json()
        assert "error" not in reply, (method, reply)
        return reply["result"]

    def now(self):
        return int(self.call("eth_getBlockByNumber", "latest", False)["timestamp"], 16)

    def travel_to(self, when):
        self.call("evm_mine", when)

    def succeeded(self, transaction_hash):
        receipt = self.call("eth_getTransactionReceipt", transaction_hash)
        return receipt is not None and receipt["status"] == "0x1"

    def rebuild(self, blocks):
        """From each block's time and signed transactions. The CTF's code is LGPL, so they leave it out."""
        ctf = ctf_bytecode().hex()
        self.call("evm_setAutomine", False)
        for block in blocks:
            for signed in block["transactions"]:
                self.call("eth_sendRawTransaction", signed.replace("{ctf}", ctf))
            self.travel_to(block["time"])
        self.call("evm_setAutomine", True)


@contextmanager
def empty_chain():
    with tempfile.TemporaryDirectory() as cache:
        flags = f"--host 127.0.0.1 --port 0 --accounts 0 --timestamp {START} --slots-in-an-epoch 1".split()
        command = [anvil_path(), *flags, "--order", "fifo", "--cache-path", cache]
        anvil = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            address = next(line for line in anvil.stdout if line.startswith("Listening on")).split()[-1]
            threading.Thread(target=anvil.stdout.read, daemon=True).start()
            with httpx.Client(trust_env=False, timeout=60) as client:
                yield Chain(f"http://{address}", client)
        finally:
            anvil.kill()
            anvil.wait()


def _listing(number):
    oracle, question_id = ADDRESSES["relayer"], number.to_bytes(32)
    return {
        "id": str(number),
        "question": f"Will made-up event {number} happen?",
        "description": f"The rules of made-up event {number}.",
        "conditionId": "0x" + keccak(bytes.fromhex(oracle[2:]) + question_id + (2).to_bytes(32)).hex(),
        "questionID": "0x" + question_id.hex(),
        "resolvedBy": oracle,
        "outcomes": '["Yes", "No"]',
        "clobTokenIds": json.dumps([str(number), str(100 + number)]),
        "endDate": datetime.fromtimestamp(deadline(2 * ((number + 1) // 2)), UTC).isoformat(),
        "volumeNum": 50_000 - number,
        "bestBid": 0.39,
        "bestAsk": 0.41,
        "category": "science",
        "slug": f"event-{number}",
    }


# Two end on day 2, two on day 4 and two on day 6.
LISTINGS = [_listing(number) for number in range(1, 7)]


class _StandIns(BaseHTTPRequestHandler):
    """drand, Gamma, the CLOB, a chat endpoint, a webhook and a test's own routes, at one address."""

    def do_GET(self):
        url = urlsplit(self.path)
        query, now = parse_qs(url.query), self.server.clock
        match url.path.strip("/").split("/"):
            case [_, "info"]:
                info = {"public_key": _BEACON_KEY.hex(), "period": 3, "genesis_time": _BEACON_GENESIS}
                self._reply(info | {"hash": BEACON_HASH, "schemeID": "bls-unchained-g1-rfc9380"})
            case [_, "public", number]:
                latest = (now() - _BEACON_GENESIS) // 3 + 1
                number = latest if number == "latest" else int(number)
                self._reply(_beacon_round(number)) if number <= latest else self._reply({}, 425)
            case ["markets", "keyset"]:
                wanted = query.get("condition_ids")
                found = [each for each in LISTINGS if not wanted or each["conditionId"] in wanted]
                self._reply({"markets": [] if "version" in query else found})
            case _ if url.path in self.server.routes:
                self._reply(self.server.routes[url.path](query))
            case ["book"] if self.server.has_books:
                bids, asks = ([{"price": price, "size": "100"}] for price in ("0.39", "0.41"))
                book = {"asset_id": query["token_id"][0], "bids": bids, "asks": asks}
                self._reply(book | {"timestamp": str(now() * 1000)})
            case ["prices-history"]:
                self._reply({"history": [{"t": int(query["endTs"][0]) - 60, "p": 0.4}]})
            case _:
                self._reply({}, 404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/forgetful-node":
            self._reply(self._without_logs(json.loads(body)))
            return
        self.server.posted.append((self.path, json.loads(body)))
        answer = {"reasoning": "A stand-in's reason.", "probability": 0.7}
        if b"paper portfolio" in body:
            answer = {"reason": "A stand-in's reason.", "weights": [{"symbol": "A", "weight": 0.5}]}
        message = {"role": "assistant", "content": json.dumps(answer)}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 100, "completion_tokens": 20, "cost": 0.001}  # as OpenRouter reports it
        self._reply({"choices": [choice], "usage": usage})

    def _without_logs(self, request):
        if isinstance(request, dict) and request["method"] == "eth_getLogs":
            return {"jsonrpc": "2.0", "id": request["id"], "result": []}
        return post(self.server.node, request)

    def _reply(self, document, status=200):
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _beacon_round(number):
    message = hashlib.sha256(number.to_bytes(8)).digest()
    point = G1Point.hash_to_curve(message, b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_")
    signature = bytes((point * _BEACON_SECRET).to_compressed_bytes())
    randomness = hashlib.sha256(signature).hexdigest()
    return {"round": number, "signature": signature.hex(), "randomness": randomness}


@contextmanager
def stand_ins(clock):
    with ThreadingHTTPServer(("127.0.0.1", 0), _StandIns) as server:
        server.clock, server.posted, server.has_books, server.routes = clock, [], True, {}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class World:
    """Two leagues in the current folder: 1 of own questions (own.toml), 2 of Polymarket's (listed.toml)."""

    def __init__(self, chain, outside):
        self.chain, self.outside = chain, outside
        self.node, outside.node = ("--rpc", chain.url), chain.url
        self.polymarket = ("--gamma-url", outside.url, "--clob-url", outside.url)

    def relayer(self, *flags, **variables):
        sources = ("--drand", self.outside.url, "--archive", "own-data/archive")
        words = ("relayer", *self.node, "--league", 1, "--port", 0, *sources, *flags)
        return service(*words, key="relayer", **variables)

    def round(self, *words, config="own.toml"):
        return sealcast("round", *words, "--config", config, key="operator")

    def point(self, name, **urls):
        """Replaces the addresses that a released file was written with, since ports differ in each run."""
        path, old = Path(name), read_json(RELEASED / "facts.json")["urls"]
        text = path.read_text()
        for service_name in old:
            text = text.replace(f'"{old[service_name]}', f'"<{service_name}>')
        for service_name, url in (urls | {"rpc": self.chain.url, "outside": self.outside.url}).items():
            text = text.replace(f"<{service_name}>", url)
        path.write_text(text)


@contextmanager
def released_world(folder):
    """A copy of 0.1.0's files, and their chain as it stood when that release stopped."""
    shutil.copytree(RELEASED, folder, dirs_exist_ok=True)
    with inside(folder), empty_chain() as chain, stand_ins(chain.now) as outside:
        world = World(chain, outside)
        chain.rebuild(read_json("chain.json"))
        for name in ("own.toml", "listed.toml", "models.toml", "paper/spec.toml"):
            world.point(name)
        yield world
