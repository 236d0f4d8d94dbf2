"""Flags that several commands share, and the objects that they describe."""
