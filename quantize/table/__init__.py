"""Tables as people save them: read, cluster the rows, and write them back."""
