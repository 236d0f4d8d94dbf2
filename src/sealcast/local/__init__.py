"""What stands in for the outside world on this machine: a chain, a beacon and price feeds."""
