"""A study's verdict on one pair of agents, for a script that must pass or fail."""

from dataclasses import dataclass, replace
from typing import Literal

from sealcast.errors import BadInput
from sealcast.scoring.ranking import ERROR_RATE
from sealcast.studies.analysis import Analysis, Row
from sealcast.support.text import count_of, shorten

Requirement = Literal["better", "no_worse"]


@dataclass(frozen=True)
class Gate:
    require: Requirement
    a: str
    b: str
    passed: bool
    predictions: int  # that both answered
    unanswered: int  # by `a`, of those that `b` answered
    difference: float | None  # positive when `a` did better
    low: float | None
    high: float | None
    p_value: float | None
    cluster: str  # what its test took to be independent, which may differ from the study's
    verdict: str


def gate(study: Analysis, require: Requirement, a: str, b: str) -> Gate:
    """The pair was named beforehand, so its p-value needs no correction for the study's other pairs."""
    first, second = study.table.find_agent(a), study.table.find_agent(b)
    a, b = study.names[first], study.names[second]
    if first == second:
        raise BadInput(f"a gate compares two agents, and both of these are {shorten(a)!r}")
    test, unanswered = _test(study, first, second)
    basis, cluster = "", study.clusters[1]
    if test["p_value"] is not None and study.recurring_events:
        # A model repeats its mistake when an event is asked again, so by round alone luck passes too often.
        by_event, _ = _test(replace(study, design=replace(study.design, cluster="event")), first, second)
        if by_event["p_value"] is None:
            test, cluster = by_event, "event"
        elif by_event["p_value"] > test["p_value"]:
            test, cluster = by_event, "event"
            basis = " Some events are asked in several rounds; --cluster event gives the tables this test."
    lead, p_value, shared = test["difference"], test["p_value"], test["predictions"]
    is_shown = p_value is not None and p_value < ERROR_RATE
    if p_value is None:
        why = f"they share only one {cluster}" if shared else "no question was answered by both"
        if shared > 1 and cluster == "round":
            why += ". If its events are independent, add --cluster event"
        if require == "no_worse":  # It would pass whatever they had answered.
            raise BadInput(f"{shorten(a)!r} cannot be tested against {shorten(b)!r}: {why}")
        verdict = f"{a} cannot be tested against {b}: {why}."
    else:
        shown = f"is {'better' if lead > 0 else 'worse'} than"
        found = shown if is_shown else f"is not shown {'better' if require == 'better' else 'worse'} than"
        interval = "" if test["low"] is None else f" [{test['low']:+z.4f}, {test['high']:+z.4f}]"
        verdict = (
            f"{a} {found} {b}. Its lead in Brier score is {lead:+z.4f}{interval}, "
            f"p = {p_value:.2g} by {cluster}, over {count_of(shared, 'prediction')} that both made.{basis}"
        )
        if unanswered:
            verdict += f" It did not answer {unanswered:,} more that {b} did."
    passed = is_shown and lead > 0 if require == "better" else not (is_shown and lead < 0)
    low, high = test["low"], test["high"]
    return Gate(require, a, b, passed, shared, unanswered, lead, low, high, p_value, cluster, verdict)


def _test(study: Analysis, first: int, second: int) -> tuple[Row, int]:
    test, unanswered = study.pair(first, second)
    if test["p_value"] is None and test["clusters"] > 1:
        # The same lead in every cluster has no standard error. The sign test still applies.
        test["p_value"] = 2 * 0.5 ** test["clusters"]
    return test, unanswered
