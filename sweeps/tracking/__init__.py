"""MLflow, which shows what the run folders hold."""
