"""Inviting and removing members and organisers, and moving a member to a new key."""

from sealcast.documents.discovery import invitation_link
from sealcast.documents.members import Purpose
from sealcast.errors import BadInput
from sealcast.league import MAX_INVITATION_USES
from sealcast.league.access.forms import Action, Caller, Context, Done, NoSuchPage, Page
from sealcast.league.invitations import LIFETIMES, Invitation
from sealcast.league.members import Members, clean_name
from sealcast.league.roster import Member
from sealcast.support.text import folded

_PEOPLE = "/organise/people"


class People:
    """`url` is the league's address for visitors."""

    def __init__(self, members: Members, url: str) -> None:
        self._members, self._url = members, url

    def pages(self) -> list[Page]:
        of_all: dict[str, Action] = {
            "invite": self._invite,
            "cancel": self._cancel,
            "invite-organiser": self._invite_organiser,
            "remove-organiser": self._remove_organiser,
        }
        of_one: dict[str, Action] = {
            "describe": self._describe,
            "replace": self._replace,
            "remove": self._remove,
            "bring-back": self._bring_back,
        }
        return [
            Page(_PEOPLE, "organise_people", self._show_all, of_all),
            Page(f"{_PEOPLE}/{{member}}", "organise_member", self._show_one, of_one),
        ]

    def _show_all(self, caller: Caller) -> Context:
        roster, wanted = self._members.roster, folded(caller["q"].strip())

        def matching(members: list[Member]) -> list[Member]:
            found = (each for each in members if wanted in folded(f"{each.name} {each.note} {each.address}"))
            return sorted(found, key=lambda each: folded(each.title))

        return {
            "members": matching(roster.present),
            "removed": matching(roster.removed),
            "max_uses": MAX_INVITATION_USES,
            "roster": roster,
            "query": caller["q"],
            "invitations": self._members.invitations.waiting(),
            "own_address": caller.address,
        }

    def _show_one(self, caller: Caller) -> Context:
        return {"member": self._member(caller), "roster": self._members.roster}

    def _invite(self, caller: Caller) -> Context:
        name = clean_name(caller["name"])
        uses = caller.whole("uses", "the number of uses", 1, MAX_INVITATION_USES)
        wanted = Invitation("member", self._expiry("member"), uses, name=name, is_bot=caller["kind"] == "bot")
        return self._link(wanted, caller)

    def _invite_organiser(self, caller: Caller) -> Context:
        return self._link(Invitation("organiser", self._expiry("organiser")), caller)

    def _replace(self, caller: Caller) -> Context:
        wanted = Invitation("replacement", self._expiry("replacement"), member=self._member(caller).id)
        return self._link(wanted, caller)

    def _cancel(self, caller: Caller) -> Done:
        self._members.invitations.cancel(caller["invitation"])
        self._members.record(caller.name, "cancelled a link")
        return Done("cancelled")

    def _remove_organiser(self, caller: Caller) -> Done:
        if caller["address"] == caller.address:
            raise BadInput("an organiser is removed from another browser, so that the league always has one")
        self._members.remove_organiser(caller["address"], caller.name)
        return Done("removed")

    def _describe(self, caller: Caller) -> Done:
        self._members.describe(self._member(caller), caller["name"], caller["kind"] == "bot", caller.name)
        return Done("saved")

    def _remove(self, caller: Caller) -> Done:
        if (member := self._member(caller)).address == caller.address:
            raise BadInput("that is you, and you would stop organising too: ask another organiser")
        cancelled = self._members.remove(member.address, caller.name)
        return Done("removed-with-links" if cancelled else "removed", _PEOPLE)

    def _bring_back(self, caller: Caller) -> Done:
        self._members.bring_back(self._member(caller), caller.name)
        return Done("back")

    def _link(self, wanted: Invitation, caller: Caller) -> Context:
        code = self._members.invite(wanted, caller.name)
        return {"link": invitation_link(self._url, code), "made": self._members.invitations.find(code)}

    def _member(self, caller: Caller) -> Member:
        roster = self._members.roster
        found = (each for each in roster.present + roster.removed if str(each.id) == caller["member"])
        if (member := next(found, None)) is None:
            raise NoSuchPage("there is no such member")
        return member

    def _expiry(self, purpose: Purpose) -> int:
        return self._members.now() + LIFETIMES[purpose]
