"""`sealcast reputation`: an agent's ERC-8004 credential, checked against the logs."""

import argparse
from typing import TYPE_CHECKING

from sealcast.cli.options.common import add_json
from sealcast.cli.options.source import add_source, source_of
from sealcast.cli.render.output import note, print_json, print_table, program, say
from sealcast.cli.render.verification import facts_of, print_heading, print_problems
from sealcast.errors import BadInput, SealcastError
from sealcast.league.source import Source
from sealcast.support.text import count_of

if TYPE_CHECKING:
    from sealcast.documents.credential import CheckedCredential
    from sealcast.history.model import History

MAX_SEARCHED = 10_000  # leagues, of which a request looks at a hundred
_VERDICTS = {
    "current": "Checked: the registry holds the record that the logs give.",
    "stale": "Checked, but out of date: the record has changed. `{program} keeper` publishes it.",
    "mismatch": "MISMATCH: the registry does not hold what was published.",
    "withdrawn": "No credential: the identity's owner blocked the publisher, so it was withdrawn.",
    "unpublished": "No credential yet. `{program} keeper` publishes one once an entry has settled.",
    "unlinked": "No credential: this address has no ERC-8004 identity.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help="an address, or a name that only one agent has")
    add_source(parser)
    add_json(parser)
    parser.epilog = "Exits 0 if there is a credential and the logs confirm it, even if it is out of date."


def run(arguments: argparse.Namespace) -> int:
    with source_of(arguments) as source:
        return _check(source, arguments)


def _check(source: Source, arguments: argparse.Namespace) -> int:
    from sealcast.contracts.publisher import Publisher
    from sealcast.documents.credential import checked_credential
    from sealcast.history.credential import check_credential
    from sealcast.history.verify import verify_league
    from sealcast.protocol.primitives import ZERO_ADDRESS

    is_by_agent = not source.named_league and _is_address(arguments.agent)
    reader = source.reader_of(_league_of(source, arguments.agent)) if is_by_agent else source.reader
    verification = verify_league(reader, archive=source.archive)
    history = verification.history
    if history.league.terms.publisher == ZERO_ADDRESS:
        raise SealcastError(f"league {history.league.id} has no publisher, so it has no ERC-8004 credentials")
    publisher = Publisher(reader.rpc, history.league.terms.publisher)
    agent = _find_agent(history, arguments.agent)
    credential = checked_credential(check_credential(publisher, history, agent))

    if arguments.json:
        facts = facts_of(verification)
        shown = {key: facts[key] for key in ("verified", "labels", "league")}
        # `status` is the credential's own.
        print_json(credential.to_json() | shown | {"verification_status": verification.status})
        print_problems(verification, note)
    else:
        print_heading(verification)
        _print_credential(credential, is_compact=len(publisher.metrics) == 1)
        print_problems(verification)
    return 0 if credential.agrees and verification.verified else 1


def _find_agent(history: "History", wanted: str) -> str:
    """A whole address need not have entered: it may have an identity all the same."""
    from sealcast.history.predictions import find_agent
    from sealcast.protocol.primitives import parse_address

    wanted = wanted.strip()
    return (
        parse_address(wanted, "the agent's address") if _is_address(wanted) else find_agent(history, wanted)
    )


def _is_address(text: str) -> bool:
    return text.strip()[:2].lower() == "0x" and len(text.strip()) == 42


def _league_of(source: Source, address: str) -> int | None:
    """The only league of the arena's that the address has entered, or else the deployment's own."""
    from sealcast.protocol.primitives import parse_address

    arena, agent = source.arena, parse_address(address.strip(), "the agent's address")
    if not 1 < (count := arena.league_count()) <= MAX_SEARCHED:
        return source.usual_league
    ids = range(1, count + 1)
    records = arena.contract.read_all("getRecords", [(each, [agent]) for each in ids], "latest")
    entered = [each for each, (entries, _) in zip(ids, records, strict=True) if entries[0]]
    if len(entered) == 1:
        return entered[0]
    if (usual := source.usual_league) and (usual in entered or not entered):
        return usual
    leagues = f"leagues {', '.join(map(str, entered[:20]))}" if entered else "none of the arena's leagues"
    raise BadInput(f"{agent} has entered {leagues}: choose one with --league")


def _print_credential(credential: "CheckedCredential", *, is_compact: bool) -> None:
    say()
    say(f"Agent     {credential.address}")
    if credential.agent_id is not None:
        say(f"Name      {credential.name}")
        say(f"Model     {f'{credential.model} (its own claim)' if credential.model else 'not given'}")
        say(f"Identity  {credential.agent_id}, owned by {credential.owner}")
        say(f"Registry  {credential.registry}, client {credential.client}, tag {credential.tag}")
    say()
    print_table(
        ["Metric", "Registry", "Logs, when published", "Logs, now"],
        [
            [name, metric.registry or "-", metric.published or "-", metric.current or "-"]
            for name, metric in credential.metrics.items()
        ],
        left=["Metric"],
    )
    say()
    if is_compact:
        say("This publisher keeps only alpha as feedback. The rest is in that feedback's logged URI.")
    if earlier := credential.entries_before_link:
        say(f"Note: the identity was linked after {count_of(earlier, 'entry', 'entries')} had been made.")
    say(_VERDICTS[credential.status].format(program=program()))
