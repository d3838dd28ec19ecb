"""Networks that learn one class for each image."""
