"""Open files with GDAL: safely, whole, and knowing which files lie behind them."""
