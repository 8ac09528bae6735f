"""How files are laid out, for what Pillow does not tell: one module for each format."""
