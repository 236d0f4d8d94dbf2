"""An entry's way to the chain: keys, sealing, delivery and status."""
