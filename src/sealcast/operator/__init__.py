"""Takes rounds through their life: opening, baseline, outcomes and the keeper's work."""
