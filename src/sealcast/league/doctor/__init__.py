"""Checks what a league assumes about all that it uses. It sends no transaction, and stores nothing."""
