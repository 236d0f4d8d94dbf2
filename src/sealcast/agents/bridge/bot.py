"""Starts a bot's command through the launcher of user code, so that it gets no key and ends when we do."""

import json
import os
import subprocess
from collections.abc import Sequence

from sealcast.errors import BadInput
from sealcast.support.user_process import launch, launched

_MAX_REPLY = 10_000


def run_bot(command: Sequence[str], api_url: str, token: str, seconds: float) -> int | None:
    """Its exit code, or None if it was stopped."""
    # A proxy that the environment names must not be sent the forecasts.
    direct = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
    variables = {"METACULUS_API_BASE_URL": api_url, "METACULUS_TOKEN": token}
    request = {"command": list(command), "variables": variables | {"no_proxy": direct, "NO_PROXY": direct}}
    ended = launch(__name__, json.dumps(request).encode(), limit=_MAX_REPLY, seconds=seconds)
    reply = json.loads(ended.reply or "{}")
    if "error" in reply:
        raise BadInput(f"cannot run {command[0]}: {reply['error']}")
    code: int | None = reply.get("code", ended.code)
    return code


def _serve(command: list[str], variables: dict[str, str]) -> dict[str, object]:
    try:
        return {"code": subprocess.call(command, env=os.environ | variables)}
    except OSError as error:
        return {"error": error.strerror}


if __name__ == "__main__":
    with launched() as (given, replies):
        replies.write(json.dumps(_serve(**json.loads(given))).encode())
