"""The distances, each with its rule for a centre."""
