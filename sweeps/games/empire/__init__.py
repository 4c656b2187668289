"""The study of `empire`."""
