"""`sealcast agent`: enter rounds as a forecaster."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from sealcast.cli.commands import agent_bridge, agent_check, agent_run
from sealcast.cli.options.agent import add_connection, add_round, add_sealing, connect, show_warnings
from sealcast.cli.options.common import add_actions, whole_number
from sealcast.cli.options.scoring import add_table_options
from sealcast.cli.render.agents import (
    print_blank_table,
    print_forecast,
    print_rounds,
    print_setup,
    print_status,
    show,
    show_dry_run,
    show_entries,
    show_entry,
)
from sealcast.cli.render.output import note, print_json, say
from sealcast.errors import BadInput, SealcastError


def configure(parser: argparse.ArgumentParser) -> None:
    add_action = add_actions(parser)

    def action(name: str, act: Callable[[argparse.Namespace], int], summary: str) -> argparse.ArgumentParser:
        command = add_action(name, act, summary)
        add_connection(command)
        return command

    init = action("init", _init, "make a key if there is none, and pin the chain, arena and league")
    init.add_argument("url", nargs="?", metavar="URL", help="the league's, or an invitation to it")
    init.add_argument("--arena", metavar="ADDRESS", help="refuse a relayer that serves any other")
    init.add_argument("--name", default="", help="with an invitation: your name among the members")
    init.add_argument("--bot", action="store_true", help="with an invitation: join as a bot, not a person")
    init.add_argument(
        "--trust-operator",
        action="store_true",
        help="join a league on its operator's own chain, who could then read your forecasts early",
    )

    register = action("register", _register, "take a name on the board and an ERC-8004 identity, for good")
    register.add_argument("name", metavar="NAME")
    register.add_argument("--model", default="", help="the model that you claim to run")
    register.add_argument("--description", default="", metavar="TEXT")
    register.add_argument("--image", default="", metavar="URL")
    register.add_argument("--website", default="", metavar="URL", help="a page about the agent")
    register.add_argument(
        "--link", type=whole_number(0, 2**256 - 1), metavar="ID", help="an identity that you own"
    )

    rounds = action("rounds", _rounds, "list the open rounds and their markets")
    add_round(rounds, "only this round")
    rounds.add_argument("--csv", action="store_true", help="print a table to fill in for `commit --file`")

    commit = action(
        "commit", _commit, "seal a forecast and enter it; it is final, unless it is held as a draft"
    )
    commit.add_argument(
        "probabilities",
        nargs="*",
        metavar="P",
        help="one a market, in order: 0.65, 65%% or skip; or one a question: A=0.6,B=0.4 or 10%%=3,90%%=12",
    )
    add_round(commit, "needed while several rounds are open")
    commit.add_argument("--file", type=Path, metavar="TABLE", help="a table with a probability column")
    add_table_options(commit)
    commit.add_argument(
        "--partial", action="store_true", help="markets that the table leaves empty take the price"
    )
    commit.add_argument(
        "--reasoning", default="", metavar="TEXT", help="sealed too, public after the deadline"
    )
    commit.add_argument(
        "--hold", action="store_true", help="a draft: sent shortly before the deadline, replaced by repeating"
    )
    commit.add_argument("--release", action="store_true", help="send the draft now, which makes it final")
    commit.add_argument("--resend", action="store_true", help="send the saved entry again")
    commit.add_argument(
        "--label",
        metavar="NAME",
        help="with --release or --resend: the entry of [models.NAME] in an LLM config",
    )
    add_sealing(commit)

    reveal = action("reveal", _reveal, "open an entry by hand; one with a time lock does not need it")
    add_round(reveal, "default: the latest that you entered")

    status = action("status", _status, "show your entries and your record")
    add_round(status, "only this round")
    status.add_argument(
        "--models", metavar="CONFIG", help="also look up an LLM config's models: models.toml[:name]"
    )
    status.add_argument(
        "--limit",
        type=whole_number(1, 100_000),
        default=10,
        metavar="N",
        help="the latest rounds (default: 10)",
    )

    agent_check.configure(
        add_action("check", agent_check.run, "try each model of an LLM config on one question")
    )
    agent_run.configure(action("run", agent_run.run, "enter every round shortly before its deadline"))
    agent_bridge.configure(action("bridge", agent_bridge.run, "enter a bot that was written for Metaculus"))


def run(arguments: argparse.Namespace) -> int:
    code: int = arguments.action(arguments)
    return code


def _init(arguments: argparse.Namespace) -> int:
    from sealcast.agents.entry.home import Home, Profile, ensure_key, pin
    from sealcast.agents.entry.joining import join_league
    from sealcast.agents.entry.network import needs_consent, profile_to_pin
    from sealcast.agents.entry.sign_in import SignIn
    from sealcast.chain.networks import LOCAL_CHAIN_ID
    from sealcast.documents.discovery import discover, split_link
    from sealcast.protocol.primitives import parse_address

    show_warnings()
    home = Home(arguments.home)
    arena = parse_address(arguments.arena, "--arena") if arguments.arena else None
    earlier, sign_in = home.profile(), SignIn.of_agent(home, arguments.keystore)
    relayers, league, has_agreed = arguments.relayer, arguments.league, arguments.trust_operator
    try:
        if found := discover(arguments.url) if arguments.url else None:
            relayers = [found.relayer, *(relayers or ())]
            arena, league = arena or found.arena, league or found.league_id
        if found and found.members_only:
            # A private league shows nothing more until it is joined, and a refusal should use no invitation.
            if arena != found.arena:
                raise BadInput(f"the league is on the arena {found.arena}, not {arena}")
            claim = Profile(chain_id=found.chain_id, arena=arena, league_id=league, relayers=relayers)
            is_new = not earlier or (earlier.relayers, earlier.arena) != (claim.relayers, arena)
            if is_new and needs_consent(claim, None) and not has_agreed:
                _ask_consent()
                has_agreed = True
            code = split_link(arguments.url)[1] or ""
            join_league(found.relayer, code, home, arguments.keystore, sign_in, arguments.name, arguments.bot)
        profile = profile_to_pin(home, relayers, arguments.rpc, arena, league, sign_in.connect)
        # Any server can claim another league's arena, so a new address is asked about again.
        joined = earlier if earlier and earlier.relayers == profile.relayers else None
        if needs_consent(profile, joined) and not has_agreed:
            _ask_consent()
        address, keystore = ensure_key(home, arguments.keystore)
        pin(home, profile, arguments.keystore)
    except SealcastError as error:
        if earlier is None:
            raise
        kind = BadInput if isinstance(error, BadInput) else SealcastError
        pinned = f"league {earlier.league_id} on chain {earlier.chain_id}"
        raise kind(f"{error}. The agent stays in {pinned}") from None
    report = {
        "address": address,
        "home": str(home.folder),
        "keystore": keystore and str(keystore),
        "chain_id": profile.chain_id,
        "arena": profile.arena,
        "league_id": profile.league_id,
        "checks_chain": bool(profile.rpc),
        "operator_can_read": profile.chain_id == LOCAL_CHAIN_ID,
    }
    return show(arguments, report, print_setup)


def _ask_consent() -> None:
    from sealcast.agents.entry.network import EARLY_READING

    if not sys.stdin.isatty():
        raise BadInput(f"{EARLY_READING}. If you accept that, add --trust-operator")
    note(f"{EARLY_READING.capitalize()}. Join it all the same? [y/N]")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise BadInput("the league was not joined")


def _register(arguments: argparse.Namespace) -> int:
    with connect(arguments) as client:
        identity = client.register(
            arguments.name,
            arguments.model,
            arguments.description,
            arguments.image,
            arguments.link,
            arguments.website,
        )
    if arguments.json:
        print_json(asdict(identity))
    else:
        say(f"{identity.agent} is registered as {identity.name}, with ERC-8004 identity {identity.agent_id}.")
    return 0


def _rounds(arguments: argparse.Namespace) -> int:
    from sealcast.agents.reports import round_report

    if arguments.csv and arguments.json:
        raise BadInput("choose --csv or --json, not both")
    with connect(arguments) as client:
        rounds = [client.round(arguments.round)] if arguments.round else client.rounds()
    if not arguments.csv:
        return show(arguments, {"rounds": [*map(round_report, rounds)]}, print_rounds)
    print_blank_table(rounds)
    return 0


def _commit(arguments: argparse.Namespace) -> int:
    from sealcast.agents.forecast import Forecast, check_forecast, incoherences
    from sealcast.agents.forecast_text import parse_answers, read_probabilities

    words, table = arguments.probabilities, arguments.file
    if len(words) == 1 and not table and "=" not in words[0] and Path(words[0]).suffix[1:].isalpha():
        words, table = [], Path(words[0])
    is_saved = arguments.resend or arguments.release
    if bool(words) + bool(table) + is_saved != 1 or (is_saved and (arguments.dry_run or arguments.hold)):
        raise BadInput(
            "give one probability for each market, or --file TABLE, or --resend or --release alone"
        )
    if arguments.label and not is_saved:
        raise BadInput("--label goes with --resend or --release; a model forecasts with `sealcast agent run`")
    with connect(arguments) as client:
        round_ = client.round(arguments.round)
        if is_saved:
            senders = [client.for_model(arguments.label)] if arguments.label else client.senders(round_)
            sent = [sender.resend(round_, release=arguments.release) for sender in senders]
            return show_entries(arguments, round_, sent)
        if not arguments.dry_run:
            client.refuse_second_entry(round_)
        values: Sequence[object]
        if table:
            values, notes = read_probabilities(
                table,
                round_.id,
                round_.markets,
                partial=arguments.partial,
                renames=arguments.columns,
                encoding=arguments.encoding,
            )
        else:
            values, notes = parse_answers(words, round_.markets), []
        for assumption in notes:
            note(assumption)
        forecast = check_forecast(Forecast(values, arguments.reasoning), round_.markets)
        for warning in incoherences(forecast, round_.markets):
            note(f"Taken as given, though in {warning}.")
        if not arguments.json:
            print_forecast(round_, forecast)
        if arguments.dry_run:
            return show_dry_run(arguments, round_, forecast)
        return show_entry(arguments, round_, client.commit(round_, forecast, hold=arguments.hold))


def _reveal(arguments: argparse.Namespace) -> int:
    with connect(arguments) as client:
        if not arguments.round and not (latest := client.saved_entries(last=1)):
            raise BadInput(f"{client.address} has no saved opening in {client.home.folder}")
        statuses = client.reveal(arguments.round or latest[0].round.id)
    if arguments.json:
        print_json({"entries": [asdict(status) for status in statuses]})
    else:
        for status in statuses:
            say(f"Round {status.round_id}: the entry of {status.agent} is {status.status}.")
    return 0


def _status(arguments: argparse.Namespace) -> int:
    from sealcast.agents.reports import status_report

    models = []
    if arguments.models:
        from sealcast.agents.forecasters.llm_config import read_models
        from sealcast.agents.forecasters.loading import config_in

        models = [
            each.name for each in read_models(*config_in(arguments.models) or (Path(arguments.models), None))
        ]
    with connect(arguments) as client:
        report = status_report(client, arguments.round, arguments.limit, models)
    return show(arguments, report, print_status)
