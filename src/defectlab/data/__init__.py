"""Fetching, reading, grouping and splitting the data sets."""
