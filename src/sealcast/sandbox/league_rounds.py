"""A league's resolved rounds as past rounds, with its entrants' forecasts, for a new model to join."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sealcast.agents.reasons import evidence_in, reasons_by_market
from sealcast.errors import SealcastError
from sealcast.history.baselines import baseline_of
from sealcast.history.model import History, RoundHistory
from sealcast.history.reasoning import Finder
from sealcast.league.source import Source
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.questions import QuestionKind, labelled
from sealcast.protocol.types import CERTAIN, LeagueKind, Market
from sealcast.sandbox.originals import Original, read_originals
from sealcast.sandbox.script import BUILTIN_AGENTS
from sealcast.scoring.ranking import Baseline
from sealcast.venues.archive import Archive, lacks_rules
from sealcast.venues.past import LeftOut, PastMarket, PastRound


def league_rounds(source: Source, left_out: LeftOut) -> Iterator[PastRound]:
    """A forecaster is shown each round's baseline as its prices, since a league keeps no earlier ones."""
    verification = source.verify()
    if verification.failures:
        raise SealcastError(f"the league does not verify, so it is not replayed: {verification.failures[0]}")
    history, beside = verification.history, source.file and source.file.parent
    archive = source.archive or (Archive(beside) if beside else None)
    finder, originals = Finder(source.reasoning_holders()), read_originals(beside) if beside else {}
    names, is_priced = _names(history), baseline_of(history) is not Baseline.EVEN_ODDS
    is_live = history.league.terms.kind is not LeagueKind.RETROSPECTIVE
    for past in history.rounds.values():
        if not past.counted:
            left_out.counts["rounds that are unresolved or void"] += 1
            continue
        markets = archive.fill_in(past.round.markets) if archive else past.round.markets
        counted = _counted(history, past, markets, originals)
        left_out.counts["markets that their round dropped"] += len(markets) - len(counted)
        left_out.counts["rules texts that no archive has"] += sum(
            lacks_rules(each.market) for each in counted.values()
        )
        entries = {agent: entry for agent, entry in past.entries.items() if agent in names}
        texts = finder.texts_of(past, entries)
        for agent, entry in entries.items():
            if entry.opening is None:
                continue
            reasons, answered = reasons_by_market(texts.get(agent)), entry.answered
            for index, market in counted.items():
                if answered is None or answered[index]:
                    market.answers[names[agent]] = entry.opening.probabilities[index] / CERTAIN
                    market.reasons[names[agent]] = reasons.get(index + 1, "")
        yield PastRound(
            name=f"round {past.round.id} of {history.league.terms.name}",
            cutoff=past.round.schedule.commit_deadline,
            markets=list(counted.values()),
            is_priced=is_priced,
            forecasters={names[agent]: _model_of(history, agent) for agent in entries},
            forfeits=frozenset(names[agent] for agent, entry in entries.items() if entry.opening is None),
            is_packed=history.is_packed,
            evidence=frozenset(filter(None, map(evidence_in, texts.values()))) if is_live else frozenset(),
        )


def _counted(
    history: History, past: RoundHistory, markets: Sequence[Market], originals: Mapping[str, Original]
) -> Mapping[int, PastMarket]:
    """By their places in the round."""
    assert past.resolved
    deadline, counted = past.round.schedule.commit_deadline, {}
    # A replay's markets end when they resolved, which hints at how.
    hides_ends = history.league.terms.kind is LeagueKind.RETROSPECTIVE
    for question in past.questions:
        places = [place for place in question.legs if past.truths[place] is not None]
        legs = [markets[place] for place in places]
        if 0 < len(places) < len(question.legs):
            kind = QuestionKind.AT_MOST_ONE_OF if question.kind.is_choice else question.kind
            legs = labelled(legs, kind, question.title)
        for place, leg in zip(places, legs, strict=True):
            shown = replace(leg, price=past.baseline_of(place), end=0 if hides_ends else leg.end)
            real_id = to_hex(leg.question_id if history.copies_polygon else leg.id)
            if hides_ends and not question.is_grouped:  # A replay gave it its real id as its event.
                real_id = leg.event or real_id
            local = PastMarket(
                shown, past.truths[place] == CERTAIN, deadline, past.resolved.time, source_id=real_id
            )
            original = originals.get(to_hex(leg.id))
            counted[place] = original.restored(local) if original else local
    return counted


def _names(history: History) -> dict[Address, str]:
    """Leaves out the built-in agents of an earlier replay or demo, since every replay has its own."""
    builtins = {(each.name, each.model) for each in BUILTIN_AGENTS}
    names = {agent: history.name_of(agent) for agent in history.records}
    uses = Counter(names.values())
    return {
        agent: name if uses[name] == 1 else f"{name} ({agent[:8]})"
        for agent, name in names.items()
        if (name, _model_of(history, agent)) not in builtins
    }


def _model_of(history: History, agent: Address) -> str:
    identity = history.identities.get(agent)
    return identity.model if identity else ""
