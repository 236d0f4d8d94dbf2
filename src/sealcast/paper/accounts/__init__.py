"""Live paper accounts: signed orders in an anchored log, which anybody can replay against the price feeds."""
