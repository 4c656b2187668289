"""Leaderboards: from round-robins, and from results played elsewhere."""
