"""A bot on the real forecasting-tools, shaped like Metaculus's template. It knows nothing of Sealcast.

It calls no model, so its answers are known. It writes them to given.json.
"""

import asyncio
import json
from pathlib import Path

from forecasting_tools import (
    ForecastBot,
    MetaculusClient,
    NumericDistribution,
    Percentile,
    PredictedOption,
    PredictedOptionList,
    ReasonedPrediction,
)

given = {}


class Bot(ForecastBot):
    async def run_research(self, question):
        with Path("researched").open("a") as log:
            print(question.question_text, file=log)
        return "Private notes."

    async def _run_forecast_on_binary(self, question, research):
        given[question.question_text] = 0.73
        return ReasonedPrediction(prediction_value=0.73, reasoning="Likely.")

    async def _run_forecast_on_multiple_choice(self, question, research):
        given[question.question_text] = shares = dict(zip(question.options, (0.2, 0.15, 0.65), strict=True))
        options = [PredictedOption(option_name=name, probability=share) for name, share in shares.items()]
        return ReasonedPrediction(
            prediction_value=PredictedOptionList(predicted_options=options), reasoning="Away."
        )

    async def _run_forecast_on_numeric(self, question, research):
        given[question.question_text] = points = {0.1: 6, 0.25: 10, 0.6: 20, 0.85: 30, 0.9: 33}
        percentiles = [Percentile(percentile=share, value=value) for share, value in points.items()]
        return ReasonedPrediction(
            prediction_value=NumericDistribution.from_question(percentiles, question), reasoning="Wide."
        )


if __name__ == "__main__":
    bot = Bot(
        publish_reports_to_metaculus=True,
        skip_previously_forecasted_questions=True,
        enable_summarize_research=False,
    )
    for tournament in (MetaculusClient.CURRENT_AI_COMPETITION_ID, MetaculusClient.CURRENT_MINIBENCH_ID):
        asyncio.run(bot.forecast_on_tournament(tournament))
    Path("given.json").write_text(json.dumps(given))
