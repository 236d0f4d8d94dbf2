"""How figures and other people's text look on a page. Scores have the command line's four decimals."""

from collections.abc import Mapping, Sequence
from statistics import median_low
from typing import Any

from markupsafe import Markup

from sealcast.support.text import count_of, printable, shorten
from sealcast.support.times import time_text

MISSING = "\N{EN DASH}"
_LONGEST_LABEL = 200
_EXCERPT = 280
_AXIS_ENDS = (0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.08, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 1.0)
_ROWS_THAT_SET_THE_AXIS = 10


def figure(value: float | None, form: str = "z.4f") -> str:
    return MISSING if value is None else format(value, form).replace("-", "\N{MINUS SIGN}")


def signed(value: float | None, form: str = ".4f") -> str:
    return figure(value, f"+{form}" if value else f"z{form}")


def percent(value: float | None, places: int = 1) -> str:
    return figure(value, f"z.{places}%")


def probability(value: float | None) -> str:
    """As a percentage, exact to the basis point and with no trailing zeros."""
    return MISSING if value is None else f"{value:.2%}"[:-1].rstrip("0").rstrip(".") + "%"


def money(value: float | None) -> str:
    return figure(value, "z,.2f")


def count(value: int | None) -> str:
    return figure(value, ",")


def day(time: str | None) -> str:
    return time[:10] if time else MISSING


def moment(time: str | None) -> str:
    return f"{time[:10]} {time[11:16]} UTC" if time else MISSING


def at(unix_time: int) -> str:
    return moment(time_text(unix_time))


def duration(seconds: int) -> str:
    """page.js writes a running countdown in the same way."""
    minutes, seconds = divmod(max(seconds, 0), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d {hours}h {minutes}m"
    return f"{hours}h {minutes}m {seconds}s" if hours else f"{minutes}m {seconds}s"


def short_hex(text: str) -> str:
    return f"{text[:6]}…{text[-4:]}"


def agent_name(agent: Mapping[str, Any]) -> str:
    name = agent["name"]
    return short_hex(name) if name == agent.get("address") else label(name.strip()) or "(blank)"


def label(text: str) -> str:
    """Names and options wrap, since they may differ anywhere. Only an absurd one loses its middle."""
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[:half]}…{text[-half:]}"


def words(key: str) -> str:
    return key.replace("_", " ").capitalize()


def excerpt(text: str) -> str | None:
    """None if the text is short enough to show whole."""
    return shorten(" ".join(text.split()), _EXCERPT) if len(text) > 1.5 * _EXCERPT else None


def lines(text: str) -> Markup:
    """Keeps line breaks and tabs, which `visible` would spell out."""
    return Markup("\n").join(printable(line.expandtabs(4)) for line in text.splitlines())


def visible(value: object) -> object:
    """Applied to everything that a template prints, so that no text can hide or reverse its neighbours."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def axis_end(rows: Sequence[Mapping[str, Any]]) -> float:
    """Where an axis of alphas ends. The leaders set it, so one very poor score can't shrink their bars."""
    scored = [row for row in rows if row["alpha"] is not None][:_ROWS_THAT_SET_THE_AXIS]
    contenders = [row for row in scored if row["alpha_high"] > 0] or scored
    reaches = [max(-row["alpha_low"], row["alpha_high"]) for row in contenders] or [0]
    reach = max(reaches[0], 1.25 * median_low(reaches))
    return next((end for end in _AXIS_ENDS if end >= reach), _AXIS_ENDS[-1])


def place(value: float, low: float = 0, high: float = 1) -> str:
    """An SVG position along an axis, held inside it."""
    return f"{min(max((value - low) / (high - low), 0), 1):.1%}"


FILTERS = {
    function.__name__: function
    for function in (
        *(figure, signed, percent, probability, money, count, count_of, day, moment, at, duration),
        *(short_hex, shorten, label, agent_name, words, excerpt, lines, axis_end, place),
    )
}
