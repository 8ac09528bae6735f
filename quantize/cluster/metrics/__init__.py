"""The distances, each with its rule for a centre, in a module that bears its name."""
