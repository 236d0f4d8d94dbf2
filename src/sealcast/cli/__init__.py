"""The command line: thin views, one module a command, each with `configure` and `run`."""
