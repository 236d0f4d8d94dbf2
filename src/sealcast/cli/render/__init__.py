"""Shows documents in a terminal."""
