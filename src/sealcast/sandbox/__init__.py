"""Whole leagues on a local chain: the demo, replays of past markets, and the development league."""
