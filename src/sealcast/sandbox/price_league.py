"""A price league on a local chain. Its deployer's key is thrown away, and two rival keepers do everything."""

import itertools
import random
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from sealcast.agents.entry.relayer_client import RelayerClient
from sealcast.errors import BadInput
from sealcast.keeper.keeper import Keeper
from sealcast.league.parts.host import Simulation
from sealcast.local.anvil import local_chain
from sealcast.local.feeds import LocalFeed, simulated_prices
from sealcast.protocol.price_legs import HOURLY_OFFSETS, PERIODS, random_walk
from sealcast.protocol.primitives import address_of
from sealcast.protocol.signing import address_of_key
from sealcast.protocol.types import CERTAIN, LeagueKind
from sealcast.sandbox.cast import Cast
from sealcast.sandbox.play import START, Played, publish_and_verify
from sealcast.sandbox.script import ScriptedAgent, ScriptedRound, check_size
from sealcast.sandbox.stage import local_key, scripted_config, staged_league
from sealcast.support.text import count_of, encodable
from sealcast.support.times import HOUR
from sealcast.venues.own import OwnMarkets

# The hours of prices that the first round's agents have.
WARM_UP = PERIODS + 1
# What an agent says for each offset, given the prices so far, newest first.
Forecaster = Callable[[Sequence[int]], list[int]]


@dataclass(frozen=True)
class PriceScript:
    feed_name: str
    kind: LeagueKind
    answers: Mapping[int, int]  # by the hour
    agents: list[ScriptedAgent]
    rounds: dict[int, ScriptedRound]  # by deadline


def price_script(
    round_count: int, agent_count: int, seed: int, answers: Mapping[int, int] | None, name: str | None
) -> PriceScript:
    """With no `answers` the prices are simulated. An agent sees only those from before its round opened."""
    check_size([(len(HOURLY_OFFSETS), agent_count)] * round_count)
    kind = LeagueKind.RETROSPECTIVE if answers else LeagueKind.SIMULATED
    first, needed = min(answers) if answers else START - WARM_UP * HOUR, WARM_UP + round_count + 1
    hours = range(first, first + needed * HOUR, HOUR)
    answers = answers or dict(zip(hours, simulated_prices(seed), strict=False))
    if max(answers) < hours[-1]:
        found = (max(answers) - first) // HOUR + 1
        rounds_need = count_of(round_count, "round needs", "rounds need")
        raise BadInput(f"{rounds_need} {needed:,} hours of prices, not {found:,}")
    cast, prices = (
        dict(itertools.islice(_agents(seed), agent_count)),
        [answers.get(hour, 0) for hour in hours],
    )
    rounds = {
        hours[index]: ScriptedRound([], [], {a.name: say(prices[index - 1 :: -1]) for a, say in cast.items()})
        for index in range(WARM_UP, needed - 1)
    }
    return PriceScript(encodable(name or "Simulated coin", 60), kind, answers, list(cast), rounds)


def play_prices(script: PriceScript, folder: Path, progress: Callable[[str], None]) -> Played:
    progress("Starting a local chain and deploying the contracts")
    opens_at = min(script.rounds) - HOUR
    with local_chain(frozen_at=opens_at) as chain:
        writer = chain.account(address_of_key(local_key("feed")))
        past = [(time, answer) for time, answer in script.answers.items() if time <= opens_at]
        feed = LocalFeed.deploy(chain.rpc, writer, script.feed_name, past)
        config = scripted_config(f"Price league: {script.feed_name}", script.kind)
        config = config.changed("prices", feeds=(feed.proxy,)).changed("schedule", every=HOUR)
        founder = chain.account(address_of(secrets.token_bytes(20)))  # which never sends again
        with (
            staged_league(chain, config, founder, Simulation("", OwnMarkets(None))) as stage,
            RelayerClient(stage.relayer_url, timeout=120) as relayer,
            ThreadPoolExecutor() as pool,
        ):
            cast = Cast(stage, relayer, script.agents)
            keepers = [stage.keeper(role, has_rival=True) for role in "AB"]
            progress(f"Registering {count_of(len(script.agents), 'agent')}")
            cast.register()

            def start_hour(time: int) -> None:
                chain.travel_to(time)
                if time > opens_at and time in script.answers:
                    writer.transact(feed.write(script.answers[time]))
                chain.travel_to(time + 1)
                list(pool.map(Keeper.step, keepers))

            for number, (deadline, scripted) in enumerate(script.rounds.items(), 1):
                progress(f"Round {number} of {len(script.rounds)}")
                start_hour(deadline - HOUR)
                rounds = stage.reader.refresh().rounds
                cast.enter(rounds[max(rounds)].round, scripted)
            # The league goes on by itself, so it ends with two more rounds that nobody has entered.
            start_hour(deadline)
            start_hour(deadline + HOUR)
            return publish_and_verify(stage, keepers[0], folder, progress)


def _agents(seed: int) -> Iterator[tuple[ScriptedAgent, Forecaster]]:
    def agent(name: str, description: str) -> ScriptedAgent:
        return ScriptedAgent(name, description, "simulated")

    draws = random.Random(f"random agent {seed}")
    yield agent("walk-echo", "Says the random walk's chance as it stood an hour earlier."), _walk(PERIODS)
    yield agent("base-rate", "Says even odds every time."), lambda _: [CERTAIN // 2] * len(HOURLY_OFFSETS)
    yield (
        agent("random", "Draws rising chances from a seeded generator."),
        lambda _: sorted(draws.randrange(CERTAIN) for _ in HOURLY_OFFSETS),
    )
    yield agent("momentum", "Expects half of the last hour's change again."), _walk(PERIODS, follows=0.5)
    yield agent("contrarian", "Expects a tenth of the last hour's change back."), _walk(PERIODS, follows=-0.1)
    for hours in itertools.count(24, 24):
        yield agent(f"memory-{hours}h", f"A random walk that looks back {hours} hours."), _walk(hours)


def _walk(hours: int, follows: float = 0) -> Forecaster:
    def forecast(prices: Sequence[int]) -> list[int]:
        drift = round(follows * CERTAIN * (prices[0] / prices[1] - 1)) if prices[1] else 0
        chances = (random_walk(offset - drift, prices[: hours + 1]) for offset in HOURLY_OFFSETS)
        return [chance if chance <= CERTAIN else CERTAIN // 2 for chance in chances]

    return forecast
