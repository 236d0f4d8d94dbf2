"""Finds, checks and caches the logs of a contract's journal."""
