"""`python -m quantize`."""

from quantize.cli.main import run

run()
