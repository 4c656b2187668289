"""The jobs and tools that serve every game, and what all jobs share."""
