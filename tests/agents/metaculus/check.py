"""Runs main.py, a bot on the real forecasting-tools, through the bridge, and checks how it is scored.

    .venv/bin/python -m tests.agents.metaculus.check

The package is large, so this is no test. It goes into an environment of its own, under build/. The check
rewrites requests.json, which test_bridge.py replays.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

from sealcast.agents.bridge import entering
from sealcast.agents.bridge.server import PREFIX
from tests.support.agent_kit import become_new_agent, json_server, relayed_league
from tests.support.cli import sealcast

PACKAGE = "forecasting-tools==0.3.5"
HERE = Path(__file__).parent.resolve()
ENVIRONMENT = HERE.parents[2] / "build" / "forecasting-tools"
OUTCOMES = (True, False, False, True, False, True, True)


def install():
    python, uv = ENVIRONMENT / "bin" / "python", Path(sys.executable).with_name("uv")
    if not python.exists():
        subprocess.run([uv, "venv", "-q", "--python", sys.executable, ENVIRONMENT], check=True)
    subprocess.run([uv, "pip", "install", "-q", "--system-certs", "--python", python, PACKAGE], check=True)
    return python


def record(patch, exchanges):
    """Puts a recorder between the bot and the bridge."""
    run_bot = entering.run_bot

    def run_recorded(command, api_url, token, seconds):
        def forward(path, body, headers):
            method, path = "POST" if body else "GET", path.removeprefix(PREFIX)
            signed = {"Authorization": headers["Authorization"]}
            reply = httpx.request(method, api_url + path, json=body, headers=signed, trust_env=False)
            exchanges.append({"method": method, "path": path, "body": body, "reply": reply.json()})
            return reply.status_code, reply.json()

        with json_server(forward) as url:
            return run_bot(command, url + PREFIX, token, seconds)

    patch.setattr(entering, "run_bot", run_recorded)


def main():
    python, exchanges = install(), []
    with (
        tempfile.TemporaryDirectory() as folder,
        pytest.MonkeyPatch.context() as patch,
        relayed_league() as place,
    ):
        me, round_ = become_new_agent(patch, Path(folder), place.url), place.open_mixed()
        patch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        command = ("agent", "bridge", "--json", "--hold", "--", python, HERE / "main.py")
        with pytest.MonkeyPatch.context() as recording:
            record(recording, exchanges)
            first = sealcast(*command)
        assert first.code == 0, first.err
        given = json.loads(Path("given.json").read_text())
        second = sealcast(*(word for word in command if word != "--hold"))
        assert second.json["entries"][0]["status"] == "committed", second.err
        assert len(Path("researched").read_text().splitlines()) == 3, "the second run researched again"

        place.finish(round_, OUTCOMES)
        [scored] = sealcast("agent", "status", "--json").json["entries"]
        below = {value: float(share) for share, value in given["How many?"].items()}
        meant = [
            given[round_.markets[0].question],
            *given["Who wins?"].values(),
            *map(below.get, (10, 20, 30)),
        ]
        print(f"The bot gave {meant}\n{me} was scored on {scored['probabilities']}")
        # The package mixes a little of an even spread into a number's distribution before it sends it.
        assert scored["status"] == "scored" and scored["probabilities"] == pytest.approx(meant, abs=0.01)
        assert scored["probabilities"][:4] == meant[:4]
    recorded = {"package": PACKAGE, "probabilities": scored["probabilities"], "exchanges": exchanges}
    (HERE / "requests.json").write_text(json.dumps(recorded, indent=1) + "\n")


if __name__ == "__main__":
    main()
