"""What users write: specs, flags and settings. Nothing here loads a game."""
