"""Detectors that redraw an image as a good one, and flag what differs."""
