"""Where the pages' script sends a visitor's forecasts. Its source is in typescript/page."""

from sealcast.web.dashboard import Dashboard


def takes_entries(dashboard: Dashboard) -> bool:
    return dashboard.is_live and dashboard.settings.relayer is not None


def separate_relayer(dashboard: Dashboard) -> str | None:
    """None where the relayer is behind the dashboard's own address, by whatever name a visitor uses."""
    settings = dashboard.settings
    return settings.relayer if takes_entries(dashboard) and not settings.own_relayer else None
