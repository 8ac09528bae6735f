"""Maps of classes: their legends, their statistics and their files."""
