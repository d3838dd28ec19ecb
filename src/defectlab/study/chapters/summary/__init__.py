"""The summary: all papers and methods side by side."""
