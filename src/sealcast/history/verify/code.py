"""Checks that a league's contracts are those of a release, set up as a release expects."""

from collections.abc import Sequence

from sealcast.chain.networks import LOCAL_CHAIN_ID, PRESETS
from sealcast.chain.rpc import Rpc, RpcError, RpcUnavailable
from sealcast.contracts.arena import Arena
from sealcast.contracts.binding import Contract
from sealcast.contracts.factory import Creation
from sealcast.contracts.price_league import CHAINLINK_RESOLVER, PRICE_LEAGUE, ChainlinkResolver, PriceLeague
from sealcast.contracts.publisher import PUBLISHER_ARTIFACTS, Publisher
from sealcast.contracts.releases import is_released, is_stand_in, was_released_constructor
from sealcast.contracts.resolver import RESOLVER_ARTIFACTS, OracleKind, Resolver, feed_kind, module_of
from sealcast.history.findings import Finding, Findings
from sealcast.history.model import History
from sealcast.protocol.primitives import ZERO_ADDRESS, Address, keccak

# Of the runtime code in npm's @gnosis.pm/conditional-tokens-contracts 1.0.3.
CTF_CODE_HASH = bytes.fromhex("adf1ee4719c637975ba08765e3a1187f2fb865c9b17386005960a81ff29cfcc7")


def check_arena(arena: Arena, findings: Findings) -> None:
    if released_as(arena.rpc, "arena", arena.address, ("Arena",), findings):
        check_creation(arena.contract, "Arena", (), findings)


def check_resolver(rpc: Rpc, history: History, findings: Findings) -> bool:
    """Returns whether the resolver can be trusted.

    A market resolver's creation needs no check: every setting that a constructor could forge is read here.
    """
    resolver, before = Resolver(rpc, history.league.terms.resolver), len(findings.failures)
    names = (CHAINLINK_RESOLVER,) if history.is_autonomous else RESOLVER_ARTIFACTS
    if (name := released_as(rpc, "resolver", resolver.address, names, findings)) is None:
        return False
    if name == CHAINLINK_RESOLVER:
        _check_price_league(rpc, history, findings)
        return len(findings.failures) == before
    has_other_modules = _check_ledgers(resolver, name, history.domain.chain_id, findings)
    if has_other_modules and _uses_modules(history):
        findings.notes.append(Finding("some outcomes come from modules that are not Polymarket's"))
    return len(findings.failures) == before


def check_outcome_source(resolver: Resolver, chain_id: int, findings: Findings) -> None:
    """For a market resolver that is used outside a league."""
    name = released_as(resolver.contract.rpc, "resolver", resolver.address, RESOLVER_ARTIFACTS, findings)
    if name and _check_ledgers(resolver, name, chain_id, findings):
        findings.notes.append(Finding("outcomes may come from modules that are not Polymarket's"))


def _check_ledgers(resolver: Resolver, name: str, chain_id: int, findings: Findings) -> bool:
    """Returns whether it reads modules on a chain where Polymarket has none."""
    preset, ctf = PRESETS.get(chain_id), resolver.ctf().address
    if preset:
        findings.expect(preset.ctf, ctf, f"the resolver does not read {preset.name}'s ConditionalTokens")
    else:
        message = f"the resolver reads {ctf}, whose code hash is not that of Gnosis's ConditionalTokens"
        findings.expect(CTF_CODE_HASH, keccak(resolver.contract.rpc.code(ctf)), message)
    if name == "PolymarketResolver" and preset and preset.binary_module:
        canonical = (preset.binary_module, preset.neg_risk_module)
        for expected, found in zip(canonical, resolver.modules(), strict=True):
            findings.expect(expected, found, "the resolver does not read Polymarket's module")
        return False
    return name == "PolymarketResolver"


