"""Score a map against reference data."""
