"""Users' own code: pinning its files, and running it in supervised processes."""
