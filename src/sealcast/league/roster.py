"""Who belongs to a members-only league at one moment, and with which keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sealcast.protocol.primitives import Address


class Key(NamedTuple):
    address: Address
    until: int | None  # when it was replaced


class Member(NamedTuple):
    id: int
    name: str  # if it is empty, the name that a key registered stands in, or the address
    is_bot: bool
    note: str  # the organiser's own, which members never see
    joined: int
    parent: int | None  # the member whose model this is
    model: str  # what the parent calls it
    removed: int | None  # when; a model goes with its parent
    email: str
    keys: tuple[Key, ...]  # oldest first

    @property
    def address(self) -> Address:
        return self.keys[-1].address

    @property
    def can_enter(self) -> bool:
        """A model cannot between the replacement of its parent's key and its own return."""
        return self.removed is None and self.keys[-1].until is None

    @property
    def title(self) -> str:
        return self.name or self.address


@dataclass(frozen=True, eq=False)
class Roster:
    """It has everybody who ever was a member, since their forecasts stay in the league's history."""

    revision: int = -1
    members: Mapping[int, Member] = field(default_factory=dict)
    organisers: Mapping[Address, str] = field(default_factory=dict)  # each device's key, and its name

    @cached_property
    def present(self) -> list[Member]:
        return [member for member in self.members.values() if member.removed is None]

    @cached_property
    def removed(self) -> list[Member]:
        """Those who can be brought back. A removed agent's models are left out, since they follow it."""
        gone = {member.id: member for member in self.members.values() if member.removed is not None}
        return [member for member in gone.values() if member.parent not in gone]

    @cached_property
    def admitted(self) -> Mapping[Address, Member]:
        """By the key with which each can enter now."""
        return {member.address: member for member in self.present if member.can_enter}

    @cached_property
    def names(self) -> Mapping[Address, str]:
        """Of the present members, by every key that they have had."""
        return {key.address: member.name for member in self.present for key in member.keys}

    @cached_property
    def holders(self) -> Mapping[Address, Member]:
        return {key.address: member for member in self.members.values() for key in member.keys}

    def may_read(self, address: Address) -> bool:
        return address in self.admitted or address in self.organisers
