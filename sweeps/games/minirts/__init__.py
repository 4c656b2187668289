"""The job `learn`, and the study of `minirts`."""
