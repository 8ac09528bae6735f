"""Files and folders in, the same tree out: written once for every picture verb."""
