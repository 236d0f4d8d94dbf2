"""Inspect's side of `scripts/bench backtest`. It runs in Inspect's own environment, without Sealcast."""

import json
import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Score, mean, scorer


@scorer(metrics=[mean()])
def alpha():
    async def score(state, _target):
        forecast = json.loads(state.output.completion)["probability"]
        price, outcome = state.metadata["price"], state.metadata["outcome"]
        return Score(value=(price - outcome) ** 2 - (forecast - outcome) ** 2)

    return score


if __name__ == "__main__":
    questions, folder = sys.argv[1:]
    with open(questions) as file:  # noqa: PTH123
        rows = json.load(file)
    samples = [
        Sample(
            [ChatMessageSystem(content=row["system"]), ChatMessageUser(content=row["user"])],
            metadata=row["facts"],
        )
        for row in rows
    ]
    [log] = eval(Task(samples, scorer=alpha()), model="openai-api/loopback/m", log_dir=folder, display="none")
    if log.status != "success":
        sys.exit(str(log.error))
    print(json.dumps({"alpha": log.results.scores[0].metrics["mean"].value}))
