"""The one urgent duty: a round whose baseline is late is void."""

from sealcast.chain.calls import Reverted, Transactor
from sealcast.errors import SealcastError
from sealcast.history.model import History
from sealcast.operator.duty import Work
from sealcast.operator.watch import rounds_in
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.types import Round, RoundState


def post_baselines(work: Work, transactor: Transactor) -> None:
    history, failures = work.refresh(), []
    for round_ in rounds_in(history, RoundState.CLOSED):
        try:
            _post(work, transactor, history, round_)
        except SealcastError as error:
            failures.append(f"round {round_.id}: {error}")
    if failures:
        raise SealcastError("; ".join(failures))


def _post(work: Work, transactor: Transactor, history: History, round_: Round) -> None:
    plan, schedule = work.steps.plan_baseline(history, round_), round_.schedule
    # From halfway through the window, markets that still have no price are dropped. If none has one, nothing
    # is posted: a void round shows the outage on the league's record, and an empty baseline would hide it.
    is_late = 2 * history.time >= schedule.commit_deadline + schedule.baseline_deadline
    if plan.problem and not (is_late and len(plan.unread) < len(round_.markets)):
        raise SealcastError(plan.problem)
    try:
        evidence_hash = work.steps.post_baseline(transactor, plan, saves_later=True)
    except Reverted as error:
        if error.reason.startswith("BaselineAlreadyPosted"):
            return
        raise
    dropped = {to_hex(key): each.reason for key, each in plan.readings.items() if each.price is None}
    work.did("baseline posted", round=round_.id, evidence=to_hex(evidence_hash), dropped=dropped or None)
