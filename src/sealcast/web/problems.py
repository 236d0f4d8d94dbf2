"""Why a page or a document can't be given. Each has its own HTTP status and its own page."""

from sealcast.errors import BadInput, SealcastError


class NotFound(BadInput):
    pass


class NotYet(NotFound):
    """It may be on chain already, since a live dashboard is always a moment behind."""


class Loading(SealcastError):
    """It is being worked out, so ask again soon."""


class Unavailable(SealcastError):
    """The league could not be read at all."""


class NoStandings(Unavailable):
    """Something that they need, besides the league's logs, is missing or not sound."""
