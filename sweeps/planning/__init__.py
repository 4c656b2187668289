"""What `plan`, `balance` and the study `planner` share."""
