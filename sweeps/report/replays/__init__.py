"""Replays: a stored match played again from its seed, as a page or an animation."""
