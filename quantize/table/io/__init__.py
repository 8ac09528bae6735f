"""From a file or a DataFrame to columns of numbers and words, and back to a file."""
