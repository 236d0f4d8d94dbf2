"""The ledger of trades and its ranking, for a file of trades, a league's forecasts or runs over bars."""

DEFAULT_WINDOW = "3m"
