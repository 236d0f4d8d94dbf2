"""One small client for OpenAI-compatible chat endpoints."""
