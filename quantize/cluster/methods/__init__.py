"""The algorithms, each in a module that bears its name. Each turns a task into a finished run."""
