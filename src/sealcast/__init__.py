"""Sealcast: an on-chain commit-reveal benchmark for forecasters."""

__version__ = "0.1.0"
