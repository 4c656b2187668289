"""The job `train`, and the study of `skirmish`."""
