"""The picture verbs on files and folders."""
