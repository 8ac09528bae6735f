"""Find where two dates differ."""
