"""Paper trading: one ledger and one ranking for sealed forecasts, trade files and runs over bars."""
