"""Inspecting users' own parts with the study's methods."""
