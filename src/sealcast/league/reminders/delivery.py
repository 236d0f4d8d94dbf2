"""Sends a message through apprise. Its URLs hold passwords, so nothing here logs or quotes one."""

import logging
from urllib.parse import quote

from sealcast.errors import BadInput
from sealcast.league.config_sections import ReminderSettings


class Delivery:
    def __init__(self, settings: ReminderSettings) -> None:
        try:
            import apprise
        except ImportError:
            raise BadInput(
                "[reminders] needs an extra: in the clone, run pip install '.[reminders]'"
            ) from None
        logging.getLogger("apprise").disabled = True
        self._apprise, self._settings = apprise, settings
        for place, url in enumerate(settings.channels, 1):
            if not apprise.Apprise().add(url):
                raise BadInput(f"[reminders] channels: apprise does not understand URL number {place}")
        if settings.email and not apprise.Apprise().add(self._email_url("someone@example.org")):
            raise BadInput(
                "[reminders] email: apprise does not understand it; it is like mailtos://USER:PASSWORD@HOST"
            )

    def to_channel(self, place: int, title: str, body: str) -> bool:
        return self._send(self._settings.channels[place], title, body)

    def to_address(self, address: str, title: str, body: str) -> bool:
        return self._send(self._email_url(address), title, body)

    def _email_url(self, address: str) -> str:
        url = self._settings.email or ""
        return f"{url}{'&' if '?' in url else '?'}to={quote(address, safe='')}"

    def _send(self, url: str, title: str, body: str) -> bool:
        sender = self._apprise.Apprise()
        return bool(
            sender.add(url) and sender.notify(body, title, body_format=self._apprise.NotifyFormat.TEXT)
        )
