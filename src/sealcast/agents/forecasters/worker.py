"""The process that a user's forecaster runs in. It holds one observation: no key and no outcome.

It reports in JSON lines as it goes, so that what it was blocked from is known even if it is stopped.
"""

import json
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

from sealcast.agents.answers import leg_probabilities
from sealcast.agents.forecast import (
    CheckedForecast,
    Forecast,
    NothingAnswered,
    check_forecast,
    faults_at,
    reasons_text,
    without_reasoning,
)
from sealcast.agents.forecasters.observation import MAX_RECORDED, Blocked, Observation
from sealcast.agents.forecasters.question import is_per_question, question_place, questions_in
from sealcast.errors import BadInput
from sealcast.support.text import shorten
from sealcast.support.user_functions import load_function
from sealcast.support.user_process import launched

# Where the code that calls a forecaster lives.
_NOT_THEIRS = (str(Path(__file__).parent.parent), str(Path(os.__file__).with_name("asyncio")))


def call_forecaster(
    function: Callable[..., Any], observation: Observation, known: dict[str, Any] | None = None
) -> CheckedForecast:
    """`known` holds a per-question function's answers so far, which it is not asked for again."""
    if is_per_question(function):
        forecast = _ask_each(function, observation, {} if known is None else known)
    else:
        markets = list(observation.markets)
        try:
            forecast = check_forecast(_awaited(function(markets)), observation.markets)
        except AttributeError as error:
            if error.obj is markets:
                error.add_note("A function of one question needs the decorator @sealcast.per_question.")
            raise
    failed = {
        i: why for i, each in enumerate(observation.markets) if (why := observation.failures.get(each.id))
    }
    gaps = tuple((index, failed.pop(index, why)) for index, why in forecast.fallbacks)
    marks = enumerate(zip(observation.markets, forecast.answered, strict=True))
    again = tuple(i for i, (each, is_answered) in marks if is_answered and each.id in observation.asked_again)
    return replace(forecast, fallbacks=gaps, shortfalls=tuple(failed.items()), asked_again=again)


def _ask_each(
    function: Callable[..., Any], observation: Observation, known: dict[str, Any]
) -> CheckedForecast:
    """A question on which it raises is left unanswered. If that leaves nothing, the first error stands."""
    markets = observation.markets
    answers, reasons, errors, first = list[object](), dict[int, str](), dict[int, Exception](), 0
    for question in questions_in(markets):
        legs: Sequence[object]
        if (earlier := known.get(key := question.markets[0].id)) is not None:
            legs, reasons[first] = [each and Decimal(each) for each in earlier[0]], earlier[1]
        else:
            try:
                answer = _awaited(function(question))
            except Exception as error:
                answer = None
                errors |= dict.fromkeys(range(first, first + len(question.markets)), error)
            answer, reasons[first] = without_reasoning(answer)
            with faults_at(question_place(question, markets)):
                legs = leg_probabilities(question, answer)
            if first not in errors and not any(each.id in observation.failures for each in question.markets):
                known[key] = ([None if each is None else str(each) for each in legs], reasons[first])
        answers += legs
        first += len(question.markets)
    if errors and all(answer is None for answer in answers):
        raise next(iter(errors.values()))
    forecast = check_forecast(Forecast(answers, reasons_text(reasons)), markets)
    gaps = tuple((i, f"it {_describe(errors[i])}" if i in errors else why) for i, why in forecast.fallbacks)
    return replace(forecast, fallbacks=gaps)


def _awaited(answer: Any) -> Any:
    if not hasattr(answer, "__await__"):
        return answer
    import asyncio

    return asyncio.run(answer)


def _serve(request: dict[str, Any], reports: BinaryIO) -> None:
    def report(**fields: object) -> None:
        reports.write(json.dumps(fields).encode() + b"\n")
        reports.flush()

    observation = Observation.from_json(request["observation"])
    observation.on_block = lambda what: report(blocked=what)
    observation.on_paid = lambda *charge: report(paid=charge)
    if not observation.live:
        _watch(observation, request["hidden"], lambda host: report(host=host))
    try:
        function = load_function(request["reference"])
        known = request["known"]
        forecast = (
            call_forecaster(function, observation, known) if observation.markets else CheckedForecast(())
        )
        report(
            basis_points=forecast.basis_points,
            reasoning=forecast.reasoning,
            gaps=forecast.fallbacks,
            shortfalls=forecast.shortfalls,
            asked_again=forecast.asked_again,
            known=known if forecast.failures else {},
        )
    except NothingAnswered:
        report(failure="answered no market")
    except BadInput as error:
        report(bad_input=str(error))
    except BaseException as error:
        report(failure=_describe(error))


def _watch(observation: Observation, hidden: Sequence[str], on_host: Callable[[str], None]) -> None:
    """Blocks the files that hold outcomes, and reports connections. It stops accidents, not cheats."""
    hosts: set[str] = set()
    hidden_paths = [Path(path) for path in hidden]

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and hidden_paths and not isinstance(arguments[0], int):
            path = Path(os.path.realpath(os.fsdecode(arguments[0])))
            if path in hidden_paths or (
                path.suffix in (".json", ".jsonl") and any(map(path.is_relative_to, hidden_paths))
            ):
                observation.block(f"the file {path.name}")
        elif event == "socket.getaddrinfo" and arguments[0] and len(hosts) < MAX_RECORDED:
            note_host(os.fsdecode(arguments[0]))
        elif event == "socket.connect" and isinstance(arguments[1], tuple) and not hosts:
            note_host(str(arguments[1][0]))

    def note_host(host: str) -> None:
        if host not in hosts:
            hosts.add(host)
            on_host(host)

    sys.addaudithook(audit)


def _describe(error: BaseException) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(_NOT_THEIRS)]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" at {Path(own[-1].filename).name}, line {own[-1].lineno}" if own else ""
    kind = "Blocked" if isinstance(error, Blocked) else type(error).__name__
    said = ". ".join([str(error), *getattr(error, "__notes__", ())])
    return f"raised {kind}{place}: {shorten(said, 300)}".removesuffix(": ")


if __name__ == "__main__":
    with launched() as (given, reply):
        _serve(json.loads(given), reply)
