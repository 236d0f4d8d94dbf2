"""What the pages' script needs in order to enter a visitor's forecasts. Its source is in typescript/page."""

import unicodedata

from sealcast.documents.common import Json
from sealcast.history.model import History, RoundHistory
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.types import RoundState
from sealcast.web.dashboard import Dashboard, State
from sealcast.web.search import ACCENTS
from sealcast.web.standings import StandingsView


def takes_entries(dashboard: Dashboard) -> bool:
    return dashboard.is_live and dashboard.settings.relayer is not None


def separate_relayer(dashboard: Dashboard) -> str | None:
    """None where the relayer is behind the dashboard's own address, by whatever name a visitor uses."""
    settings = dashboard.settings
    return settings.relayer if takes_entries(dashboard) and not settings.own_relayer else None


def script_facts(history: History) -> Json:
    """With these the script finds what the browser has kept of this league, with no relayer."""
    rounds = history.rounds.values()
    return {
        "beacon": to_hex(history.league.terms.beacon.chain_hash),
        "first_round": next((to_hex(past.round.hash) for past in rounds), ""),
        "open_rounds": [past.round.id for past in rounds if past.state(history.time) is RoundState.OPEN],
    }


def uncounted(dashboard: Dashboard, state: State, past: RoundHistory) -> dict[int, str]:
    """Why an answer to a question of this open round would earn nothing, by its place in the round."""
    asked = state.season.league.questions if isinstance(state.season, StandingsView) else {}
    known, deadline, reasons = dashboard.settings.known_early(), past.round.schedule.commit_deadline, {}
    for place, question in enumerate(past.questions):
        legs = [past.round.markets[leg].id for leg in question.legs]
        found = asked.get(to_hex(legs[0]))
        is_late = found and found.known_at is not None and found.known_at < deadline
        if found and found.annulment:
            reasons[place] = "annulled"
        elif is_late or all(leg in known for leg in legs):
            reasons[place] = "known"
    return reasons


def holders_of(history: History, name: str) -> list[Address]:
    """Those with this name, whatever its case, accents, spaces or punctuation. They need not have entered."""
    wanted = _bare(name)
    return [agent for agent, identity in history.identities.items() if _bare(identity.name) == wanted]


def _bare(name: str) -> str:
    parts = unicodedata.normalize("NFKD", name).casefold()
    # Of the marks, only accents go: in many scripts the others are vowels.
    kept = (each for each in parts if unicodedata.category(each)[0] not in "CPZ" and each not in ACCENTS)
    return "".join(kept) or name
