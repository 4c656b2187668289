"""Whatever decides or learns: a folder for each game, and what they share."""
