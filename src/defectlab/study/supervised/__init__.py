"""Running the networks that learn from masks."""
