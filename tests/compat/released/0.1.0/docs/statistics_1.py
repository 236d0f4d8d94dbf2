from sealcast.scoring.board import build_board
from sealcast.scoring.forecasts import forecasts_from
from sealcast.scoring.report import agent_report
from sealcast.scoring.tabulate import tabulate

rows = [{"forecaster": "ann", "market": "rain", "price": 0.4, "forecast": 0.65, "outcome": True}]
board = build_board(tabulate(forecasts_from(rows)), window="all")
print(board.agents[0].alpha, agent_report(board, "ann")["alpha_split"])
