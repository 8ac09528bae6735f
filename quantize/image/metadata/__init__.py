"""The tags that pictures carry, whatever their file format: EXIF, XMP, IPTC and credit."""
