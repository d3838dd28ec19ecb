"""The chapter on our own methods."""
