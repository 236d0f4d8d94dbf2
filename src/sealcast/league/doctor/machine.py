"""Checks what is on the league's own machine: its keys, its files, its disk and its address."""

import os
import secrets
import shutil
from functools import partial
from pathlib import Path

from fastapi.responses import JSONResponse

from sealcast.chain.keys import PASSWORD_VARIABLE, address_in, load_account, password_file
from sealcast.documents.discovery import PATH, Discovery, discover
from sealcast.errors import SealcastError
from sealcast.league.config import LeagueConfig
from sealcast.league.config_sections import WEBHOOK_VARIABLE
from sealcast.league.doctor.checks import Checks, Fault, Weight
from sealcast.league.folder import read_beacon_key
from sealcast.league.reminders.delivery import Delivery
from sealcast.league.running import Running, runs_here
from sealcast.protocol.primitives import Address, address_of
from sealcast.support.budgets import LEAST_FREE_BYTES
from sealcast.support.fetching import check_urls, host_of
from sealcast.support.files import MEGABYTE
from sealcast.support.problems import refusing_app
from sealcast.support.service import listen, serving
from sealcast.support.text import count_of
from sealcast.venues.questions import read_questions

_ASKING_SECONDS = 5
_RESTORE = "Restore it from a backup."


def check_keys(
    config: LeagueConfig, password: str | None, *, is_new: bool
) -> tuple[Checks, dict[str, Address]]:
    """Also gives, by role, the address of each key that pays for gas and that could be unlocked."""
    checks, payers = Checks(), dict[str, Address]()

    def unlock(role: str, keystore: Path | None) -> str:
        payers[role] = load_account(keystore, password=password).address
        if keystore and (beside := password_file(keystore)).exists() and beside.stat().st_mode & 0o077:
            raise Fault(f"other users can read {beside}", f"Run: chmod 600 {beside}", Weight.WARNS)
        return f"it unlocks, and is {payers[role]}"

    def read_beacon(path: Path) -> str:
        read_beacon_key(path)
        return "it can be read"

    # The operator's may be in the environment, and the paper accounts' is made at their first start.
    keystores = {"operator": config.chain.keystore}
    if config.relayer.keystore:
        keystores["relayer"] = config.relayer.keystore
    if config.paper.enabled and config.paper.keystore.exists():
        keystores["paper accounts"] = config.paper.keystore
    for role, keystore in keystores.items():
        remedy = f"Give its password in ${PASSWORD_VARIABLE}, or restore it from a backup."
        checks.run(f"key: {role}", partial(unlock, role, keystore), remedy)
    if is_new and (owner := config.chain.owner_keystore):  # Afterwards it may be kept elsewhere.
        checks.run(
            "key: owner", lambda: f"it is {address_in(owner)}", f"The first start needs it. {_RESTORE}"
        )
    if beacon := config.drand.beacon_key:
        checks.run("key: beacon", partial(read_beacon, beacon), _RESTORE)
    return checks, payers


def check_files(config: LeagueConfig) -> Checks:
    """No message is sent to a webhook or a channel."""
    checks = Checks()

    def questions(path: Path) -> str:
        found, _ = read_questions(path, config.league.columns, may_be_empty=config.selection.rule.ask_again)
        return f"{path.name} has {count_of(len(found), 'question')}"

    def reminders() -> str:
        Delivery(config.reminders)
        return "apprise understands each URL"

    def webhook(url: str) -> str:
        check_urls(url, WEBHOOK_VARIABLE)
        return "it is a URL"

    checks.run("disk", partial(_disk, config.service.data), "Free some space, or change [service] data.")
    if path := config.league.questions:
        checks.run("questions", partial(questions, path), "Correct the file at that place.")
    if config.reminders.channels or config.reminders.email:
        checks.run("reminders", reminders, "Do that, or correct [reminders] in league.toml.")
    if url := config.alerts.named_webhook:
        checks.run("webhook", partial(webhook, url), f"Correct ${WEBHOOK_VARIABLE}, or unset it.")
    return checks


def check_address(config: LeagueConfig) -> Checks:
    """While the league is stopped, a server that stands in for it answers at its port."""
    checks, service = Checks(), config.service
    proxy = f"Point its DNS and its proxy at port {service.port} here, or correct [service] url."

    def free_port() -> str:
        listen(service.host, service.port).close()
        return f"it can listen on {service.host}, port {service.port}"

    def running() -> str:
        league = Running.load(service.data)
        return _reaches(service.url or league.url, league.league)

    def stopped(url: str) -> str:
        app, arena = refusing_app(), address_of(secrets.token_bytes(20))
        places = dict.fromkeys(("relayer", "rpc", "logs", "archive"), url)
        facts = {"name": "", "chain_id": 0, "league_id": 1, "labels": [], "members_only": False, "drand": []}
        document = Discovery.model_validate({"arena": arena, **places, **facts}).to_json()
        app.add_route(PATH, lambda _: JSONResponse(document))
        with serving(app, listen(service.host, service.port)):
            return _reaches(url, (0, arena, 1))

    if runs_here(service.data):
        checks.run("public URL", running, proxy, Weight.WARNS)
    elif checks.run("port", free_port, "Stop what uses it, or change [service] port.") and service.url:
        checks.run("public URL", partial(stopped, service.url), proxy, Weight.WARNS)
    return checks


def _reaches(url: str, league: tuple[int, Address, int] | None) -> str:
    try:
        found = discover(url, seconds=_ASKING_SECONDS)
    except SealcastError as error:
        raise Fault(str(error).partition(": ")[0]) from None  # without its advice to visitors
    if (found.chain_id, found.arena, found.league_id) != league:
        raise Fault(f"{host_of(url)} leads to another league")
    return f"{host_of(url)} leads to this league"


def _disk(data: Path) -> str:
    folder = next(each for each in (data.absolute(), *data.absolute().parents) if each.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise Fault(f"{folder} is not a folder that can be written", "Mend it, or change [service] data.")
    if (free := shutil.disk_usage(folder).free) < LEAST_FREE_BYTES:
        least = f"under {LEAST_FREE_BYTES // MEGABYTE} MB a league takes no entries"
        raise Fault(f"only {free // MEGABYTE} MB are free, and {least}")
    return f"{free // MEGABYTE:,} MB are free"
