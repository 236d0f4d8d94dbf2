"""Polymarket: its APIs, listings and order books."""
