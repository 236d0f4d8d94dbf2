"""A league as its logs tell it. Every surface reads the same `History`."""
