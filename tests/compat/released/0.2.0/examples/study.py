"""Compares five configurations of one LLM on real markets: python examples/study.py TABLE FOLDER

It is written for the forecasts of Nechepurenko and Shuvalov (ForesightFlow/datasets, coordination-traces-100,
CC BY 4.0), flattened to a row for each forecast, with a column `fallback` for answers that failed.
"""

import sys

import pandas as pd

import sealcast

table, folder = sys.argv[1:]
forecasts = pd.read_csv(table)

study = sealcast.study(forecasts, since="2025-10-01", columns={"filled_in": "fallback"})
print(study.agents[["name", "answered", "brier", "alpha", "low", "high", "p_value"]].to_string())
print(study.pairs[["a", "b", "difference", "p_holm"]].to_string())
print(study.method)
study.write(folder)
