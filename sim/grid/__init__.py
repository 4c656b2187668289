"""Combat on tiles: the engine, and the games that run on it."""
