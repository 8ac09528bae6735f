"""From a finished experiment to its report and its programs."""
