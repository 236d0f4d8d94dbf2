"""`sealcast deploy`: the arena, the resolver and the publisher, and the file that names them."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.options.paying import add_paying, open_sender
from sealcast.cli.options.source import add_rpc, flags_of
from sealcast.cli.render.output import note, print_json, print_table, program, say
from sealcast.errors import BadInput, SealcastError
from sealcast.league import DEPLOYMENT
from sealcast.league.source import Source

if TYPE_CHECKING:
    from sealcast.chain.rpc import Rpc
    from sealcast.contracts.deployment import Deployment
    from sealcast.league.deployer import Deployer

_REQUIRED = ("ctf", "identity_registry", "reputation_registry")
_MODULES = ("binary_module", "neg_risk_module")


def configure(parser: argparse.ArgumentParser) -> None:
    add_rpc(parser)
    parser.add_argument(
        "--preset", choices=("polygon", "amoy"), help="refuse any other chain (default: the node's)"
    )
    parser.add_argument(
        "--chain-id", type=whole_number(1, 2**63), metavar="ID", help="refuse any other chain"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="check everything and show the cost; needs no key"
    )
    parser.add_argument(
        "--out", type=Path, default=Path(DEPLOYMENT), metavar="FILE", help="default: %(default)s"
    )
    parser.add_argument(
        "--fresh", action="store_true", help="deploy a new arena, though there is one to reuse"
    )
    outside = parser.add_argument_group("outside contracts, on a chain with no preset")
    for role in (*_REQUIRED, *_MODULES):
        outside.add_argument(_flag(role), metavar="ADDRESS")
    outside.add_argument(
        "--stand-ins",
        action="store_true",
        help="deploy the CTF and stand-ins for the rest, to rehearse (the default on a local chain)",
    )
    add_paying(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from sealcast.contracts.deployment import Deployment
    from sealcast.league.deployer import Deployer

    with Source(flags_of(arguments)) as source:
        rpc = source.rpc
        deployer = Deployer(rpc, _outside_addresses(arguments, rpc.chain_id()))
        deployer.check_outside()
        if not deployer.uses_factory:
            note("This chain has no CREATE2 factory, so verifiers will need the blocks of this deployment.")
        if arguments.out.exists():
            deployment = Deployment.load(arguments.out)
            if arguments.fresh or not deployer.adopt(deployment):
                raise BadInput(
                    f"{arguments.out} names another deployment, and is never overwritten: "
                    "move it, or choose another --out"
                )
            note(f"Nothing to do: {arguments.out} names these contracts, and they are on chain.")
        elif arguments.dry_run:
            return _show_plan(arguments, rpc, deployer)
        else:
            deployment = _deploy(arguments, source, deployer)
    if arguments.json:
        print_json({**deployment.model_dump(), "file": str(arguments.out)})
        return 0
    rows = [(role.replace("_", " "), value) for role, value in deployment if value]
    print_table(("Deployment", arguments.out.name), rows, left=("Deployment", arguments.out.name))
    say()
    say(f"Next: write league.toml, then `{program()} operator run league.toml`.")
    return 0


def _outside_addresses(arguments: argparse.Namespace, chain_id: int) -> dict[str, str]:
    from sealcast.chain.networks import LOCAL_CHAIN_ID, PRESETS
    from sealcast.protocol.primitives import parse_address

    named = [preset.chain_id for preset in PRESETS.values() if preset.name == arguments.preset]
    for wanted in filter(None, (*named, arguments.chain_id)):
        if wanted != chain_id:
            raise BadInput(f"the node is on chain {chain_id}, not chain {wanted}")
    roles, preset = (*_REQUIRED, *_MODULES), PRESETS.get(chain_id)
    given = {r: parse_address(text, _flag(r)) for r in roles if (text := getattr(arguments, r)) is not None}
    if arguments.stand_ins and (preset or given):
        raise BadInput("--stand-ins is for a chain with no preset, in place of all the outside addresses")
    if arguments.stand_ins or (chain_id == LOCAL_CHAIN_ID and not given):
        return {}
    usual = {role: address for role in roles if (address := getattr(preset, role, None))}
    for role in usual.keys() & given.keys():
        if usual[role] != given[role]:
            note(f"{_flag(role)} is not the preset's {usual[role]}, and verifiers will see that.")
    addresses = usual | given
    needed = roles if addresses.keys() & set(_MODULES) else _REQUIRED
    if lacking := [_flag(role) for role in needed if role not in addresses]:
        raise BadInput(f"chain {chain_id} needs {', '.join(lacking)}; or rehearse with --stand-ins")
    return {role: addresses[role] for role in needed}


def _show_plan(arguments: argparse.Namespace, rpc: "Rpc", deployer: "Deployer") -> int:
    from sealcast.chain.keys import has_key_in_environment, load_account
    from sealcast.chain.sending.fees import COIN, Cost

    has_key = arguments.keystore or has_key_in_environment()
    payer = load_account(arguments.keystore).address if has_key else None
    deployer.look(payer, fresh=arguments.fresh)
    gas = {part.role: deployer.gas(part) for part in deployer.missing}
    cost, balance = Cost.of(rpc, sum(gas.values())), payer and rpc.balance(payer) / COIN
    objections = _objections(rpc, deployer, gas)
    if arguments.json:
        for objection in objections:
            note(f"This would fail now: {objection}.")
        plan = {"dry_run": True, "chain_id": rpc.chain_id(), "to_deploy": gas, "present": deployer.addresses}
        print_json({**plan, **cost.to_json(), "payer": payer, "balance": balance, "too_large": objections})
        return 1 if objections else 0
    rows = [(role.replace("_", " "), f"found at {address}") for role, address in deployer.addresses.items()]
    rows += [
        (p.role.replace("_", " "), f"deploy {p.contract}, {gas[p.role]:,} gas") for p in deployer.missing
    ]
    print_table(("Contract", "Plan"), rows, left=("Contract", "Plan"))
    say()
    say(f"On chain {rpc.chain_id()} this takes {cost}. Nothing was sent.")
    if payer:
        say(f"{payer} has {balance:.4g} {cost.currency}.")
    for objection in objections:
        say(f"This would fail now: {objection}.")
    return 1 if objections else 0


def _objections(rpc: "Rpc", deployer: "Deployer", gas: dict[str, int]) -> list[str]:
    """For each contract that is too large for the node at today's fees, why, and the remedy."""
    from sealcast.chain.sending.fees import Cost
    from sealcast.chain.sending.refusals import FeeLimit

    limit, price = FeeLimit(rpc, rpc.chain_id()), Cost.of(rpc, 0)
    costs = {f"deploying {part.contract}": replace(price, gas=gas[part.role]) for part in deployer.missing}
    return [objection for label, cost in costs.items() if (objection := limit.objection(label, cost))]


