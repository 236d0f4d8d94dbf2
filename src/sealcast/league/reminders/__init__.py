"""Reminders to a channel and by email, through apprise."""
