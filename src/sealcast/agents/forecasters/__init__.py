"""What makes a forecast: the as-of layer, users' functions, the built-ins, the LLM agent and backtests."""
