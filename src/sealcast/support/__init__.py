"""Plumbing that knows nothing of forecasts: files, HTTP, databases, times, text and logs."""
