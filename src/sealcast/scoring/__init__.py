"""Statistics and leaderboards, as pure functions over plain tables."""
