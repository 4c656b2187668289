"""The run folder and its match log."""
