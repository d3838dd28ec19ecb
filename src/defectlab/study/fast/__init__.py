"""Running our own methods, by the same rules as the papers."""
