"""From the matches that a job wants to batches on workers and parts in the log."""
