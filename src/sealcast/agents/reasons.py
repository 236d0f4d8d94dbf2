"""Reads back what a sealed reasoning says of each market."""

from sealcast.agents.forecast import REASONS_FORMAT, REASONS_VERSION
from sealcast.agents.forecasters.llm_reasoning import REASONING_FORMAT, REASONING_VERSION
from sealcast.support.files import parse_json

_BY_MARKET = ((REASONING_FORMAT, REASONING_VERSION), (REASONS_FORMAT, REASONS_VERSION))


def reasons_by_market(text: str | None) -> dict[int, str]:
    """What was said of each market, counted from 1. Empty for reasoning that is not in a form of ours."""
    reasons = {}
    try:
        document = parse_json(text or "")
        if (document["format"], document["version"]) in _BY_MARKET:
            for account in document["markets"]:
                failure = account.get("failure")
                reason = f"The model gave no forecast: {failure}." if failure else account.get("reasoning")
                if isinstance(reason, str) and reason.strip():
                    reasons[account["market"]] = reason
    except (ValueError, KeyError, TypeError, AttributeError):
        return {}
    return reasons
