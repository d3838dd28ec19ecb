"""Running the auto-encoders."""
