"""Gets transactions mined, through restarts, fee rises and reorganisations."""
