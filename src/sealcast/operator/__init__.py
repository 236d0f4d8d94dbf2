"""The life of a round, the daemon that runs it unattended, and its alerts."""
