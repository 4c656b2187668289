"""The study of `battle`."""
