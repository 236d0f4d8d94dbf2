"""Who may read a members-only league: sessions, the gate in front of every route, and the ways in."""
