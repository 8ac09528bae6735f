"""The course experiments, one to a file, made of public calls."""
