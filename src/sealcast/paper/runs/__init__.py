"""Runs strategies over daily bars, checks them, and keeps a record that anybody can reproduce."""