def _check_price_league(rpc: Rpc, history: History, findings: Findings) -> None:
    """Another constructor could have stored prices in the resolver, or opened a round of its own choice."""
    league, resolver = history.league, ChainlinkResolver(rpc, history.league.terms.resolver)
    check_creation(resolver.contract, CHAINLINK_RESOLVER, (resolver.max_age,), findings)
    if not released_as(rpc, "operator", league.operator, (PRICE_LEAGUE,), findings):
        return
    operator, chain_id = PriceLeague(rpc, league.operator), history.domain.chain_id
    arguments = operator.questions.constructor_arguments(history.domain.contract, league.terms)
    check_creation(operator.contract, PRICE_LEAGUE, arguments, findings)
    if chain_id == LOCAL_CHAIN_ID:
        findings.notes.append(Finding("the feeds are local stand-ins, whose prices the chain's owner writes"))
    if unknown := [f for f in operator.questions.feeds if feed_kind(f, chain_id) is OracleKind.UNKNOWN]:
        message = f"look up {' and '.join(unknown)} in Chainlink's list: whoever runs a feed decides outcomes"
        findings.notes.append(Finding(message))


def check_publisher(rpc: Rpc, history: History, findings: Findings) -> bool:
    """Returns whether the publisher can be trusted, and so whether to check its ERC-8004 entries."""
    publisher, before = Publisher(rpc, history.league.terms.publisher), len(findings.failures)
    if publisher.address == ZERO_ADDRESS:
        findings.notes.append(Finding("the league has no publisher, so no names and no ERC-8004 entries"))
        return False
    if not (name := released_as(rpc, "publisher", publisher.address, PUBLISHER_ARTIFACTS, findings)):
        return False
    arena = publisher.arena()
    findings.expect(history.domain.contract, arena, "the publisher belongs to another arena")
    registries = {"Identity": publisher.identities.address, "Reputation": publisher.reputation.address}
    check_creation(publisher.contract, name, (arena, *registries.values()), findings)
    for kind, address in registries.items():
        _check_registry(rpc, history.domain.chain_id, kind, address, findings)
    return len(findings.failures) == before


def _check_registry(rpc: Rpc, chain_id: int, kind: str, address: Address, findings: Findings) -> None:
    canonical = {key: getattr(preset, f"{kind.lower()}_registry") for key, preset in PRESETS.items()}
    if chain_id in canonical:
        findings.expect(
            canonical[chain_id], address, f"the publisher does not use ERC-8004's {kind} Registry"
        )
    elif address not in canonical.values() and not is_stand_in(f"Dev{kind}Registry", rpc.code(address)):
        message = f"the publisher's {kind} Registry, {address}, is neither ERC-8004's nor our local stand-in"
        findings.unchecked.append(Finding(message))


def released_as(
    rpc: Rpc, role: str, address: Address, names: tuple[str, ...], findings: Findings
) -> str | None:
    code = rpc.code(address)
    name = next((name for name in names if is_released(name, code)), None)
    if name is None:
        message = f"the code of the {role} at {address} is not that of any release that this version knows"
        found = f"code hash 0x{keccak(code).hex()}" if code else "no code"
        findings.failures.append(Finding(message, expected=" or ".join(names), found=found))
    return name


def check_creation(contract: Contract, name: str, arguments: Sequence[object], findings: Findings) -> None:
    """That the release's own constructor made it. It must have a `deploymentBlock`.

    The address proves that if the salt is a published one. Otherwise it takes the creating transaction.
    """
    rpc, address, creation = contract.rpc, contract.address, Creation.of(name, *arguments)
    block = contract.read("deploymentBlock")
    if creation.address == address:
        return
    what = f"block {block}, which the {name.lower()} gives as its first,"
    problem = f"no transaction of {what} creates it from the release's creation code"
    try:
        if block <= rpc.block().number and was_released_constructor(rpc, name, address, block):
            return
    except (RpcError, RpcUnavailable):
        problem = f"no node has the transactions of {what} to show how it was created"
    # This comes last since it takes a tenth of a second.
    if not creation.gives_with_a_published_salt(address):
        message = f"{problem}; another constructor could have forged its storage and logs"
        findings.unchecked.append(Finding(message))


def _uses_modules(history: History) -> bool:
    return any(module_of(market.id) for past in history.rounds.values() for market in past.round.markets)
