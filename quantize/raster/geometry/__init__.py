"""Where pixels and shapes lie on the Earth, and how large they are."""
