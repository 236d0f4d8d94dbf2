"""The ledger of trades and its ranking, for a file of trades, a league's forecasts or runs over bars."""

DEFAULT_WINDOW = "3m"
ARENA_V1, PAPER_V1 = CONTRACTS = ("arena-ranking-v1", "sealcast-paper-v1")
