"""The JSON that Sealcast prints and serves, and how each document is built from a `History`."""
