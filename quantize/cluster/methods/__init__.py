"""The algorithms: each takes a task and returns a finished run."""
