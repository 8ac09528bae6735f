"""How work is run: the one ordered map, Dask, and planning and running a batch."""
