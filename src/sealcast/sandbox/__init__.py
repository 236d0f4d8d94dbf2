"""The scripts of `demo` and `replay`, and the clock of `dev`."""
