"""Studies: several forecasters compared once, in tables and figures for a paper."""
