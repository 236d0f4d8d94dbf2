"""Carries agents' signed messages to the chain: an HTTP API, a durable queue and a batcher."""
