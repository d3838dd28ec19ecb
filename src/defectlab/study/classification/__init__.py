"""Running the image classifiers."""
