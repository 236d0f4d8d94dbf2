"""Runs a bot that was written for Metaculus against a league, unchanged."""
