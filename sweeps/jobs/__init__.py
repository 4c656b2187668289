"""A module for each command, holding the function of its name."""
