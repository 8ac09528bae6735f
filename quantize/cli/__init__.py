"""The commands. Each parses, calls its function in `verbs`, imported only then, and prints."""
