"""The work that anybody may do for a league."""
