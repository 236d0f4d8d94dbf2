"""The forecasting strategies of `scripts/bench flattery`."""
