"""Detectors that learn from good images alone, on a frozen network's features."""
