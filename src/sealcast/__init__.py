"""Sealcast: an on-chain commit-reveal benchmark for forecasters.

These names are the public Python API. Each is imported on first use, which keeps the command line quick.
"""

import importlib

TYPE_CHECKING = False  # As in `typing`, without the time that its import takes.
if TYPE_CHECKING:
    from sealcast.agents.api import Agent
    from sealcast.agents.forecast import Forecast
    from sealcast.agents.forecasters.llm_agent import llm_forecaster
    from sealcast.agents.forecasters.observation import Blocked, Market
    from sealcast.agents.forecasters.question import Question, per_question, questions_in
    from sealcast.agents.paper_account import PaperAccount
    from sealcast.errors import BadInput, SealcastError
    from sealcast.labs.rewards import reward
    from sealcast.studies.api import score, study

__version__ = "0.3.0"
__all__ = [
    "Agent",
    "BadInput",
    "Blocked",
    "Forecast",
    "Market",
    "PaperAccount",
    "Question",
    "SealcastError",
    "llm_forecaster",
    "per_question",
    "questions_in",
    "reward",
    "score",
    "study",
]

_MODULES = {
    "Agent": "agents.api",
    "BadInput": "errors",
    "Blocked": "agents.forecasters.observation",
    "Forecast": "agents.forecast",
    "Market": "agents.forecasters.observation",
    "PaperAccount": "agents.paper_account",
    "Question": "agents.forecasters.question",
    "SealcastError": "errors",
    "llm_forecaster": "agents.forecasters.llm_agent",
    "per_question": "agents.forecasters.question",
    "questions_in": "agents.forecasters.question",
    "reward": "labs.rewards",
    "score": "studies.api",
    "study": "studies.api",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'sealcast' has no attribute {name!r}")
    return getattr(importlib.import_module(f"sealcast.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
