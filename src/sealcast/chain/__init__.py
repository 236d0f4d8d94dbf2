"""Works with any EVM chain, and knows nothing of our contracts: nodes, keys, logs, transactions and drand."""
