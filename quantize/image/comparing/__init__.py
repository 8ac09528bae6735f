"""`compare`: error figures, and sheets that show pictures side by side."""
