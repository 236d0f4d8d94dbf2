"""Sources of questions, prices and outcomes."""