def _deploy(arguments: argparse.Namespace, source: Source, deployer: "Deployer") -> "Deployment":
    from sealcast.chain.sending.fees import Cost
    from sealcast.support.files import write_atomically

    # Finds out before any gas is spent whether the file can be written.
    probe = arguments.out.with_name(f".{arguments.out.name}.probe")
    write_atomically(probe, b"")
    probe.unlink()
    rpc = source.rpc
    with open_sender(source.config, rpc, arguments.state, "deploy") as sender:
        deployer.look(sender.address, fresh=arguments.fresh)
        for part in deployer.parts:
            if part not in deployer.missing:
                note(f"Found {part.contract} at {deployer.addresses[part.role]}, and will use it.")
        if deployer.missing:
            gas = {part.role: deployer.gas(part) for part in deployer.missing}
            if objections := _objections(rpc, deployer, gas):
                raise SealcastError(f"nothing was deployed: {objections[0]}")
            cost = Cost.of(rpc, sum(gas.values()))
            cost.check_affordable(rpc, sender.address)
            note(f"Deploying from {sender.address} on chain {rpc.chain_id()}: {cost}.")
        try:
            deployment = deployer.deploy(sender, lambda part, at: note(f"Deployed {part.contract} at {at}."))
        except SealcastError as error:
            raise SealcastError(f"{error}; run the command again, without --fresh, to carry on") from None
    deployment.save(arguments.out)
    return deployment


def _flag(role: str) -> str:
    return "--" + role.replace("_", "-")
