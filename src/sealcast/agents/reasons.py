"""Reads back what a sealed reasoning says of each market."""

from collections.abc import Iterable
from typing import Any

from sealcast.agents.forecast import REASONS_FORMAT, REASONS_VERSION
from sealcast.agents.forecasters.llm_config import Calibration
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


def reason_for(text: str | None, legs: Iterable[int]) -> str | None:
    """What it says of one question, whose legs count from 0. Plain text is about its whole round."""
    if not (by_market := reasons_by_market(text)):
        return None if _llm_field(text, "format") else text
    return "\n".join(dict.fromkeys(by_market[leg + 1] for leg in legs if leg + 1 in by_market)) or None


def calibration_in(text: str | None) -> tuple[float, float] | None:
    """The slope and the intercept that an LLM agent applied."""
    try:
        calibration = Calibration.model_validate(_llm_field(text, "calibration"))
    except ValueError:
        return None
    return calibration.slope, calibration.intercept


def evidence_in(text: str | None) -> str | None:
    """The hash of the search results that an LLM agent saved."""
    digest = _llm_field(text, "evidence")
    return digest if isinstance(digest, str) else None


def _llm_field(text: str | None, name: str) -> Any:
    try:
        document = parse_json(text or "")
        return document[name] if (document["format"], document["version"]) == _BY_MARKET[0] else None
    except (ValueError, KeyError, TypeError):
        return None
