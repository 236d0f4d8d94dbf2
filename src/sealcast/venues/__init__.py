"""Where a league's questions, prices and outcomes come from."""
