"""`sealcast reputation`: an agent's ERC-8004 credential, checked against the logs."""

import argparse
from typing import TYPE_CHECKING

from sealcast.cli.options import source
from sealcast.cli.options.common import add_json
from sealcast.cli.render.output import note, print_json, print_table, program, say
from sealcast.errors import SealcastError
from sealcast.support.text import count_of

if TYPE_CHECKING:
    from sealcast.history.credential import Credential
    from sealcast.history.model import History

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
    source.add_reader(parser)
    add_json(parser)
    parser.epilog = "Exits 0 if there is a credential and the logs bear it out, even if it is out of date."


def run(arguments: argparse.Namespace) -> int:
    from sealcast.contracts.publisher import Publisher
    from sealcast.history.credential import check_credential
    from sealcast.history.verify import verify_league
    from sealcast.protocol.primitives import ZERO_ADDRESS

    reader = source.open_reader(arguments)
    verification = verify_league(reader)
    history = verification.history
    if history.league.terms.publisher == ZERO_ADDRESS:
        raise SealcastError(f"league {history.league.id} has no publisher, so it has no ERC-8004 credentials")
    publisher = Publisher(reader.rpc, history.league.terms.publisher)
    credential = check_credential(publisher, history, _find_agent(history, arguments.agent))

    if arguments.json:
        facts = verification.to_json()
        print_json(credential.to_json() | {key: facts[key] for key in ("verified", "labels", "league")})
        source.print_problems(verification, note)
    else:
        source.print_heading(verification)
        _print_credential(credential)
        source.print_problems(verification)
    return 0 if credential.agrees and verification.verified else 1


def _find_agent(history: "History", wanted: str) -> str:
    from sealcast.history.predictions import league_predictions
    from sealcast.protocol.primitives import parse_address

    wanted = wanted.strip()
    if wanted[:2].lower() == "0x" and len(wanted) == 42:
        return parse_address(wanted, "the agent's address")
    return list(history.records)[league_predictions(history).find_agent(wanted)]


def _print_credential(credential: "Credential") -> None:
    identity, metrics = credential.identity, credential.to_json()["metrics"]
    say()
    say(f"Agent     {credential.agent}")
    if identity:
        say(f"Name      {identity.name}")
        say(f"Model     {f'{identity.model} (its own claim)' if identity.model else 'not given'}")
        say(f"Identity  {identity.agent_id}, owned by {credential.owner}")
        say(f"Registry  {credential.registry}, client {credential.client}, tag {credential.tag}")
    say()
    print_table(
        ["Metric", "Registry", "Logs, when published", "Logs, now"],
        [
            [name, *(values[column] or "-" for column in ("registry", "published", "current"))]
            for name, values in metrics.items()
        ],
        left=["Metric"],
    )
    say()
    if earlier := credential.entries_before_link:
        say(f"Note: the identity was linked after {count_of(earlier, 'entry', 'entries')} had been made.")
    say(_VERDICTS[credential.status].format(program=program()))
