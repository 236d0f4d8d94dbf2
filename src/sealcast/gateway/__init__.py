"""What every service that strangers write to shares: rate and size limits, and refusals."""
