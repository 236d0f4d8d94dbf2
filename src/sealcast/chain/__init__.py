"""Everything that talks to a chain: bindings, logs, transactions, deployment and the local chain."""
